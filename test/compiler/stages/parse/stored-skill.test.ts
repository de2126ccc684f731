import fc from "fast-check";
import { expect, test } from "vitest";
import { compileAgent } from "../../../../compiler/index.js";
import { parseSkill } from "../../../../compiler/stages/parse/stored-skill.js";
import { createAgent } from "../../../../runtime/index.js";
import { project, skill } from "../../../support.js";

const RICH = skill(
  "Rules: cards",
  "# Body\n\n---\n",
  `name: other
version: 2.10
tags: a, b
allowed-tools: Read Bash(git add:*)
disable-model-invocation: yes
argument-hint: [month]
"odd\\n---\\nkey": 1
metadata:
  echo: { risk_level: exec, requires_env: [KEY], tags: [c] }
`,
);

const sessionOf = (text) => createAgent().session({ skills: { tea: JSON.parse(JSON.stringify(parseSkill(text))) } });

test("a stored skill is what the compiler makes of the same text", async () => {
  const built = await (await compileAgent({ cwd: project({ "tea/SKILL.md": RICH }) })).session();
  const stored = await sessionOf(RICH);
  // The two write their frontmatter in different layouts.
  expect(stored.skills).toEqual([{ ...built.skills[0], sha256: expect.any(String) }]);
  expect(stored.skills[0]).toMatchObject({ riskLevel: "exec", extra: { "argument-hint": "[month]" } });
  expect(await stored.loadSkill("tea")).toBe(await built.loadSkill("tea"));
});

test("a byte-order mark and CRLF make no difference", () => {
  expect(parseSkill(`\ufeff${RICH.replaceAll("\n", "\r\n")}`)).toEqual(parseSkill(RICH));
});

test.each([
  [skill("d", "b", "tags: [a\n"), /^SKILL\.md:3: The frontmatter is not valid YAML/],
  ["---\nname: a\n---\nBody", /^SKILL\.md:1: This skill has no description/],
  [skill("d", "b", "deferred: maybe\n"), /^SKILL\.md:3: "deferred" must be true or false/],
  ["---js\n{ description: process.exit(9) }\n---\n", /never evaluated/],
  [skill("é".repeat(40_000)), /frontmatter is over the limit/],
  [skill("d", "é".repeat(3 << 20)), /text is over the limit/],
  [null, /takes the text/],
])("bad text %# is refused with its cause", (text, message) => {
  expect(() => parseSkill(text)).toThrow(
    expect.objectContaining({ code: "invalid-definition", message: expect.stringMatching(message) }),
  );
});

test("any text is refused, or gives a skill that a session serves", async () => {
  const key = fc.constantFrom("name", "tags", "deferred", "metadata", "license", "x", "__proto__", "markdown", "files");
  const line = fc.tuple(key, fc.oneof(fc.json({ maxDepth: 2 }), fc.string())).map((pair) => `${pair.join(": ")}\n`);
  let served = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 3 }), async (lines) => {
      const text = skill("d", "Body", lines.join(""));
      try {
        parseSkill(text);
      } catch (error) {
        expect(error.code).toBe("invalid-definition");
        return;
      }
      expect(await (await sessionOf(text)).loadSkill("tea")).toBe("Body");
      served++;
    }),
    { seed: 12, numRuns: 300 },
  );
  expect(served).toBeGreaterThan(100);
});
