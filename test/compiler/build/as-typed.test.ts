/** Files as people type them give the clean result, or a message that names the cause. */
import { expect, test } from "vitest";
import { compile } from "../../../compiler/index.js";
import { skillc, skillcJson } from "../../cli.js";
import { config, project, skill } from "../../support.js";

const VARIABLES = config({ variables: { beta: false, limit: 5 } });
const findingsOf = async (skills, others = VARIABLES) =>
  (await compile({ cwd: project(skills, others) })).diagnostics.map(({ code, message }) => `${code}: ${message}`);
const one = (pattern) => [expect.stringMatching(pattern)];

test.each([
  "<!— skillc:if beta —>",
  "<!-- Skillc:if beta -->",
  "<!-- SKILLC:include x.md -->",
  "<!-- skillc if beta -->",
  "<!-- skillc：if beta -->",
  "&lt;!-- skillc:if beta --&gt;",
  "{{Skillc:limit}}",
  "{{skillc.limit}}",
  "{skillc:limit}",
])("%s does not reach the model as text", async (line) => {
  expect(await findingsOf({ "a.md": skill("d", `${line}\n`) })).toEqual(one(/^invalid-directive: This is nearly/));
});

test("text that only resembles a directive or a variable stays text", async () => {
  const body =
    "`<!-- Skillc:if beta -->` <!-- skillc is a tool --> { skillc: plugin } \\{{skillc:limit}} {{{skillc:limit}}}\n";
  expect(await findingsOf({ "a.md": skill("d", body) })).toEqual([]);
});

test("a directive that is indented as a code block is reported, but not one in a list or a fence", async () => {
  const branch = "    <!-- skillc:if beta -->\n    Beta only\n    <!-- skillc:endif -->\n";
  const below = (lead) => findingsOf({ "a.md": skill("d", `${lead}\n\n${branch}`) });
  expect(await below("Text")).toEqual(Array(2).fill(expect.stringMatching(/indented as a code block/)));
  expect([await below("1. Step"), await below("```")]).toEqual([[], []]);
});

test.each([
  ["---\ntitle: Tone\n\nBe kind\n", one(/never closed/)],
  ["---\nNote: be kind\n", []],
])("the included file %j gives %j", async (text, expected) => {
  const skills = { "a.md": skill("d", "<!-- skillc:include ../lib/tone.md -->\n") };
  expect(await findingsOf(skills, { "agent/lib/tone.md": text })).toEqual(expected);
});

test("a variable that Prettier has spread, or that lacks its prefix, is reported", async () => {
  expect(await findingsOf({ "a.md": skill('"{ { skillc:limit } }"') })).toEqual(one(/nearly a variable/));
  const { diagnostics } = await skillcJson(project({ "a.md": skill("d", "{{other}} {{limit}}\n") }, VARIABLES), "lint");
  expect(diagnostics).toMatchObject([{ code: "unfilled-variable", hint: "Write {{skillc:limit}}." }]);
});

const KEYS = "disable-model-invocation: true\ndescription: Wipe data\n";

test.each([
  `${KEYS}---\n`,
  `\`\`\`yaml\n${KEYS}\`\`\`\n`,
  `\\---\n${KEYS}\\---\n`,
  `***\n${KEYS}***\n`,
  `\u200b---\n${KEYS}---\n`,
  `—\n${KEYS}—\n`,
  `Here is your skill:\n\n\`\`\`markdown\n---\n${KEYS}---\n`,
  `# Title\n---\ntags:\n  - a\n${KEYS}---\n`,
])("the frontmatter %j is not taken for the body", async (head) => {
  expect(await findingsOf({ "a.md": `${head}\nText\n` })).toEqual(one(/^misplaced-frontmatter/));
});

test.each([
  ["unlocks-tools:\n  -refund\n", /^tool-pattern: "-refund"/],
  ["tags:\n  • money\n  • orders\n", /^mistyped-list/],
  ["allowed-tools: “Read, Grep”\n", /^mistyped-list/],
  ["tags:\n  * a\n", /not with "\* "/],
  ["license:MIT\nversion: 1\n", /a space after its colon/],
])("the keys %j give %s", async (keys, expected) => {
  expect(await findingsOf({ "a.md": skill("d", "Text\n", keys) })).toEqual(one(expected));
});

test.each([
  ['{ "variables": { "beta": "false" } }', /counts as true/],
  ['{ "variables": { "beta": 49.90 } }', /49.90 would be printed as 49.9/],
  ['{ "profiles": { "us": { "limit": 6 } } }', /A variable goes under "variables"/],
  ['{ "tools": ".\\tools.json" }', /backslash starts an escape/],
  ['{ "tools": ".\\my.json" }', /backslash starts an escape/],
  ["```json\n{}\n```", /code fence/],
  ["{ “out”: “x” }", /straight double quotes/],
  ['{ out: "x" }', /a key goes in double quotes/],
  ['{ "bundle": False }', /write true, false/],
  ['{\n\xa0\xa0"out": "x" }', /no-break space/],
])("the config %j gives %s", async (text, expected) => {
  const skills = { "a.md": skill("d", "Text\n<!-- skillc:if beta -->\nMore\n<!-- skillc:endif -->\n") };
  expect(await findingsOf(skills, { "skillc.config.json": text })).toEqual(one(expected));
});

test.each([
  "skillc.config.jsonc",
  "skillc.json",
  "skillc.config.json.txt",
  "skillc.config.ts",
  "agent/examples.yaml.txt",
  "agent/examples.json",
])("%s is reported as not read", async (name) =>
  expect(await findingsOf({}, { [name]: "{}" })).toEqual(one(/^near-miss/)),
);

test("a path with backslashes means the same on every system", async () => {
  const files = {
    ...config({ skillDirs: ["team\\a"], sources: { b: { path: ".\\team\\b" } } }),
    "team/a/a.md": skill(),
    "team/b/b/SKILL.md": skill(),
  };
  expect((await compile({ cwd: project({}, files) })).manifest.skills.map(({ name }) => name)).toEqual(["a", "b"]);
});

test.each([
  ["a:\n  -One\n  -Two\n", /as one request/],
  ["a:\n  One\n  Two\n", /as one request/],
  ["a: |\n  One\n  Two\n", /as one request/],
  ["a:\n  - One\n    - Two\n", /as one request/],
  ["a:\n  • One\n", /other bullets/],
  ["a:\n  - #42 is lost\n", /^cut-by-comment/],
  ["a:\n  - Order # 42\n", /^cut-by-comment/],
  ["examples:\n  a:\n    - One\n", /belong at the top level/],
  ['a:\n  - "One",\n  - "Two"\n', /no comma after it/],
  ["a:\n  - 'Where's it'\n", /apostrophe/],
  ["```yaml\na: []\n```\n", /code fence/],
])("the examples %j give %s", async (text, expected) => {
  const findings = await findingsOf({ "a.md": skill() }, { "agent/examples.yaml": text });
  expect(findings.filter((each) => !each.startsWith("unused-"))).toEqual(one(expected));
});

test("examples that are folded, commented or in brackets are read", async () => {
  const text = "a: # mine\n  # one\n  - A long\n    request\n  - B # why\nb:\n  [\n    C,\n  ]\n";
  const { manifest, diagnostics } = await compile({
    cwd: project({ "a.md": skill(), "b.md": skill() }, { "agent/examples.yaml": text }),
  });
  expect([diagnostics, manifest.skills.map(({ examples }) => examples)]).toEqual([
    [],
    [["A long request", "B"], ["C"]],
  ]);
});

const withEvals = (text, name = "evals/evals.json") =>
  project({ "tea/SKILL.md": skill("Brew tea"), "rice.md": skill("Cook rice"), [`tea/${name}`]: text });

test.each([
  { should_trigger: "false" },
  { shouldTrigger: false },
  { expected_skill: ["rice"] },
  { expected_skills: ["rice"] },
  { expectedSkill: "rice" },
  { expected_output: "Should defer to the\xa0Rice\xa0skill" },
])("a case with %j lets another skill win", async (keys) => {
  const cwd = withEvals(JSON.stringify({ Evals: [{ prompt: "cook rice", ...keys }] }));
  expect(await skillcJson(cwd, "eval")).toMatchObject({ passed: 1, missed: 0 });
});

test.each([
  ["\n", undefined, "This file is empty"],
  ['[{ "prompt": "a", "should_trigger": 0 }]', undefined, "must be true or false"],
  ['[{ "prompt": "a", "expected_skill": false }]', undefined, "one skill, or null"],
  ['[{ "prompt": "a", "prompt": "b" }]', undefined, "given twice"],
  ['{ "list": [] }', undefined, 'a list under "evals"'],
  ["[]", "evals/Evals.json", "Did you mean evals/evals.json?"],
  ["[]", "evals.json", "Did you mean evals/evals.json?"],
])("the cases %s in %s give: %s", async (text, name, expected) => {
  expect((await skillc(withEvals(text, name), "eval")).stderr).toContain(expected);
});
