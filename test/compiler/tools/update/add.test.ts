import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { compileAgent } from "../../../../compiler/index.js";
import { loadAgent, writeWorkspace } from "../../../../runtime/adapters/node.js";
import {
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  githubAt,
  project,
  read,
  skill,
  skillModule,
  snapshot,
  under,
  upstream,
  write,
} from "../../../support.js";
import { collection, user } from "../../stages/sources/support.js";

const sourcesOf = (me) => Object.values(JSON.parse(read(me.cwd, "skillc.config.json")).sources);
const installed = (files) => user(project({}, under("node_modules/kit", { "package.json": "{}", ...files })));

const hosted = emptyFolder();
const acme = upstream({ "skills/a/SKILL.md": skill(), "skills/b.md": skill() }, path.join(hosted, "acme/kit"));
git(acme.folder, "branch", "release/v2");
const HOSTS = {
  ...githubAt(hosted),
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_1: `url.file://${hosted}/.insteadOf`,
  GIT_CONFIG_VALUE_1: "https://gitlab.com/",
};
const GITHUB = "https://github.com/acme/kit";

test.each([
  [`${GITHUB}/tree/release/v2/skills/a`, { git: GITHUB, ref: "release/v2", dir: "skills/a" }],
  [`${GITHUB}/tree/release/v2`, { git: GITHUB, ref: "release/v2" }],
  [`${GITHUB}/blob/main/skills/a/SKILL.md?plain=1#L3`, { git: GITHUB, ref: "main", dir: "skills/a" }],
  [`${GITHUB}/blob/main/skills/b.md`, { git: GITHUB, ref: "main", dir: "skills", skills: ["skills/b.md"] }],
  [`${GITHUB}?tab=readme-ov-file#readme`, { git: GITHUB }],
  [`${GITHUB}#release/v2`, { git: GITHUB, ref: "release/v2" }],
  ["www.github.com/acme/kit", { git: GITHUB }],
  ["acme/kit#release/v2", { git: "acme/kit", ref: "release/v2" }],
  [
    "https://gitlab.com/acme/kit/-/tree/release/v2/skills?ref_type=heads",
    { git: "https://gitlab.com/acme/kit", ref: "release/v2", dir: "skills" },
  ],
])("%s is that repository, ref and folder", async (specifier, expected) => {
  const me = user(project(), HOSTS);
  expect((await me.run("add", specifier)).stderr).toContain("Added");
  expect(sourcesOf(me)).toEqual([expected]);
});

test("a repository beside ours is added from a subfolder, and reviewed", async () => {
  const top = emptyFolder();
  upstream({ "a/SKILL.md": skill() }, path.join(top, "other"));
  commitAll(write(path.join(top, "ours"), under("app", { "package.json": "{}", "agent/instructions.md": "Hi" })));
  const me = user(path.join(top, "ours/app"));
  await me.run("add", "../../other");
  commitAll(path.join(top, "ours"));
  me.forget();
  expect([await me.built(), (await me.json("diff", "--against", "HEAD")).changes]).toEqual([["a"], []]);
});

test.each(["the project's config", "includeIf"])("a core.sshCommand in %s is used", async (where) => {
  const up = collection();
  const cwd = project();
  git(cwd, "init");
  const home = write(emptyFolder(), {
    // This stands in for ssh, and runs the remote's command here.
    ssh: { executable: '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n' },
    // This is git's own ssh without the setting, which must connect nowhere.
    "bin/ssh": { executable: "#!/bin/sh\nexit 255\n" },
    config: `[includeIf "gitdir:${cwd}/"]\n  path = work\n`,
  });
  git(
    cwd,
    "config",
    ...(where === "includeIf" ? ["--file", path.join(home, "work")] : []),
    "core.sshCommand",
    path.join(home, "ssh"),
  );
  const me = user(cwd, { GIT_CONFIG_GLOBAL: path.join(home, "config"), PATH: `${home}/bin:${process.env.PATH}` });
  expect((await me.run("add", `ssh://host.invalid${up.folder}`)).stderr).toContain("Added");
});

test.each([["skills/tea"], ["plugins/first/skills/tea"]])(
  "the chosen %s stays the only tea when upstream adds others",
  async (folder) => {
    const up = upstream({ [`${folder}/SKILL.md`]: skill("Chosen") });
    const me = user();
    await me.run("add", up.url, "--skill", "tea");
    for (const added of ["plugins/kit/skills/tea", "skills/tea"]) {
      up.push({ [`${added}/SKILL.md`]: skill("Other"), [`${folder}/SKILL.md`]: skill("Chosen", added) });
      expect((await me.run("update")).status).toBe(0);
      await me.built();
      expect(me.manifest().skills).toMatchObject([{ name: "tea", description: "Chosen" }]);
    }
  },
);

test.each([[{}], [{ "skills/own/SKILL.md": skill() }]])(
  "each submodule is named with its URL, beside %j",
  async (files) => {
    const names = ["a", "b", "c", "d"];
    const modules = names.map((name) => `[submodule "${name}"]\n\tpath = skills/${name}\n\turl = ../${name}.git\n`);
    const up = upstream({ ...files, ".gitmodules": modules.join("") });
    for (const name of names)
      git(up.folder, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},skills/${name}`);
    git(up.folder, "commit", "-m", "Submodules");
    for (const flags of [["--list"], []]) {
      const { stderr } = await user().run("add", up.url, ...flags);
      expect(stderr.match(/(?<=skillc add )[^`]+/g)).toEqual(
        names.map((name) => up.url.replace(/collection$/, `${name}.git`)),
      );
    }
  },
);

test.each([[{}], [{ "skills/a.md": skill() }]])(
  "a package's modules are listed, and run only with --modules, beside %j",
  async (files) => {
    const me = installed({
      ...files,
      "skills/m.ts": skillModule("", 'import fs from "node:fs"; fs.writeFileSync("ran", "");'),
    });
    expect((await me.run("add", "kit", "--list")).stdout).toMatch(/^ +m +A TypeScript skill.*--modules/m);
    expect(await me.run("add", "kit", "--skill", "m")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--modules"),
    });
    expect(fs.existsSync(path.join(me.cwd, "ran"))).toBe(false);
    await me.run("add", "kit", "--skill", "m", "--modules");
    expect(await me.built()).toEqual(["m"]);
  },
);

test("skills in dist/skills are found, and others get the advice to name their folder", async () => {
  const me = installed({ "dist/skills/a/SKILL.md": skill() });
  await me.run("add", "kit");
  expect(await me.built()).toEqual(["a"]);
  expect((await installed({ "docs/x/a/SKILL.md": skill() }).run("add", "kit")).stderr).toContain("--dir");
});

test("__proto__ is refused by name, as a label and as a key", async () => {
  const me = user();
  expect(await me.run("add", collection().url, "--name", "__proto__")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"__proto__" cannot be a label'),
  });
  write(me.cwd, { "skillc.config.json": '{ "sources": { "__proto__": { "path": "x" } } }' });
  expect((await me.run("build")).stderr).toContain('"__proto__" cannot be a key');
});

test("a star in the project's path or a module's name works", async () => {
  const files = {
    "instructions.md": "Hi",
    "skills/a*b.ts": skillModule(),
    "skills/c*d.ts": dynamicModule('() => ({ description: "d", markdown: "m" })'),
  };
  const cwd = write(path.join(emptyFolder(), "x*y"), under("agent", files));
  expect((await (await compileAgent({ cwd })).session()).skills.map(({ name }) => name)).toEqual(["a*b", "c*d"]);
});

const INTERNAL = { "skills/x/SKILL.md": skill("d", "b", "metadata:\n  author: a\n  internal: true\n") };

test.each([
  [[], ["a", "b", "c"]],
  [
    ["--skill", "*"],
    ["a", "b", "c"],
  ],
  [["--skill", "x"], ["x"]],
])("an internal skill is taken only by name: %j", async (flags, expected) => {
  const me = user();
  await me.run("add", collection(INTERNAL).url, ...flags);
  expect(await me.built()).toEqual(expected);
});

test("an internal skill that a lock has stays, until the pin moves", async () => {
  const up = collection(INTERNAL);
  const me = user();
  await me.run("add", up.url, "--skill", "*", "--skill", "x");
  write(me.cwd, config({ sources: { collection: { git: up.url } } }));
  expect(await me.built()).toContain("x");
  up.push({});
  await me.run("update");
  expect(await me.built()).not.toContain("x");
});

test("a .gitignore that is a template reaches the model, archives and sandboxes, and never the user's git", async () => {
  const me = user(project({}, config({ targets: [".claude/skills"] })));
  await me.run(
    "add",
    upstream({ "a/SKILL.md": skill(), "a/.gitignore": "x", "a/app/.gitignore": "*.txt\n", "a/app/b.md": "b" }).url,
  );
  const notes = /^.*\.gitignore .*$/gm;
  expect((await me.run("build")).stderr.match(notes)).toHaveLength(2);
  const session = await (await loadAgent(path.join(me.cwd, ".skillc"))).session();
  expect(await session.getSkill("a").file("app/.gitignore").text()).toBe("*.txt\n");
  const sandbox = emptyFolder();
  await writeWorkspace(session, sandbox);
  expect(Object.keys(snapshot(sandbox))).toContainEqual(expect.stringMatching(/a\/app\/\.gitignore$/));

  expect((await me.run("export", "zips", "--as", "zip")).stderr.match(notes)).toHaveLength(1);
  expect(Object.keys(unzipSync(fs.readFileSync(path.join(me.cwd, "zips/a.zip"))))).toContain("a/app/.gitignore");
  expect((await me.run("export", "plugin", "--as", "plugin")).stderr.match(notes)).toHaveLength(2);
  expect(Object.keys(snapshot(me.cwd)).filter((name) => name.endsWith(".gitignore"))).toEqual([]);
  commitAll(me.cwd);
  expect([(await me.run("build", "--check")).status, (await me.json("diff", "--against", "HEAD")).changes]).toEqual([
    0,
    [],
  ]);
});
