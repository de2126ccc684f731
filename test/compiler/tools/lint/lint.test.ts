import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, config, dynamicModule, project, skill, skillModule } from "../../../support.js";

const lint = (files, others) => skillcJson(project(files, others), "lint");
const TOKEN = `ghp_${"aB3dE5gH7jK9".repeat(3)}`;
const SIBLINGS = { "tea/forms.md": "", "tea/references/a b.md": "", "other/SKILL.md": skill("Roast coffee") };
const inBody = (text) => lint({ "tea/SKILL.md": skill("Brew tea", `Intro\n\n${text}\n`), ...SIBLINGS });

test.each([
  ["See [it](references/gone.md).", "warning missing-reference"],
  ["![x](assets/a.png)", "warning missing-reference"],
  ["Read FORMS.md first.", "warning missing-reference"],
  ["Read `Forms.md` first.", "warning missing-reference"],
  ["```js\ncode", "warning unclosed-fence"],
  ["````\n```\n```", "warning unclosed-fence"],
  ["a\u200bb", "warning hidden-unicode"],
  ["a\u{e0041}", "warning hidden-unicode"],
  ["a\u202eb", "warning hidden-unicode"],
  ["😀\ufe0f\ufe01", "warning hidden-unicode"],
  [`Use ${TOKEN}`, "error credential"],
  ["Open /Users/mkowalski/code", "warning home-path"],
  ["Open C:\\Users\\mkowalski\\code", "warning home-path"],
])("%j raises %s at its line", async (text, expected) => {
  expect(brief(await inBody(text))).toEqual([`${expected} tea/SKILL.md:7`]);
});

test("near misses are silent", async () => {
  const text = [
    "[a](forms.md#top) [b](references/a%20b.md) [c](https://example.com/x.md) [d](#top) [e](../other/SKILL.md) [f](url)",
    "`[g](gone.md)` and package.json\n\n```\n[h](gone.md)\n```",
    "👨‍👩‍👧 ❤️ 1️⃣ 🏳️‍🌈 🏴󠁧󠁢󠁳󠁣󠁴󠁿 می‌خواهم",
    `AKIAIOSFODNN7EXAMPLE ghp_${"x".repeat(36)} /home/user/x /Users/you/x https://example.com/home/page/x`,
    "The value is undefined.\n\n~~~\n~~~",
  ];
  expect(brief(await inBody(text.join("\n\n")))).toEqual([]);
});

test("a credential is never printed, and is found in scripts, descriptions and dynamic code", async () => {
  const cwd = project({
    "a/SKILL.md": skill(`Key: ${TOKEN}`),
    "a/run.sh": `\nT=${TOKEN}`,
    "b.ts": dynamicModule(`() => "${TOKEN}"`),
  });
  const found = await skillcJson(cwd, "lint");
  expect(brief(found).filter((line) => line.includes("credential"))).toEqual(
    ["a/SKILL.md:2", "a/run.sh:2", "b.ts:3"].map((at) => `error credential ${at}`),
  );
  expect(JSON.stringify(found) + (await skillc(cwd, "lint")).stdout).not.toContain(TOKEN);
});

test.each([
  ['"Pay up to " + LIMIT + " euros"', 1],
  ['"Limit: " + LIMIT + "."', 1],
  ['"Rules: " + {}', 1],
  ['"Avoid undefined behaviour; it returns `undefined`."', 0],
])("generated text %s has %i faults", async (markdown, count) => {
  const found = await lint({ "a.ts": skillModule(`markdown: ${markdown},`, "let LIMIT; if (LIMIT === undefined) {}") });
  expect(found.diagnostics.map(({ code }) => code)).toEqual(Array(count).fill("bad-interpolation"));
});

test("descriptions that are derived, the same or too alike", async () => {
  const long = "Review a pull request for bugs, style problems, missing tests and unclear naming before merging";
  const files = {
    "a.md": skill(long),
    "b.md": skill(long),
    "c.md": skill(`${long} today`),
    "d.md": "# Title",
    "e.md": skill("Title two", "# Title two"),
    "aws.md": skill(`Audit cloud accounts, networks, storage, queues, billing alarms and backup plans on AWS`),
    "azure.md": skill(`Audit cloud accounts, networks, storage, queues, billing alarms and backup plans on Azure`),
  };
  expect(brief(await lint(files))).toEqual([
    "warning similar-description b.md:2",
    "warning similar-description c.md:2",
    "warning derived-description d.md:1",
  ]);
});

test("budgets, the specification and instructions", async () => {
  const files = { "a.md": skill("d", "word ".repeat(50), `compatibility: ${"x".repeat(501)}\n`) };
  const found = await lint(files, {
    "agent/instructions.md": "\n\nBe\u200b brief",
    ...config({ budgets: { alwaysOn: 10, skill: 20 } }),
  });
  expect(brief(found)).toEqual([
    "warning over-budget agent",
    "warning hidden-unicode agent/instructions.md:3",
    "warning over-budget a.md",
    "warning spec-violation a.md:3",
  ]);
});

test("annotations and the terminal get text, not commands", async () => {
  const cwd = project({ "a,b%.md": skill("d", "b", 'name: "x\\n::error::\\e[2J"\n') });
  const { stdout } = await skillc(cwd, "build", "--format", "github");
  expect(stdout.split("\n").filter((line) => line.startsWith("::"))).toMatchInlineSnapshot(`
    [
      "::warning file=agent/skills/a%2Cb%25.md,title=unportable-name::Other clients may refuse the name "a,b%25".%0AUse up to 64 of a-z, 0-9 and single hyphens between them. To keep a name in a non-Latin script, add such a \`name\` to the frontmatter; the skill is published under it.",
      "::warning file=agent/skills/a%2Cb%25.md,line=3,col=1,title=name-mismatch::The path names this skill "a,b%25"; "x<U+000A>::error::<U+001B>[2J" is only an alias.%0AChange \`name\` to match the path, or rename the file or folder.",
    ]
  `);
  expect((await skillc(cwd, "lint")).stdout).not.toContain("\x1b");
  expect((await skillc(cwd, "lint", "--strict")).status).toBe(1);
});

test.each([
  ["Run `references/check.sh`.", "warning missing-reference"],
  ["Run `python {baseDir}/references/check.py --all`.", "warning missing-reference"],
  ["See [it](../../docs/guide.md).", "warning missing-reference"],
  ["See `../../docs/guide.md`.", "warning missing-reference"],
  ["See [it](../gone/SKILL.md).", "warning missing-reference"],
  ["See [it](../x/example.md).", "warning missing-reference"],
  ["Then use the `refunds` skill.", "warning unknown-skill"],
  ["Look up $ARGUMENTS.", "info unfilled-argument"],
])("%j raises %s", async (text, expected) => {
  expect(brief(await inBody(text))).toEqual([`${expected} tea/SKILL.md:7`]);
});

test("paths and names that are not this skill's to have are silent", async () => {
  const text = [
    "Run the project's `scripts/check.sh`, then `../../src/main.ts`. Name it like `../x/example.md`.",
    "For example, `references/finance.md` could hold schemas. Write `references/your-topic.md`.",
    "Read [it]({baseDir}/forms.md), and use the `other` skill, with the `git` command.",
    "If it is installed, use the `refunds` skill. Write a `demo` skill. Print \\$ARGUMENTS and $ARGUMENTS_FILE.",
    `sk-ant-api03-replace-with-a-real-token-from-the-console ghp_abc123def456ghi789jkl012mno345pqr678`,
  ];
  expect(brief(await inBody(text.join("\n\n")))).toEqual([]);
});

test("a skill's name is checked in instructions too, unless a dynamic skill could give it", async () => {
  const instructions = { "agent/instructions.md": "Use the `refund` skill." };
  expect((await lint({ "refunds.md": skill() }, instructions)).diagnostics).toMatchObject([
    { hint: "Did you mean refunds?" },
  ]);
  expect(brief(await lint({ "live.ts": dynamicModule("() => null") }, instructions))).toEqual([]);
});

const ROLL_OUT = "Roll the service out, wait for health checks, tell the team and close the ticket, in";

test.each([
  ["Check invoices for errors", "Check invoices for mistakes", 1],
  ["Create a summary of the meeting", "Write a recap of a meeting", 1],
  ["Check invoices for errors", "Check invoices for totals", 0],
  ["Refund orders that have shipped", "Refund orders that have not shipped", 0],
  [`${ROLL_OUT} staging`, `${ROLL_OUT} production`, 0],
  [
    "Get best practices for developing applications with Spring Boot",
    "Get best practices for developing applications with Spring Boot and Kotlin",
    0,
  ],
])("%j beside %j is %i finding", async (one, other, count) => {
  expect((await lint({ "java.md": skill(one), "kotlin.md": skill(other) })).diagnostics).toHaveLength(count);
});

test("errors come last and are counted by code, and a build folds repeated warnings", async () => {
  const warned = Array.from({ length: 9 }, (_, n) => [`z${n}.md`, skill(`Case ${n}`, "b", "name: other\n")]);
  const cwd = project({
    "a/x/SKILL.md": skill(),
    "b/x/SKILL.md": skill("Twin"),
    "c/SKILL.md": "b",
    ...Object.fromEntries(warned),
  });
  const { stderr } = await skillc(cwd, "build");
  expect(stderr.match(/\[[a-z-]+\]$|^(And|Errors).*/gm)).toEqual([
    ...Array(3).fill("[name-mismatch]"),
    "And 6 more, which `skillc lint` lists: 6 name-mismatch.",
    "[name-clash]",
    "[missing-description]",
    "Errors: 1 name-clash, 1 missing-description.",
  ]);
  expect((await skillc(cwd, "lint")).stdout.match(/\[name-mismatch\]/g)).toHaveLength(9);
});

test("a symlink to a skill of the same name is that skill, and one of another name is a second", async () => {
  const cwd = project({ "drinks/tea/SKILL.md": skill(), tea: { link: "drinks/tea" }, chai: { link: "drinks/tea" } });
  const result = await skillcJson(cwd, "build");
  expect(brief(result)).toEqual(["info linked-twice tea/SKILL.md"]);
  expect(result.skills).toBe(2);
});
