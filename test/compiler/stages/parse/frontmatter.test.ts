import { describe, expect, test } from "vitest";
import { compile } from "../../../../compiler/index.js";
import { bodyOf } from "../../../../runtime/skill-file.js";
import { brief, config, project, skill } from "../../../support.js";

async function compiled(text, name = "tea/SKILL.md", others = {}) {
  const result = await compile({ cwd: project({ [name]: text }, others) });
  const generated = Buffer.from(result.files.find(({ path }) => path.endsWith("SKILL.md"))?.read() ?? []).toString();
  return { ...result, entry: result.manifest?.skills[0], body: bodyOf(generated), found: brief(result) };
}
const front = (yaml) => `---\n${yaml}\n---\n\nBody\n`;

describe("values", () => {
  test.each([
    "Refund rules: cards and vouchers",
    "`git` helpers",
    '"Quoted" and more',
    "[beta] Try it",
    "*Bold* start",
    "@team only",
    "Ends with a colon:",
  ])("%s is read as text, with a warning that quotes it", async (value) => {
    const { entry, found, diagnostics } = await compiled(front(`name: tea\ndescription: ${value}`));
    expect(entry.description).toBe(value);
    expect(found).toEqual(["warning unquoted-value tea/SKILL.md:3"]);
    expect(diagnostics[0].hint).toBe(`Write: description: ${JSON.stringify(value)}`);
  });

  test("mending one line leaves multi-line values and aliases alone", async () => {
    const yaml = 'description: |\n  a: b: c\n  d\nhint: [city] [date]\nq: "x\n  y: z: w"\nm: &m\n  k: v: w\nn: *m';
    const { entry } = await compiled(front(yaml));
    expect(entry.description).toBe("a: b: c\nd");
    expect(entry.extra).toEqual({ hint: "[city] [date]", q: "x y: z: w", m: { k: "v: w" }, n: { k: "v: w" } });
  });

  test.each([
    ["description: >-\n  One\n  two", { description: "One two" }],
    ['description: "One\n  two"', { description: "One two" }],
    ["description: a --- b\nnote: |\n  ---\n  x", { description: "a --- b", extra: { note: "---\nx\n" } }],
    ["description: d\n---x: 1", { extra: { "---x": 1 } }],
    [
      "description: d\nversion: 2.10\nsince: 2031-04-09\nzip: 007\nn: 3",
      { version: "2.10", extra: { since: "2031-04-09", zip: "007", n: 3 } },
    ],
    ["description: d\nmetadata:\n  a:\n    b: [1, x]", { metadata: { a: { b: [1, "x"] } } }],
    ['{ "description": "JSON", "tags": ["a"] }', { description: "JSON", tags: ["a"] }],
    ["description:\xa0a\xa0b\ntags:\n\xa0\xa0-\xa0c", { description: "a\xa0b", tags: ["c"] }],
    ["description: d\ntags: a, b", { tags: ["a", "b"] }],
    ["description: d\ndeferred: yes\ndisable-model-invocation: True", { deferred: true, disableModelInvocation: true }],
    [
      "description: d\ncompatibility: [a, b]\nexamples: One, with a comma",
      { compatibility: "a, b", examples: ["One, with a comma"] },
    ],
    ["description: C# tips\nversion: 1 # bump me", { description: "C# tips", version: "1" }],
    [
      "description: d\ntags: [a]\nmetadata:\n  echo:\n    tags: [b]\n    dependencies: [jq]\n    requires_env: A, B\n    risk_level: exec",
      { tags: ["a", "b"], dependencies: ["jq"], requiresEnv: ["A", "B"], riskLevel: "exec" },
    ],
  ])("%j", async (yaml, expected) => {
    const { entry, found } = await compiled(front(yaml));
    expect(found).toEqual([]);
    expect(entry).toMatchObject(expected);
  });

  test.each([
    "Read Bash(git add:*)",
    "Read, Bash(git add:*)",
    '[Read, "Bash(git add:*)"]',
    "\n  - Read\n  - Bash(git add:*)",
  ])("allowed-tools: %j", async (value) => {
    const { entry } = await compiled(front(`description: d\nallowed-tools: ${value}`));
    expect(entry.allowedTools).toEqual(["Read", "Bash(git add:*)"]);
  });

  test("a wrapped value with a colon is read whole", async () => {
    const { entry, found } = await compiled(front("description: Use: this\n  and more\nname: x"));
    expect([entry.description, ...found]).toEqual([
      "Use: this and more",
      "warning unquoted-value tea/SKILL.md:2",
      "warning name-mismatch tea/SKILL.md:4",
    ]);
  });

  test("a __proto__ key is kept as data", async () => {
    const { entry } = await compiled(front("description: d\n__proto__: {a: 1}\nmetadata:\n  __proto__: x"));
    expect(JSON.stringify([entry.extra, entry.metadata])).toBe('[{"__proto__":{"a":1}},{"__proto__":"x"}]');
  });

  test("a rule in the body is body", async () => {
    expect((await compiled(skill("d", "a\n\n---\n\nb: c\n---\n"))).body).toBe("a\n\n---\n\nb: c\n---\n");
  });
});

describe("diagnostics", () => {
  test.each([
    [front("description: d\n  bad: indent\n x"), "error invalid-frontmatter tea/SKILL.md:3"],
    [front("description: d\ntags: [a, b\nlicense: MIT"), "error invalid-frontmatter tea/SKILL.md:3"],
    [front('name: tea\ndescription: "open\nlicense: MIT'), "error invalid-frontmatter tea/SKILL.md:3"],
    [`\n\n${front("description: a\ndescription: b")}`, "error invalid-frontmatter tea/SKILL.md:5"],
    ["---\ndescription: d\nBody\n", "error invalid-frontmatter tea/SKILL.md:1"],
    [front("- a\n- b"), "error invalid-frontmatter tea/SKILL.md:2"],
    [front("description:no-blank"), "error invalid-frontmatter tea/SKILL.md:2"],
    ["---js\n{ description: process.exit(9) }\n---\nBody", "error invalid-frontmatter tea/SKILL.md:1"],
    ["--- JavaScript\n{ description: process.exit(9) }\n---\nBody", "error invalid-frontmatter tea/SKILL.md:1"],
    [`# Tea\n\n${skill()}`, "error misplaced-frontmatter tea/SKILL.md:3"],
    [`<!-- note -->\n${skill()}`, "error misplaced-frontmatter tea/SKILL.md:2"],
    [`\`\`\`markdown\n${skill()}\`\`\`\n`, "error misplaced-frontmatter tea/SKILL.md:2"],
    ["—\ndescription: d\n—\nBody", "error misplaced-frontmatter tea/SKILL.md:1"],
    [front("name: tea"), "error missing-description tea/SKILL.md:1"],
    ["Only a body", "error missing-description tea/SKILL.md:1"],
    [front("description: [a]"), "error invalid-field tea/SKILL.md:2"],
    [front("description: d\ndisable-model-invocation: maybe"), "error invalid-field tea/SKILL.md:3"],
    [front("description: d\nmetadata:\n  echo:\n    risk_level: high"), "error invalid-field tea/SKILL.md:5"],
    [front("description: d\ntags: {a: b}"), "warning ignored-field tea/SKILL.md:3"],
    [front("description: Triage ticket #42 and outages"), "warning cut-by-comment tea/SKILL.md:2"],
    [front("description: d\nallowed_tools: Read"), "warning misspelt-key tea/SKILL.md:3"],
    [front("description: d\nrisk_level: exec"), "warning misspelt-key tea/SKILL.md:3"],
    [front("description: d\nmetadata:\n  echo:\n    risk-level: exec"), "warning misspelt-key tea/SKILL.md:5"],
    [front("description: Use: this\n  tags: x"), "error invalid-frontmatter tea/SKILL.md:2"],
    [front("description: d\nname: coffee"), "warning name-mismatch tea/SKILL.md:3"],
    [skill("😀".repeat(1025)), "warning long-description tea/SKILL.md:2"],
    [skill("d", " \n"), "warning empty-body tea/SKILL.md:1"],
    [Buffer.from(skill("café"), "latin1"), "error not-utf8 tea/SKILL.md"],
    [Buffer.from(`\ufeff${skill()}`, "utf16le"), "error not-utf8 tea/SKILL.md"],
    [Buffer.from(skill(), "utf16le"), "error not-utf8 tea/SKILL.md"],
  ])("case %#: $1", async (text, expected) => {
    expect((await compiled(text)).found).toEqual([expected]);
  });

  test.each([skill("😀".repeat(1024)), front("description: d\ngame: x\ntask: y\nargument-hint: z\nauthor: w")])(
    "near miss %# is silent",
    async (text) => expect((await compiled(text)).found).toEqual([]),
  );

  test.each(["Description", "descripton"])("%s is named", async (key) => {
    const { diagnostics } = await compiled(front(`${key}: d`));
    expect(diagnostics.find(({ code }) => code === "misspelt-key").hint).toBe("Did you mean description?");
  });

  test("what a comment cut is shown, and a field of the wrong type is kept", async () => {
    const { diagnostics, entry } = await compiled(front("description: Ticket #42 and more\ntags: {a: b}"));
    expect(diagnostics[0].message).toContain('"#42 and more"');
    expect(entry.extra).toEqual({ tags: { a: "b" } });
  });

  test("missing-description can be lowered", async () => {
    const { entry, found } = await compiled(
      "Body",
      "tea/SKILL.md",
      config({ rules: { "missing-description": "warn" } }),
    );
    expect([entry.description, ...found]).toEqual([
      "No description provided",
      "warning missing-description tea/SKILL.md:1",
    ]);
  });
});

test.each([
  ["# Weather *today*\n\nMore", "Weather today"],
  ["\n```sh\nrun_this_now\n```", "run_this_now"],
  ["> - **Use** `x` for C#", "Use `x` for C#"],
  ["<!-- lint-disable -->\nBrew", "Brew"],
  ["```\n```\n", "Instructions for the tea skill."],
  ["Write this:\n\n---\nname: x\n---\n", "Write this:"],
])("a flat skill %j is described as %j", async (text, description) => {
  const { entry, body } = await compiled(text, "tea.md");
  expect([entry.description, body]).toEqual([description, text]);
});

describe("files as people save them", () => {
  const files = (save) => ({
    "agent/instructions.md": save("Sé breve.\n\n短く。\n"),
    "agent/skills/flat.md": save("# Thé vert\n\nТекст\n"),
    "agent/skills/tea/SKILL.md": save(skill("Café, 請求書", "Línea\n\nDos\n", "tags: [é]\n")),
    "agent/skills/raw.ts": save(
      'import text from "../lib/a.md?raw";\nexport default { description: "d", markdown: `a\nb` + text };\n',
    ),
    "agent/lib/a.md": save("one\ntwo\n"),
    "skillc.config.json": save('{\n  "exclude": ["é"]\n}\n'),
  });
  const digests = async (save) => (await compile({ cwd: project({}, files(save)) })).files.map(({ sha256 }) => sha256);

  test.each([
    ["a byte-order mark", (text) => `\ufeff${text}`],
    ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["both", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["blanks after fences", (text) => text.replaceAll("---\n", "--- \t\n")],
    ["blank lines before the fence", (text) => text.replace(/^---/, "\n \n---")],
  ])("%s changes no byte", async (_, save) => {
    const clean = await digests((text) => text);
    expect(clean).toHaveLength(8);
    expect(await digests(save)).toEqual(clean);
  });
});
