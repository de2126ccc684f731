import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../../../../compiler/index.js";
import { parseSkill } from "../../../../compiler/stages/parse/stored-skill.js";
import { skillcJson } from "../../../cli.js";
import { brief, config, dynamicModule, project, read, skill, skillModule, write } from "../../../support.js";
import { compileBody, md, problemsOf, textsOf, VARIABLES } from "./support.js";

const LIB = {
  "agent/lib/tone.md": "Be kind.\n",
  "agent/lib/two.md": "One.\n\nTwo.\n",
  "agent/lib/deep/outer.md": md(
    "---",
    "# A comment",
    "title: Notes",
    "---",
    "",
    "@include ../tone.md",
    "Up to {{skillc:limit}}.",
  ),
};

test.each([
  ["variables", md("{{skillc:limit}} {{ skillc:größe }} {{skillc:beta}}"), md("50 XL false")],
  [
    "an escape, and other braces",
    md("\\{{skillc:nope}} {{limit}} {{ a.b }}"),
    md("{{skillc:nope}} {{limit}} {{ a.b }}"),
  ],
  [
    "a nested include with frontmatter",
    md("A", "@include ../lib/deep/outer.md", "B"),
    md("A", "Be kind.", "Up to 50.", "B"),
  ],
  [
    "branches",
    md('@if region == "eu"', "A", "@if beta", "B", "@else", "C", "@endif", "@else", "D", "@endif"),
    md("A", "C"),
  ],
  [
    "other conditions",
    md("@if !beta", "A", "@endif", "@if limit != 50", "B", "@endif", "@if limit==50", "C", "@endif"),
    md("A", "C"),
  ],
  ["a branch between paragraphs", md("A", "", "@if beta", "B", "@endif", "", "C"), md("A", "", "C")],
  ["a copy", md("@include ../lib/tone.md", "Old {{skillc:gone}}.", "@endinclude", "A"), md("Be kind.", "A")],
  [
    "an include in a list",
    md("1. A", "   - B", "     @include ../lib/two.md", "2. C"),
    md("1. A", "   - B", "     One.", "", "     Two.", "2. C"),
  ],
  ["an include as an item", md("- @include ../lib/two.md", "- C"), md("- One.", "", "  Two.", "- C")],
  ["an include in a quote", md("> @include ../lib/two.md"), md("> One.", ">", "> Two.")],
  ["loose spelling", '<!--skillc: include  "..\\lib\\tone.md"--> \t', md("Be kind.")],
])("%s", async (_, body, text) => {
  const result = await compileBody(body, LIB);
  expect([brief(result), textsOf(result)]).toEqual([[], { "a/SKILL.md": text }]);
});

test.each([
  md("```", "@include gone.md", "```"),
  md("~~~~md", "```", "@if x", "~~~~"),
  md("A", "", "    Write @endif"),
  md("- A", "", "  ```", "  @else", "  ```"),
  md("<example>", "```", "@else", "```", "</example>"),
  "Write `<!-- skillc:include x.md -->`.\n",
  "<!-- skillc:begin -->\n\n\n\nRun skillc: it builds.",
])("this is plain text, apart from its variables: %j", async (body) => {
  const result = await compileBody(`{{skillc:limit}}\n\n${body}`);
  expect(textsOf(result)).toEqual({ "a/SKILL.md": `50\n\n${body}` });
});

test.each([
  [
    md("A", "@include ../lib/tone.md", "@if !beta", "B", "@else", "C", "@endif"),
    md("A", "@include ../lib/tone.md", "@if !beta", "", "B", "@else", "", "C", "@endif"),
  ],
  [md("A", "", "@if !beta", "B", "@endif", "", "C"), md("A", "", "@if !beta", "", "B", "", "@endif", "", "C")],
  [md("- a", "@if !beta", "- b", "@endif", "- c"), md("- a", "", "@if !beta", "", "- b", "", "@endif", "", "- c")],
  [md("| a |", "| - |", "@if !beta", "| b |", "@endif"), md("| a |", "| - |", "", "@if !beta", "", "| b |", "@endif")],
])("Prettier's form of %j gives the same text", async (clean, formatted) => {
  const [one, other] = await Promise.all([clean, formatted].map((body) => compileBody(body, LIB)));
  expect(one.ok).toBe(true);
  expect(textsOf(other)).toEqual(textsOf(one));
});

const EVERYWHERE = {
  ...LIB,
  "agent/instructions.md": md("", "@include lib/tone.md", "In {{skillc:region}}."),
  "agent/skills/a/SKILL.md": skill("Up to {{skillc:limit}}", md("- A", "  @include ../../lib/two.md")),
  "agent/skills/a/references/r.md": md("@if !beta", "@include ../../../lib/deep/outer.md", "@endif"),
};

test("CRLF and a byte-order mark change nothing, and only Markdown with a directive is touched", async () => {
  const kept = { "agent/skills/a/run.sh": "echo {{skillc:limit}}\r\n", "agent/skills/a/n.md": "\ufeffskillc: x\r\n" };
  const saved = Object.entries(EVERYWHERE).map(([name, text]) => [name, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  const [clean, windows] = await Promise.all(
    [EVERYWHERE, Object.fromEntries(saved)].map((files) =>
      compile({ cwd: project({}, { ...files, ...kept, ...config({ variables: VARIABLES }) }) }),
    ),
  );
  expect(windows.manifest).toEqual(clean.manifest);
  expect(clean.manifest).toMatchObject({
    instructions: [{ lines: ["Be kind.", "In eu."] }],
    skills: [{ description: "Up to 50" }],
  });
  expect(textsOf(clean)).toEqual({
    "a/SKILL.md": md("- A", "  One.", "", "  Two."),
    "a/references/r.md": md("Be kind.", "Up to 50."),
    "a/run.sh": kept["agent/skills/a/run.sh"],
    "a/n.md": kept["agent/skills/a/n.md"],
  });
});

test("a value is text, in a body and in a description", () => {
  const pieces = [
    "{{skillc:v}}",
    "<!-- skillc:include ../lib/tone.md -->",
    "\n",
    "$&",
    "---",
    '"',
    ": ",
    "#",
    "\\",
    "a",
  ];
  return fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), async (parts) => {
      const v = `x${parts.join("")}y`;
      const files = { "a.md": skill('"{{skillc:v}}"', "{{skillc:v}}\n") };
      const result = await compile({ cwd: project(files, { ...LIB, ...config({ variables: { v } }) }) });
      expect([textsOf(result)["a/SKILL.md"], result.manifest.skills[0].description]).toEqual([`${v}\n`, v]);
    }),
    { seed: 27, numRuns: 60 },
  );
});

test("moving lines into an included file changes nothing", () => {
  const line = fc.constantFrom("Text.", "# Title", "{{skillc:limit}}", "{{other}}", "**Bold**");
  const some = fc.array(fc.array(line, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 });
  const textOf = (paragraphs) => paragraphs.map((lines) => lines.join("\n")).join("\n\n");
  return fc.assert(
    fc.asyncProperty(some.map(textOf), some.map(textOf), fc.constantFrom("\n", "\n\n"), async (own, moved, gap) => {
      const whole = await compileBody(md([own, moved, own].join(gap)));
      const split = await compileBody(md([own, "@include ../lib/x.md", own].join(gap)), {
        "agent/lib/x.md": `\n${moved}\n\n`,
      });
      expect(split.manifest.skills).toEqual(whole.manifest.skills);
    }),
    { seed: 27, numRuns: 40 },
  );
});

test.each([
  [md("A", "{{skillc:limti}}"), /^unknown-variable agent\/skills\/a.md:6 .*Did you mean limit\?/],
  [md("@if beta", "{{skillc:Region}}", "@endif"), /^unknown-variable .*:6 .*Did you mean region\?/],
  [md("@if beta", "@if bta", "@endif", "@endif"), /^unknown-variable .*:6 .*Did you mean beta\?/],
  [md("{{skillc:toString}}"), /^unknown-variable .*:5 /],
  [md("{{skillc:limit}"), /^invalid-directive .*:5 This variable is not closed/],
  [md("@inclde ../lib/tone.md"), /^invalid-directive .*:5 .*Did you mean skillc:include\?/],
  [md("@if beta", "@end if"), /^invalid-directive .*:6 .*Did you mean skillc:endif\?/],
  [md("A", "@if beta", "B"), /^invalid-directive .*:6 This skillc:if is never closed/],
  [md("@if beta", "@else", "@else", "@endif"), /^invalid-directive .*:7 /],
  [md("@endinclude"), /^invalid-directive .*:5 /],
  [md("@if region == eu", "@endif"), /^invalid-directive .*:5 .*JSON value/],
  [md("@if region == “eu”", "@endif"), /^invalid-directive .*:5 .*JSON value/],
  [md('@if limit == "50"', "@endif"), /^invalid-directive .*:5 limit is 50, which never equals "50"/],
  [md("<!--", "skillc:include ../lib/tone.md", "-->"), /^invalid-directive .*:5 .*line of its own/],
  [`<!-- skillc:include ${"-".repeat(60_000)}x -->`, /^invalid-directive .*:5 .*limit of 1000/],
  [md('@if region == "EU"', "@endif"), /^invalid-directive .*:5 region is "eu", which never equals "EU"/],
  [md("Text @if beta"), /^invalid-directive .*:5 .*line of its own/],
  [md("@include ../lib/tones.md"), /^invalid-include .*:5 .*Did you mean ..\/lib\/tone.md\?/],
  [md("@if beta", "@include lib/tone.md", "@endif"), /^invalid-include .*:6 .*Did you mean ..\/lib\/tone.md\?/],
  [md("@include a.md"), /^invalid-include .*:5 These files include each other: a.md > a.md/],
])("a mistake is one error at its line (%#)", async (body, problem) => {
  expect(problemsOf(await compileBody(body, LIB))).toEqual([expect.stringMatching(problem)]);
});

test("a variable in another key of the frontmatter is an error, and parseSkill acts on nothing", async () => {
  const text = skill("d", md("@include x.md", "{{skillc:limit}}"));
  expect(parseSkill(text).markdown).toBe(md("@include x.md", "{{skillc:limit}}"));
  const cwd = project(
    { "a.md": skill("d", "b", "when_to_use: Over {{skillc:limit}}\n") },
    config({ variables: VARIABLES }),
  );
  expect(brief(await compile({ cwd }))).toEqual(["error invalid-directive a.md:3"]);
});

const chain = (depth, copies, leaf) =>
  Object.fromEntries(
    Array.from({ length: depth + 1 }, (_, n) => [
      `agent/lib/${n}.md`,
      n < depth ? md(`@include ${n + 1}.md`).repeat(copies) : leaf,
    ]),
  );

test.each([
  [chain(40, 2, "x"), "limit of 16"],
  [chain(14, 2, ""), "limit of 1,000 includes"],
  [chain(8, 2, "x\n".repeat(20_000)), "limit of 100,000 included lines"],
  [chain(8, 2, "Text. ".repeat(20_000)), "limit of 4 MiB"],
  [chain(2, 1, md("@include 1.md")), "1.md > 2.md > 1.md"],
])("includes that never end or that double are refused at a limit (%#)", async (files, limit) => {
  expect(problemsOf(await compileBody(md("@include ../lib/0.md"), files))).toEqual([expect.stringContaining(limit)]);
});

test("a long value that is used too often is refused", async () => {
  const result = await compileBody("{{skillc:v}}".repeat(20_000), {}, { v: "x".repeat(100_000) });
  expect(problemsOf(result)).toEqual([expect.stringContaining("limit of 4 MiB")]);
});

test("a finding in included text points at the included file, once", async () => {
  const token = `ghp_${"aB3dE5gH7jK9".repeat(3)}`;
  const body = md("@include ../lib/x.md", "", "In /Users/mkowalski/code.");
  const cwd = project(
    { "a.md": skill("Brew tea", body), "b.md": skill("Ship a parcel", md("- @include ../lib/x.md")) },
    {
      "agent/instructions.md": md("", "@include lib/x.md"),
      "agent/lib/x.md": md("@if !on", "Gone.", "@endif", "A\u200bB", token, "{{skillc:no}}"),
      ...config({ variables: { on: true }, profiles: { us: {} } }),
    },
  );
  expect(brief(await skillcJson(cwd, "lint"))).toEqual([
    "warning hidden-unicode agent/lib/x.md:4",
    "error credential agent/lib/x.md:5",
    "error unknown-variable agent/lib/x.md:6",
    "warning home-path a.md:7",
  ]);
});

test("a misspelt variable in a resolver fails the build", async () => {
  const module = dynamicModule('() => ({ description: "d", markdown: v.regoin })', 'import v from "skillc/variables";');
  const cwd = project({ "a.ts": module }, config({ variables: VARIABLES }));
  expect(problemsOf(await compile({ cwd }))).toEqual([
    expect.stringMatching(/^unknown-variable .*a.ts:3 .*mean region/),
  ]);
});

test("modules read variables, may be left out, and fail at a misspelt name", async () => {
  const IMPORT = 'import variables from "skillc/variables";';
  const cwd = project(
    {
      "a.ts": skillModule("markdown: JSON.stringify(variables),", IMPORT),
      "gone.ts": "export default null;",
      "live.ts": dynamicModule('() => ({ description: "d", markdown: variables.region })', IMPORT),
    },
    {
      "agent/instructions/gone.ts": "export default null;",
      ...config({ variables: { region: "eu" }, profiles: { us: { variables: { region: "us" } } } }),
    },
  );
  const [eu, us] = [await compile({ cwd }), await compile({ cwd, profile: "us" })];
  expect([eu, us].map(textsOf)).toEqual([{ "a/SKILL.md": '{"region":"eu"}' }, { "a/SKILL.md": '{"region":"us"}' }]);
  expect(eu.manifest.dynamic[0].fingerprint).not.toBe(us.manifest.dynamic[0].fingerprint);
  write(cwd, {
    "agent/skills/a.ts": read(cwd, "agent/skills/a.ts").replace("JSON.stringify(variables)", "variables.regoin"),
  });
  expect(problemsOf(await compile({ cwd }))).toEqual([
    expect.stringMatching(/^unknown-variable .*a.ts:6 .*mean region/),
  ]);
});
