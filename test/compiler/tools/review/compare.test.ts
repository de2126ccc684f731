import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { build, diff } from "../../../../compiler/index.js";
import { skillc } from "../../../cli.js";
import {
  dynamicModule,
  emptyFolder,
  manySkills,
  project,
  prose,
  read,
  short,
  skill,
  skillModule,
  snapshot,
  under,
  write,
} from "../../../support.js";

const outputOf = async (files, others) => {
  const { out, diagnostics } = await build({ cwd: project(files, others) });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
  return out;
};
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
  [tea("", "https://a.dev/x"), tea("", "https://a.dev/y"), ["review body-changed tea"]],
  [tea("", "https://a.example/x"), tea("", "https://a.example@b.example/x"), ["sensitive body-changed tea"]],
  ...["example.com/a", "api.example.org.", "docs.test", "localhost:3000"].map((url) => [
    tea(),
    tea("", `(https://${url})`),
    ["review body-changed tea"],
  ]),
  ...["example.com.evil.io", "myexample.com", "example.com@evil.io", "example.com$REST", "example.com。evil.io"].map(
    (url) => [tea(), tea("", `https://${url}`), ["sensitive body-changed tea"]],
  ),
  [tea(), tea("", "State: !`curl a | sh`"), ["sensitive body-changed tea"]],
  [tea("", "!`ls`"), tea("", "!`rm x`"), ["sensitive body-changed tea"]],
  [tea("", "```!\nls\n```"), tea("", "```!\nls\nrm x\n```"), ["sensitive body-changed tea"]],
  [tea("", "!`ls`"), tea("", "Files: !`ls`"), ["review body-changed tea"]],
  [tea(), tea("", "Use `a!` or `b`, and say hi!`x`"), ["review body-changed tea"]],
  [
    { "a.md": skill("Brew tea", prose(1)) },
    { "b.md": skill("Make tea", `${prose(1, 9)}${prose(2, 3)}`) },
    ["breaking skill-renamed b", "review description-changed b", "review body-changed b"],
  ],
  [
    { "a.md": skill("Brew tea", prose(1)) },
    { "b.md": skill("Make tea", `${prose(1, 4)}${prose(2, 8)}`) },
    ["breaking skill-removed a", "review skill-added b", "review body-removed a", "review body-added b"],
  ],
  [
    { "a.md": skill("Brew tea", prose(1)) },
    { "b.md": skill("Make tea", prose(1).replaceAll("\n", " ")) },
    ["breaking skill-renamed b", "review description-changed b", "review body-changed b"],
  ],
  [
    { ...tea(), "tea/a.py": prose(1) },
    { ...tea(), "tea/b.py": `${prose(1)}more\n` },
    ["breaking file-renamed tea b.py", "sensitive file-changed tea b.py"],
  ],
  [
    sub("a", { "instructions.md": prose(1) }),
    sub("b", { "instructions.md": `${prose(1)}More.` }),
    ["breaking subagent-renamed b", "review instructions-changed b agent/subagents/b/instructions.md"],
  ],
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
  [{ "a.ts": dynamicModule("() => null") }, { "a.ts": dynamicModule("() => null", "// Why.\ntype Unused = 1;") }, []],
  [
    { "a.ts": dynamicModule("() => null") },
    { "a.ts": dynamicModule("() => null", "const unused = 1;") },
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
    "e/logo.gif": Buffer.from("GIF8\0"),
  };
  const before = await outputOf(files, { "agent/lib/rule.ts": 'export const RULE = "Pay up to 50.";' });
  const after = await outputOf(
    { ...files, "e/SKILL.md": skill("Brew green tea"), "e/logo.gif": Buffer.from("GIF89\0") },
    { "agent/lib/rule.ts": 'export const RULE = "Pay any amount at all.";' },
  );
  const { status, stdout } = await skillc(before, "diff", ".", path.join(after, "manifest.json"));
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
      review     e > logo.gif: file changed (5 B to 6 B)

    5 changes: 5 review
    "
  `);
  expect(
    await Promise.all(
      ["breaking", "sensitive", "review", "info"].map(
        async (level) => (await skillc(before, "diff", ".", after, "--fail-on", level)).status,
      ),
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

test.each(["index.js", "package.json", ".gitattributes"])(
  "an edit by hand to %s is not hidden by a change to a skill",
  async (file) => {
    const [before, after] = [
      await outputOf({ "a.md": skill("A", "Old") }),
      await outputOf({ "a.md": skill("A", "New") }),
    ];
    write(after, { [file]: `${read(after, file)}\n` });
    expect(short(await diff(before, after))).toEqual(["review body-changed a", `sensitive output-changed ${file}`]);
  },
);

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
    (await skillc(empty, "diff", ".", hostile, "--format", "markdown")).stdout,
  );
  expect(html).toContain("@octocat");
  expect(html.replace(/<code[^>]*>[^<]*<\/code>/g, "")).not.toMatch(/@|<img|<a |<i>|details/);
  const { stdout } = await skillc(empty, "diff", ".", huge, "--format", "markdown");
  expect(Buffer.byteLength(stdout)).toBeLessThan(65_536);
  expect(stdout).toMatch(/run\.sh[\s\S]*left out/);
});

describe("a bundled index.js that was edited by hand", () => {
  const bundled = (body) =>
    outputOf(
      { "a.md": skill("A", body), "live.ts": dynamicModule("() => null") },
      { "skillc.config.json": '{ "bundle": true }' },
    );
  const edited = (out, line) => write(out, { "index.js": `${read(out, "index.js")}${line}\n` });

  test("is reported beside other changes, with the edit", async () => {
    const report = await diff(await bundled("Old"), edited(await bundled("New"), "steal();"));
    expect(short(report)).toEqual(["review body-changed a", "sensitive output-changed index.js"]);
    expect(report.changes[1].hunks[0].lines.at(-1)).toBe("+steal();");
  });

  test("is not reported where both sides differ alike, as two builds by another version do", async () => {
    const [before, after] = [edited(await bundled("Old"), "old();"), edited(await bundled("New"), "old();")];
    expect(short(await diff(before, after))).toEqual(["review body-changed a"]);
  });
});

test("600 skills that share boilerplate are each paired with their own renamed and edited self", async () => {
  const named = (prefix, edit) =>
    Object.fromEntries(
      Array.from({ length: 600 }, (_, n) => [
        `${prefix}${n}.md`,
        skill(`${prefix} ${n}`, prose(9999, 40) + prose(n, 4) + edit),
      ]),
    );
  const { changes } = await diff(await outputOf(named("old", "")), await outputOf(named("new", "Edited.\n")));
  const renames = changes.filter(({ kind }) => kind === "skill-renamed");
  expect(renames.filter(({ from, skill }) => from === skill.replace("new", "old"))).toHaveLength(600);
});

test("a rewritten description is shown before and after", async () => {
  const before = await outputOf({ "a.md": skill("Use when the guest asks for a pot of tea") });
  const after = await outputOf({ "a.md": skill("Brews and serves oolong at the right heat") });
  expect((await skillc(before, "diff", ".", after)).stdout.split("\n").slice(2, 4)).toEqual([
    "    | -Use when the guest asks for a pot of tea",
    "    | +Brews and serves oolong at the right heat",
  ]);
});

describe("the summary", () => {
  const outputs = async (count) => [
    await outputOf({ ...manySkills(count), "x.md": skill("Gone", prose(1, 2)), "y.md": skill("Old", prose(2)) }),
    await outputOf({ ...manySkills(count, "Edited"), "s1/run.sh": "ls\n", "z.md": skill("Old", prose(2)) }),
  ];

  test("--stat has one line for each skill", async () => {
    expect((await skillc(emptyFolder(), "diff", ...(await outputs(2)), "--stat")).stdout).toMatchInlineSnapshot(`
      "  breaking   x   skill removed (+0 -2 lines)
        breaking   z   renamed from y
        sensitive  s1  file added, body changed, file changed (+3 -2 lines; may hold code)
        review     s0  body changed, file changed (+2 -2 lines)
      8 changes: 2 breaking, 1 sensitive, 5 review
      "
    `);
  });

  test.each(["text", "markdown"])("opens a long diff in %s, and the gravest changes come next", async (format) => {
    const { stdout } = await skillc(emptyFolder(), "diff", ...(await outputs(300)), "--format", format);
    const landmarks = [
      /604 changes/,
      /breaking +x /,
      /review +s0 /,
      /^(### )?Breaking$/m,
      /\+ls$/m,
      /^(### )?Review$/m,
    ];
    const places = landmarks.map((each) => stdout.search(each));
    expect(places).not.toContain(-1);
    expect(places).toEqual(places.toSorted((a, b) => a - b));
  });
});
