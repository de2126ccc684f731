import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { build, diff } from "../../../compiler/index.js";
import {
  commitAll,
  dynamicModule,
  emptyFolder,
  git,
  manySkills,
  project,
  read,
  skill,
  skillc,
  skillcJson,
  skillModule,
  snapshot,
  under,
  write,
} from "../../support.js";

const outputOf = async (files, others) => {
  const { out, diagnostics } = await build({ cwd: project(files, others) });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return out;
};
const short = ({ changes }) =>
  changes.map((each) =>
    [each.level, each.kind, each.subagent, each.skill, each.path, each.field].filter(Boolean).join(" "),
  );
const tea = (more = "", body = "Boil.\n") => ({ "tea/SKILL.md": skill("Brew tea", body, more) });
const echo = (yaml) => tea(`metadata:\n  echo:\n    ${yaml}\n`);
const sub = (name, files = {}) =>
  under(`../subagents/${name}`, { "instructions.md": "Help.", "skills/s.md": skill(), ...files });

test.each([
  [tea(), tea("", "Steep.\n"), ["review body-changed tea"]],
  [tea(), { "tea.md": skill("Brew tea", "Boil.\n") }, ["info field-changed tea source"]],
  [tea(), { "tea/SKILL.md": skill("Make tea", "Boil.\n") }, ["review description-changed tea"]],
  [{}, tea(), ["review skill-added tea", "review body-added tea"]],
  [tea(), {}, ["breaking skill-removed tea", "review body-removed tea"]],
  [
    { ...tea(), "tea/a": "a" },
    { "chai/SKILL.md": skill("Brew tea", "Boil.\n"), "chai/a": "a" },
    ["breaking skill-renamed chai"],
  ],
  [{ ...tea(), "tea/a.md": "a" }, { ...tea(), "tea/b.md": "a" }, ["breaking file-renamed tea b.md"]],
  [{ ...tea(), "tea/a.md": "a" }, tea(), ["breaking file-removed tea a.md"]],
  [tea(), { ...tea(), "tea/a.py": "x" }, ["sensitive file-added tea a.py"]],
  [{ ...tea(), "tea/a": "x" }, { ...tea(), "tea/a": { executable: "x" } }, ["sensitive executable-changed tea a"]],
  [tea("allowed-tools: Read\n"), tea("allowed-tools: Read Bash\n"), ["sensitive field-changed tea allowedTools"]],
  [tea("allowed-tools: Read Bash\n"), tea("allowed-tools: Read\n"), ["info field-changed tea allowedTools"]],
  [
    echo("risk_level: read"),
    echo("risk_level: exec"),
    ["sensitive field-changed tea riskLevel", "info field-changed tea metadata"],
  ],
  [
    echo("risk_level: exec"),
    echo("risk_level: read"),
    ["info field-changed tea riskLevel", "info field-changed tea metadata"],
  ],
  [tea(), echo("requires_env: [KEY]"), ["sensitive field-changed tea requiresEnv", "info field-changed tea metadata"]],
  [tea("", "https://a.example/x"), tea("", "https://a.example/y"), ["review body-changed tea"]],
  [tea("", "https://a.example/x"), tea("", "https://a.example@b.example/x"), ["sensitive body-changed tea"]],
  [tea(), tea("", "Bo\u200bil.\n"), ["sensitive body-changed tea"]],
  [tea("allowed-tools: Read\n"), tea(), ["sensitive field-changed tea allowedTools"]],
  [tea(), tea("hooks: { Stop: x.sh }\n"), ["sensitive field-changed tea extra"]],
  [tea("name: chai\n"), tea(), ["breaking field-changed tea alias"]],
  [tea(), tea("deferred: true\n"), ["review field-changed tea deferred"]],
  [{}, { "../instructions.md": "Be kind." }, ["review instructions-changed agent/instructions.md"]],
  [
    { "a.ts": dynamicModule("() => null") },
    { "a.ts": dynamicModule("() => undefined") },
    ["sensitive dynamic-changed dynamic.js", "sensitive dynamic-changed a agent/skills/a.ts"],
  ],
  [
    { "a.ts": dynamicModule("() => null") },
    { "a.ts": dynamicModule("() => null", "// Why.\ntype Unused = 1;") },
    ["info dynamic-changed a agent/skills/a.ts"],
  ],
  [
    { "a.ts": dynamicModule('() => ({\nfingerprint: "old",\ndefinition: 1 })') },
    { "a.ts": dynamicModule('() => ({\nfingerprint: "new",\ndefinition: 1 })') },
    ["sensitive dynamic-changed dynamic.js", "sensitive dynamic-changed a agent/skills/a.ts"],
  ],
  [sub("a"), sub("b"), ["breaking subagent-renamed b"]],
  [sub("a"), sub("a", { "skills/s.md": skill("Brew tea", "New") }), ["review body-changed a s"]],
])("case %#: $2", async (before, after, expected) => {
  expect(short(await diff(await outputOf(before), await outputOf(after)))).toEqual(expected);
});

test("one edit to a shared helper shows in the three skills that it changed", async () => {
  const user = (name) => [
    `${name}.ts`,
    skillModule(`markdown: "Step one.\\n" + RULE + "\\nFor ${name}.",`, 'import { RULE } from "../lib/rule.js";'),
  ];
  const files = {
    ...Object.fromEntries(["a", "b", "c"].map(user)),
    "d.ts": skillModule(),
    "e/SKILL.md": skill(),
    "e/logo.png": Buffer.from([0]),
  };
  const before = await outputOf(files, { "agent/lib/rule.ts": 'export const RULE = "Pay up to 50.";' });
  const after = await outputOf(
    { ...files, "e/SKILL.md": skill("Brew green tea"), "e/logo.png": Buffer.from([0, 1]) },
    { "agent/lib/rule.ts": 'export const RULE = "Pay any amount at all.";' },
  );
  const { status, stdout } = skillc(before, "diff", ".", path.join(after, "manifest.json"));
  expect(status).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "Always on (+1 token)
      review     e: description changed (+1 token)
        | Brew {+green +}tea

    On load (+3 tokens)
      review     a: body changed (+1 token)
        | @@ -1 +1 @@
        |  Step one.
        | -Pay up to 50.
        | +Pay any amount at all.
        |  For a.
      review     b: body changed (+1 token)
        | @@ -1 +1 @@
        |  Step one.
        | -Pay up to 50.
        | +Pay any amount at all.
        |  For b.
      review     c: body changed (+1 token)
        | @@ -1 +1 @@
        |  Step one.
        | -Pay up to 50.
        | +Pay any amount at all.
        |  For c.

    On read (+0 tokens)
      review     e > logo.png: file changed (1 B to 2 B)

    5 changes: 5 review
    "
  `);
  expect(
    ["breaking", "sensitive", "review", "info"].map(
      (level) => skillc(before, "diff", ".", after, "--fail-on", level).status,
    ),
  ).toEqual([0, 0, 1, 1]);
});

test("laws: nothing against itself, mirrored when swapped, something when any byte differs", async () => {
  const word = fc.constantFrom("one", "two", "three");
  const aSkill = fc.record({
    description: word,
    body: word,
    tag: word,
    files: fc.dictionary(fc.constantFrom("a.md", "b.sh"), fc.oneof(word, fc.record({ executable: word }))),
  });
  const skills = fc.dictionary(fc.constantFrom("a", "b", "../subagents/x/skills/a", "../subagents/y/skills/c"), aSkill);
  const agent = fc.tuple(
    skills,
    fc.dictionary(fc.constantFrom("agent/instructions/a.md", "agent/instructions/b.md"), word),
  );
  const realise = ([all, others]) =>
    outputOf(
      Object.assign(
        {},
        ...Object.entries(all).map(([name, each]) =>
          under(name, { "SKILL.md": skill(each.description, each.body, `tags: ${each.tag}\n`), ...each.files }),
        ),
      ),
      others,
    );
  const mirror = (kind) => kind.replace(/added|removed/, (verb) => (verb === "added" ? "removed" : "added"));
  await fc.assert(
    fc.asyncProperty(agent, agent, async (one, two) => {
      const [a, b] = [await realise(one), await realise(two)];
      const [forth, back] = [await diff(a, b), await diff(b, a)];
      expect((await diff(a, a)).changes).toEqual([]);
      expect(forth.changes.map(({ kind }) => mirror(kind)).sort()).toEqual(back.changes.map(({ kind }) => kind).sort());
      expect(forth.tokens.always + back.tokens.always).toBe(0);
      expect(forth.changes.length > 0).toBe(JSON.stringify(snapshot(a)) !== JSON.stringify(snapshot(b)));
    }),
    { seed: 5, numRuns: 60 },
  );
});

test("an edit by hand to any file of the output shows", async () => {
  const before = await outputOf({ ...tea(), "tea/a.md": "a", "live.ts": dynamicModule("() => null") });
  const edits = Object.keys(snapshot(before)).map((file) => [file, `${read(before, file)}\n`]);
  edits.push(
    ["manifest.json", read(before, "manifest.json").replace(/"size": \d+/, '"size": 1')],
    ["skills/tea/SKILL.md", read(before, "skills/tea/SKILL.md").replace("name:", "nome:")],
  );
  for (const [file, text] of edits) {
    const after = emptyFolder();
    fs.cpSync(before, after, { recursive: true });
    expect((await diff(before, write(after, { [file]: text }))).changes, file).not.toEqual([]);
  }
});

test.each([
  ["index.js", "sensitive"],
  ["package.json", "info"],
  [".gitattributes", "info"],
])("an edit by hand to %s is not hidden by a change to a skill", async (file, level) => {
  const [before, after] = [
    await outputOf({ "a.md": skill("A", "Old") }),
    await outputOf({ "a.md": skill("A", "New") }),
  ];
  write(after, { [file]: `${read(after, file)}\n` });
  expect(short(await diff(before, after))).toEqual(["review body-changed a", `${level} output-changed ${file}`]);
});

test("a bundled index.js, which holds the whole build, is not reported beside its cause", async () => {
  const bundled = (body) => outputOf({ "a.md": skill("A", body) }, { "skillc.config.json": '{ "bundle": true }' });
  expect(short(await diff(await bundled("Old"), await bundled("New")))).toEqual(["review body-changed a"]);
});

test("Markdown keeps skill text inside code, and fits in a comment", async () => {
  const attack = "```\n````\n</details> @octocat #1 <img src=x> [a](https://x.example)\n";
  const files = { "`@a`/SKILL.md": skill(JSON.stringify(attack), attack), "`@a`/x\n@b <i>.sh": attack };
  const [empty, hostile, huge] = [
    await outputOf({}),
    await outputOf(files),
    await outputOf({ ...manySkills(400, "長い文章 ".repeat(50)), "z/SKILL.md": skill(), "z/run.sh": "x" }),
  ];
  const html = new MarkdownIt({ html: true }).render(
    skillc(empty, "diff", ".", hostile, "--format", "markdown").stdout,
  );
  expect(html).toContain("@octocat");
  expect(html.replace(/<code[^>]*>[^<]*<\/code>/g, "")).not.toMatch(/@|<img|<a |<i>|details/);
  const { stdout } = skillc(empty, "diff", ".", huge, "--format", "markdown");
  expect(Buffer.byteLength(stdout)).toBeLessThan(65_536);
  expect(stdout).toMatch(/run\.sh[\s\S]*left out/);
});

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
      const { stdout, stderr } = skillc(cwd, "diff", "--against", "HEAD", "--format", "json");
      expect(JSON.parse(stdout).changes).toMatchObject([
        { kind: "body-changed", skill: "a", hunks: [{ lines: ["-old!", "+new!"] }] },
      ]);
      expect(stderr.includes("runs its modules")).toBe(!isCommitted);
      expect(snapshot(top)).toEqual(before);
    },
  );

  test("skill folders in the repository are read at the ref, and those outside as they are", () => {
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
    expect(short(skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual(["review body-changed t"]);
  });

  test("a ref from before the agent is all added, and a bad ref is an error", () => {
    const { cwd } = monorepo();
    expect(skillcJson(cwd, "diff", "--against", "empty").changes.map(({ kind }) => kind)).toEqual([
      "instructions-added",
      "skill-added",
      "body-added",
    ]);
    for (const ref of ["nope", "--output=x", "$(touch x)", ""]) {
      expect(skillcJson(cwd, "diff", `--against=${ref}`)).toMatchObject({ status: 2, error: { code: "git-failed" } });
    }
  });
});

test("output that was committed with --bundle differs from the sources only where they changed", () => {
  const cwd = project({ "a.md": skill("A", "Old") });
  skillc(cwd, "build", "--bundle");
  commitAll(cwd);
  expect(short(skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual([]);
  write(cwd, { "agent/skills/a.md": skill("A", "New") });
  expect(short(skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual(["review body-changed a"]);
});
