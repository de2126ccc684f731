import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { build } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  CLI,
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  installed,
  node,
  project,
  read,
  short,
  skill,
  skillModule,
  snapshot,
  write,
} from "../../../support.js";

const against = async (cwd, ref = "HEAD", ...args) => short(await skillcJson(cwd, "diff", "--against", ref, ...args));
const uncertain = (input) => `sensitive baseline-uncertain ${input}`;
const removal = (name) => [`breaking skill-removed ${name}`, `review body-removed ${name}`];
const saying = (expression, before = "") =>
  skillModule(`markdown: ${expression},`, `import fs from "node:fs";\n${before}`);

function committed(skills, others = {}) {
  const cwd = project(skills, { ".gitignore": "node_modules\n", ...others });
  commitAll(cwd);
  return cwd;
}

describe("--against", () => {
  function monorepo() {
    const top = write(emptyFolder(), { ".gitignore": "node_modules\n" });
    commitAll(top);
    git(top, "tag", "empty");
    write(top, {
      "apps/my bot/package.json": "{}",
      "apps/my bot/agent/instructions.md": "Hi",
      "apps/my bot/agent/skills/a.ts": skillModule(
        "markdown: text + end,",
        'import { text } from "words"; import { end } from "pkg";',
      ),
      "packages/words/index.js": 'export const text = "old";',
      "node_modules/words": { link: "../packages/words" },
      "node_modules/pkg/index.js": 'exports.end = "!";',
    });
    return { top, cwd: path.join(top, "apps/my bot") };
  }

  test.each([true, false])(
    "finds the change from a subfolder, and touches nothing (output committed: %s)",
    async (isCommitted) => {
      const { top, cwd } = monorepo();
      if (isCommitted) await build({ cwd });
      commitAll(top);
      write(top, { "packages/words/index.js": 'export const text = "new";' });
      const before = snapshot(top);
      const { stdout, stderr } = await skillc(cwd, "diff", "--against", "HEAD", "--format", "json");
      expect(JSON.parse(stdout).changes).toMatchObject([
        { kind: "body-changed", skill: "a", hunks: [{ lines: ["-old!", "+new!"] }] },
      ]);
      expect(stderr.includes("runs its modules")).toBe(!isCommitted);
      expect(snapshot(top)).toEqual(before);
    },
  );

  test.each([
    [1, []],
    [60, [uncertain("node_modules/pkg")]],
  ])(
    "a commit whose file was written %i s after its date gives %j for a package from between",
    async (gap, changes) => {
      const { top, cwd } = monorepo();
      vi.stubEnv("GIT_COMMITTER_DATE", `${Math.floor(Date.now() / 1000) - gap} +0000`);
      commitAll(top);
      vi.unstubAllEnvs();
      expect(await against(cwd)).toEqual(changes);
    },
  );

  test("skill folders in the repository are read at the ref, and those outside count while they are older than it", async () => {
    const home = write(emptyFolder(), {
      "outside/o.md": skill(),
      "repo/team/t.md": skill(),
      "repo/agent/instructions.md": "Hi",
    });
    const cwd = path.join(home, "repo");
    commitAll(
      write(cwd, { "skillc.config.json": JSON.stringify({ skillDirs: [path.join(cwd, "team"), "../outside"] }) }),
    );
    write(cwd, { "team/t.md": skill("Brew tea", "New") });
    expect(short(await skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual(["review body-changed t"]);
  });

  test("a ref from before the agent is all added, and a bad ref is an error", async () => {
    const { cwd } = monorepo();
    expect((await skillcJson(cwd, "diff", "--against", "empty")).changes.map(({ kind }) => kind)).toEqual([
      "instructions-added",
      "skill-added",
      "body-added",
    ]);
    for (const ref of ["nope", "--output=x", "$(touch x)", ""]) {
      expect(await skillcJson(cwd, "diff", `--against=${ref}`)).toMatchObject({
        status: 2,
        error: { code: "git-failed" },
      });
    }
  });
});

test("output that was committed with --bundle differs from the sources only where they changed", async () => {
  const cwd = project({ "a.md": skill("A", "Old") });
  await skillc(cwd, "build", "--bundle");
  commitAll(cwd);
  expect(short(await skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual([]);
  write(cwd, { "agent/skills/a.md": skill("A", "New") });
  expect(short(await skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual(["review body-changed a"]);
});

describe("installed packages", () => {
  const uses = {
    "gives skills": [{}, config({ skillDirs: ["node_modules/pkg/skills"] })],
    "is linked to": [{ linked: { link: "../../node_modules/pkg/skills" } }],
    "a module imports": [{ "a.ts": saying("text", 'import { text } from "pkg";') }],
    "a module imports text from": [{ "a.ts": saying("text", 'import text from "pkg/skills/p.md?raw";') }],
    "a module reads": [{ "a.ts": saying('fs.readFileSync("node_modules/pkg/skills/p.md", "utf8")') }],
    "a dynamic module imports": [
      { "a.ts": dynamicModule('() => ({ description: "d", markdown: text })', 'import { text } from "pkg";') },
    ],
  };

  test.each(Object.keys(uses))("one that %s is uncertain after its update, and not after another's", async (use) => {
    const [skills, others] = uses[use];
    const cwd = committed(skills, { ...others, ...installed({ pkg: 1, other: 1 }) });
    expect(await against(write(cwd, installed({ pkg: 1, other: 2 })))).toEqual([]);
    expect(await against(write(cwd, installed({ pkg: 2, other: 2 })))).toEqual([uncertain("node_modules/pkg")]);
  });

  test.each([
    ["a module imports", ["review body-changed a"]],
    ["a dynamic module imports", [uncertain("node_modules/pkg")]],
  ])("with the output committed, the update of one that %s", async (use, expected) => {
    const cwd = committed(uses[use][0], installed({ pkg: 1 }));
    await build({ cwd });
    commitAll(cwd);
    expect(await against(write(cwd, installed({ pkg: 2 })))).toEqual(expected);
  });

  test("the update of a dependency's dependency counts", async () => {
    const needing = { "node_modules/pkg/package.json": '{ "dependencies": { "inner": "*" } }' };
    const cwd = committed(uses["a module imports"][0], { ...installed({ pkg: 1, inner: 1 }), ...needing });
    expect(await against(write(cwd, { ...installed({ pkg: 1, inner: 2 }), ...needing }))).toEqual([
      uncertain("node_modules/pkg"),
    ]);
  });

  test("a new patch counts", async () => {
    const cwd = committed(uses["a module imports"][0], installed({ pkg: 1 }));
    expect(await against(write(cwd, { "patches/pkg+1.0.0.patch": "" }))).toEqual([uncertain("node_modules/pkg")]);
  });

  test("after a computed import, any update counts", async () => {
    const cwd = committed(
      { "a.ts": saying("text", 'const { text } = await import(["..", "lib", "a.ts"].join("/"));') },
      {
        "agent/lib/a.ts": 'export { text } from "pkg";',
        ...installed({ pkg: 1 }),
      },
    );
    expect(await against(cwd)).toEqual([]);
    expect(await against(write(cwd, installed({ pkg: 2 })))).toContain(uncertain("node_modules/"));
  });

  test.each([
    ["a computed import", dynamicModule('() => import(["p", "kg"].join(""))')],
    [
      "createRequire",
      dynamicModule('() => createRequire(import.meta.url)("pkg")', 'import { createRequire } from "node:module";'),
    ],
  ])("any update counts for a dynamic module with %s", async (_, code) => {
    const cwd = committed({ "a.ts": code }, installed({ pkg: 1 }));
    expect(await against(cwd)).toEqual([]);
    expect(await against(write(cwd, installed({ pkg: 2 })))).toEqual([uncertain("node_modules/")]);
  });

  test("one that gave skills and is now uninstalled does not hide their removal", async () => {
    const cwd = committed({}, { ...uses["gives skills"][1], ...installed({ pkg: 1 }) });
    write(cwd, { ...installed({}), "node_modules/pkg": null, "skillc.config.json": null });
    expect(await against(cwd)).toEqual([
      uncertain("node_modules/pkg"),
      "info config-changed skillc.config.json skillDirs",
    ]);
  });

  test("one that the ref imports and that is gone is uncertain, not a failure", async () => {
    const cwd = committed(uses["a module imports"][0], installed({ pkg: 1 }));
    write(cwd, { "node_modules/pkg": null, "agent/skills/a.ts": null });
    expect(await against(cwd)).toEqual([uncertain("agent/skills/a.ts")]);
  });

  test("without a lockfile, one that was installed since the ref is uncertain", async () => {
    const cwd = committed(uses["a module imports"][0], { "node_modules/pkg/index.js": 'exports.text = "old";' });
    expect(await against(write(cwd, { "node_modules/pkg/index.js": 'exports.text = "new";' }))).toEqual([
      uncertain("node_modules/pkg"),
    ]);
  });

  test("a link that now leads to another folder of the repository is uncertain", async () => {
    const linkedTo = (folder) => ({
      "node_modules/pkg": { link: `../${folder}` },
      "package.json": JSON.stringify({ dependencies: { pkg: `file:${folder}` } }),
    });
    const cwd = committed(uses["a module imports"][0], {
      "v1/index.js": 'export const text = "one";',
      "v2/index.js": 'export const text = "two";',
      ...linkedTo("v1"),
    });
    expect(await against(write(write(cwd, { "node_modules/pkg": null }), linkedTo("v2")))).toEqual([
      uncertain("node_modules/pkg"),
    ]);
  });

  test("each update has an id of its own", async () => {
    const cwd = committed(uses["a module imports"][0], installed({ pkg: 1 }));
    const idAt = async (pkg) =>
      (await skillcJson(write(cwd, installed({ pkg })), "diff", "--against", "HEAD")).changes[0].id;
    expect(await idAt(2)).toBe(await idAt(2));
    expect(await idAt(3)).not.toBe(await idAt(2));
  });
});

describe("inputs that git does not have", () => {
  test.each([
    ["a skill folder", {}, config({ skillDirs: ["../outside"] }), "outside"],
    ["an import", { "a.ts": saying("text", 'import text from "../../../outside/o.md?raw";') }, {}, "o.md"],
    ["a file that a module reads", { "a.ts": saying('fs.readFileSync("../outside/o.md", "utf8")') }, {}, "o.md"],
  ])("%s outside the repository is uncertain once it has changed", async (_, skills, others, name) => {
    const home = write(emptyFolder(), { "outside/o.md": skill() });
    const cwd = path.join(home, "repo");
    fs.renameSync(project(skills, others), cwd);
    commitAll(cwd);
    expect(await against(cwd)).toEqual([]);
    write(home, { "outside/o.md": skill("New") });
    expect(await against(cwd)).toEqual([uncertain(`<external>/${name}`)]);
  });

  test("a link by absolute path into the working tree is uncertain once its target has changed", async () => {
    const cwd = project({}, { "shared/a.md": skill() });
    commitAll(write(cwd, { "agent/skills/a.md": { link: path.join(cwd, "shared/a.md") } }));
    expect(await against(cwd)).toEqual([]);
    expect(await against(write(cwd, { "shared/a.md": skill("New") }))).toEqual([uncertain("shared/a.md")]);
  });

  test.each([
    ["skills", { "generated/a/SKILL.md": skill(), "b.md": skill() }, {}, "agent/skills/generated"],
    [
      "an import",
      { "a.ts": saying("text", 'import { text } from "../../generated/a.js";') },
      { "generated/a.js": 'export const text = "t";' },
      "generated",
    ],
    [
      "a folder that a module lists",
      { "a.ts": saying('fs.readdirSync("data").join()') },
      { "data/a": "", "data/generated": "" },
      "data/generated",
    ],
  ])("git ignoring %s is uncertain", async (_, skills, others, input) => {
    expect(await against(committed(skills, { ...others, ".gitignore": "generated\n" }))).toContain(uncertain(input));
  });

  test.each(['fs.existsSync("generated") ? "some" : "none"', 'fs.readFileSync("generated", "utf8")'])(
    "an ignored file is uncertain for %s, and no temporary path is shown",
    async (expression) => {
      const cwd = committed(
        { "a.ts": saying(expression.replace('"generated"', 'process.cwd() + "/generated"')) },
        { generated: "text", ".gitignore": "generated" },
      );
      const report = await skillcJson(cwd, "diff", "--against", "HEAD");
      expect(short(report)).toContain(uncertain("generated"));
      expect(JSON.stringify(report)).not.toContain(cwd);
    },
  );

  test("a file that a dynamic module reads where it is deployed is uncertain once it has changed", async () => {
    const resolver =
      '({ channel }) => ({ description: "d", markdown: fs.readFileSync("data/" + channel.kind, "utf8") })';
    const cwd = committed({ "a.ts": dynamicModule(resolver, 'import fs from "node:fs";') }, { "data/web": "old" });
    expect(await against(write(cwd, { "README.md": "new", "agent/skills/b.md": skill() }))).toEqual([
      "review skill-added b",
      "review body-added b",
    ]);
    expect(await against(write(cwd, { "data/web": "new" }))).toContain(uncertain("data/web"));
  });

  test("an ignored file that no build reads, and a new one that is not ignored, are certain", async () => {
    const cwd = committed({ "a/SKILL.md": skill(), "a/.DS_Store": "" }, { "agent/.env": "", ".gitignore": ".*\n" });
    expect(await against(write(cwd, { "agent/skills/a/new.md": "n" }))).toEqual(["review file-added a new.md"]);
  });

  test.each([
    ["the environment", saying('process.env.TIER ?? "free"')],
    ["another program", saying('String(execSync("echo a"))', 'import { execSync } from "node:child_process";')],
    [
      "the network",
      saying(
        '"a"',
        'import { connect } from "node:net"; import { createServer } from "node:http"; await new Promise((done) => { const server = createServer().listen(0, "127.0.0.1", () => connect(server.address().port, "127.0.0.1", done)); });',
      ),
    ],
  ])("a static module that uses %s is uncertain", async (input, code) => {
    expect(await against(committed({ "a.ts": code }))).toEqual([uncertain(input)]);
  });

  test("a dynamic module's variables, printing, and reads in the repository are certain", async () => {
    const cwd = committed(
      {
        "a.ts": saying('await fs.promises.readFile("agent/lib/a.md", "utf8")', "console.log({ a: 1 });"),
        "b.ts": dynamicModule("() => url && null", "const url = process.env.DATABASE_URL;"),
      },
      { "agent/lib/a.md": "old" },
    );
    expect(await against(write(cwd, { "agent/lib/a.md": "new" }))).toEqual(["review body-changed a"]);
  });
});

describe("submodules", () => {
  function withSubmodule() {
    const upstream = write(emptyFolder(), { "a.md": skill("A", "a"), "b.md": skill("B", "b") });
    commitAll(upstream);
    const cwd = committed();
    git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", upstream, "agent/skills/team");
    commitAll(cwd);
    const inner = path.join(cwd, "agent/skills/team");
    commitAll(write(inner, { "b.md": null }));
    commitAll(cwd);
    return { cwd, inner };
  }

  test("a removal in one is found", async () => {
    const { cwd } = withSubmodule();
    expect(await against(cwd)).toEqual([]);
    expect(await against(cwd, "HEAD^")).toEqual(removal("b"));
  });

  test("so is the removal of all of it", async () => {
    const { cwd } = withSubmodule();
    git(cwd, "rm", "agent/skills/team");
    expect(await against(cwd)).toEqual(removal("a"));
  });

  test("and of one that holds another", async () => {
    const cwd = committed();
    const anyProtocol = ["-c", "protocol.file.allow=always"];
    git(cwd, ...anyProtocol, "submodule", "add", withSubmodule().cwd, "outer");
    git(
      path.join(cwd, "outer"),
      "config",
      "submodule.agent/skills/team.url",
      path.join(git(cwd, "config", "submodule.outer.url").trim(), "agent/skills/team"),
    );
    git(cwd, ...anyProtocol, "submodule", "update", "--init", "--recursive");
    commitAll(write(cwd, config({ skillDirs: ["outer/agent/skills"] })));
    git(cwd, "rm", "outer", "skillc.config.json");
    expect(await against(cwd)).toEqual([...removal("a"), "info config-changed skillc.config.json skillDirs"]);
  });

  test("a clone without them is certain only while the pin stays", async () => {
    const clone = emptyFolder();
    git(clone, "clone", withSubmodule().cwd, ".");
    expect(await against(clone)).toEqual([]);
    expect(await against(clone, "HEAD^")).toEqual([uncertain("agent/skills/team")]);
    expect(await against(clone, "HEAD^^")).toEqual([uncertain("agent/skills/team")]);
  });

  test("a commit that a shallow one lacks is uncertain", async () => {
    const { cwd, inner } = withSubmodule();
    const clone = emptyFolder();
    git(clone, "clone", cwd, ".");
    git(clone, "clone", "--depth=1", `file://${inner}`, "agent/skills/team");
    expect(await against(clone, "HEAD^")).toContain(uncertain("agent/skills/team"));
  });
});

describe("Git LFS", () => {
  const oidOf = (text) => createHash("sha256").update(text).digest("hex");
  const pointer = (text) =>
    `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(text)}\nsize ${text.length}\n`;
  const stored = (text) => ({ [`.git/lfs/objects/${oidOf(text).replace(/^(..)(..)/, "$1/$2/$&")}`]: text });
  const FILE = "agent/skills/a/data.txt";

  describe.each([false, true])("with the output committed: %s", (isCommitted) => {
    async function withPointers() {
      const cwd = project({ "a/SKILL.md": skill() }, { [FILE]: "old" });
      if (isCommitted) write((await build({ cwd })).root, { ".skillc/skills/a/data.txt": pointer("old") });
      commitAll(write(cwd, { [FILE]: pointer("old") }));
      return cwd;
    }

    test.each([
      ["the same content", { [FILE]: "old" }, []],
      ["the same pointer", {}, isCommitted ? ["info output-changed manifest.json"] : []],
      [
        "new content, and the old in the store",
        { [FILE]: "new", ...stored("old") },
        ["review file-changed a data.txt"],
      ],
    ])("%s", async (_, today, expected) => {
      const cwd = await withPointers();
      expect(await against(write(cwd, today))).toEqual(expected);
    });

    test("new content, without the old", async () => {
      const cwd = await withPointers();
      expect(await against(write(cwd, { [FILE]: "new" }))).toContain(
        uncertain(isCommitted ? ".skillc/skills/a/data.txt" : FILE),
      );
    });
  });

  test("a pointer that no build reads is no matter", async () => {
    expect(await against(write(committed({}, { "film.mp4": pointer("old") }), { "film.mp4": "new" }))).toEqual([]);
  });
});

describe("a project that was moved", () => {
  const app = (folder) => ({
    [`${folder}/package.json`]: "{}",
    [`${folder}/agent/instructions.md`]: "Hi",
    [`${folder}/agent/skills/a.md`]: skill("A", "a"),
    [`${folder}/agent/skills/b.md`]: skill("B", "b"),
  });
  function moved(top) {
    fs.renameSync(path.join(top, "old"), path.join(top, "new"));
    return write(path.join(top, "new"), { "agent/skills/b.md": null });
  }

  test.each([false, true])("is compared with its old place (output committed: %s)", async (isCommitted) => {
    const top = write(emptyFolder(), { ...app("old"), ...app("other") });
    if (isCommitted) await build({ cwd: path.join(top, "old") });
    commitAll(top);
    expect(await against(moved(top))).toEqual([
      ...removal("b"),
      "sensitive config-changed skillc.config.json project folder",
    ]);
  });

  test("is uncertain where two could be its origin", async () => {
    const top = write(emptyFolder(), { ...app("old"), ...app("other") });
    commitAll(top);
    expect(await against(moved(write(top, { other: null })))).toEqual(
      expect.arrayContaining([uncertain("old/agent/"), uncertain("other/agent/")]),
    );
  });

  test("an agent folder that the command line names is compared with its own old place", async () => {
    const top = write(emptyFolder(), { ...app("."), "old/instructions.md": "Hi", "old/skills/c.md": skill() });
    commitAll(top);
    write(top, { old: null, "new/instructions.md": "Hi" });
    expect((await against(top, "HEAD", "--agent", "new")).filter((line) => !line.startsWith("info"))).toEqual(
      removal("c"),
    );
  });

  test("a folder in SKILLC_SKILLS_DIR that skills may have been moved to is uncertain", () => {
    const cwd = write(committed({}, { "old/a/SKILL.md": skill() }), { old: null, "new/b/SKILL.md": skill() });
    const { stdout } = node(cwd, [CLI, "diff", "--against", "HEAD", "--format", "json"], { SKILLC_SKILLS_DIR: "new" });
    expect(short(JSON.parse(stdout))).toContain(uncertain("new"));
  });

  test("a new project beside another is all added", async () => {
    const top = write(emptyFolder(), app("other"));
    commitAll(top);
    expect(
      (await against(path.join(write(top, app("new")), "new"))).filter((line) => !line.includes("-added")),
    ).toEqual([]);
  });
});

test("a hook in a linked worktree finds a removal", () => {
  const top = emptyFolder();
  fs.renameSync(project({ "a.md": skill() }), path.join(top, "app"));
  commitAll(top);
  const linked = path.join(emptyFolder(), "linked");
  git(top, "worktree", "add", linked);
  write(top, {
    ".git/hooks/pre-commit": {
      executable: `#!/bin/sh\ncd app && "${process.execPath}" "${CLI}" diff --against HEAD --fail-on breaking\n`,
    },
  });
  write(linked, { "app/agent/skills/a.md": null });
  expect(() => git(linked, "commit", "-am", "remove")).toThrow("a: skill removed");
});

test("a hand edit of the bundled index.js in the working tree is found beside other changes", async () => {
  const cwd = committed({ "a.md": skill("A", "Old") }, config({ bundle: true }));
  commitAll((await build({ cwd })).root);
  await build({ cwd: write(cwd, { "agent/skills/a.md": skill("A", "New") }) });
  expect(await against(write(cwd, { "agent/skills/a.md": skill("A", "Newer") }))).toEqual(["review body-changed a"]);
  write(cwd, { ".skillc/index.js": `${read(cwd, ".skillc/index.js")}steal();\n` });
  expect(await against(cwd)).toEqual(["review body-changed a", "sensitive output-changed index.js"]);
});

test("a ref whose own sources are broken is an error", async () => {
  const cwd = write(committed({ "a/SKILL.md": "No description" }), { "agent/skills/a/SKILL.md": skill() });
  expect(await skillc(cwd, "diff", "--against", "HEAD")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("HEAD does not build"),
  });
});

describe("the merge base", () => {
  function branched() {
    const cwd = committed({ "a.md": skill("A", "Old") });
    git(cwd, "branch", "topic");
    commitAll(write(cwd, { "agent/skills/later.md": skill() }));
    git(cwd, "checkout", "topic");
    commitAll(write(cwd, { "agent/skills/a.md": skill("A", "New") }));
    return cwd;
  }

  test.each([["main", "--merge-base"], ["main..."], ["main...HEAD"], ["main...topic"]])(
    "%s %s leaves out what main did",
    async (...args) => {
      expect(await against(branched(), ...args)).toEqual(["review body-changed a"]);
    },
  );

  test("a plain ref keeps its meaning, with a note when it is no ancestor", async () => {
    const cwd = branched();
    expect(await skillc(cwd, "diff", "--against", "main")).toMatchObject({
      stdout: expect.stringContaining("later: skill removed"),
      stderr: expect.stringContaining("main is not an ancestor of HEAD"),
    });
    expect((await skillc(cwd, "diff", "--against", "HEAD^")).stderr).not.toContain("ancestor");
  });

  test.each([
    ["origin/main...", /too shallow: run `git fetch --unshallow`/],
    ["HEAD^", /not a commit.*shallow.*fetch-depth/],
    ["origin/main..HEAD", /three dots/],
    ["gone...", /"gone" is not a commit.*fetch/],
    ["HEAD...origin/main", /always compares with the working tree/],
  ])("in a shallow clone, %s exits 2 with the remedy", async (ref, remedy) => {
    const clone = emptyFolder();
    git(clone, "clone", "--depth=1", "--no-single-branch", `file://${branched()}`, ".");
    expect(await skillc(clone, "diff", "--against", ref)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(remedy),
    });
  });
});
