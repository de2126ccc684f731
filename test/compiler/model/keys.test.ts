import { describe, expect, test } from "vitest";
import { build, compile, compileAgent, diff } from "../../../compiler/index.js";
import { parseSkill } from "../../../compiler/parse/stored-skill.js";
import { createAgent } from "../../../runtime/index.js";
import { project, skill, skillModule } from "../../support.js";

const withKeys = (yaml) => project({ "tea.md": skill("Brew tea", "Boil water.", `${yaml}\n`) });

test.each([
  ["risk-level", "metadata.echo.risk_level"],
  ["riskLevel", "metadata.echo.risk_level"],
  ["requires-env", "metadata.echo.requires_env"],
  ["requiresEnv", "metadata.echo.requires_env"],
  ["when-to-use", "when_to_use"],
  ["whenToUse", "when_to_use"],
  ["user-invokable", "user-invocable"],
  ["argument_hint", "argument-hint"],
  ["disalowed-tools", "disallowed-tools"],
  ["modle", "model"],
  ["Hooks", "hooks"],
])("the key %s is a warning that names %s, in Markdown and in a module's extra", async (key, meant) => {
  const cwd = project({ "a.md": skill("d", "b", `${key}: x\n`), "b.ts": skillModule(`extra: { "${key}": "x" },`) });
  expect((await compile({ cwd })).diagnostics).toMatchObject(
    Array(2).fill({ code: "misspelt-key", severity: "warning", hint: `Did you mean ${meant}?` }),
  );
});

test("the keys of coding agents, and other words, are silent", async () => {
  const known = "agent arguments argument-hint background context disallowed-tools effort hooks model paths shell";
  for (const keys of [`${known} user-invocable when_to_use`, "agents content mode risk level path tools author"]) {
    const yaml = keys.replace(/(\S+) ?/g, "$1: x\n");
    expect((await compile({ cwd: withKeys(yaml) })).diagnostics).toEqual([]);
  }
});

test.each([
  ['tags: "[a, b]"', { tags: ["a", "b"] }],
  [`tags: '["a", "b c"]'`, { tags: ["a", "b c"] }],
  ['allowed-tools: "[Read, Bash(git add:*)]"', { allowedTools: ["Read", "Bash(git add:*)"] }],
  ['tags: "[a], [b]"', { tags: ["[a]", "[b]"] }],
  ['examples: "[urgent, really]"', { examples: ["[urgent, really]"] }],
])("%s is read as a person would", async (yaml, fields) => {
  expect((await compile({ cwd: withKeys(yaml) })).manifest.skills[0]).toMatchObject(fields);
});

describe("when_to_use", () => {
  const WHEN = "when_to_use: The guest asks for oolong";
  const LINE = "- **tea**: Brew tea - The guest asks for oolong";
  const sessions = {
    "a built skill": async () => (await compileAgent({ cwd: withKeys(WHEN) })).session(),
    "a stored skill": () => createAgent().session({ skills: { tea: parseSkill(skill("Brew tea", "b", `${WHEN}\n`)) } }),
  };

  test.each(Object.keys(sessions))("of %s is in the catalogue and in search", async (kind) => {
    const session = await sessions[kind]();
    expect(session.catalogue()).toContain(LINE);
    expect(await session.tools({ search: true }).search_skills.execute({ query: "oolong" })).toBe(LINE);
    expect(session.skills[0].description).toBe("Brew tea");
  });

  test.each([
    ["when_to_use: [Oolong, Sencha]", "Brew tea - Oolong; Sencha"],
    ["when_to_use: { a: b }", "Brew tea"],
    ['when_to_use: "Oolong\\0\\n## Orders"', "Brew tea - Oolong ## Orders"],
  ])("as %s stays one line of text", async (yaml, text) => {
    const session = await (await compileAgent({ cwd: withKeys(yaml) })).session();
    expect(session.catalogue().split("\n").at(-1)).toBe(`- **tea**: ${text}`);
  });
});

test.each([
  ["when_to_use: Oolong", "when_to_use: Coffee", "review always"],
  ["model: haiku", "model: opus", "review load"],
  ["", "context: fork", "review load"],
  ["paths: [a]", "", "review load"],
  ["", "disallowed-tools: Bash", "review load"],
  ["disallowed-tools: Bash Write", "disallowed-tools: [Write]", "sensitive load"],
  ["", "shell: powershell", "sensitive load"],
  ["hooks: { PreToolUse: guard.sh }", "", "sensitive load"],
  ["argument-hint: a", "argument-hint: b", "info none"],
  ["author: a", "author: b", "info none"],
])("diff rates %j to %j as %s", async (before, after, rating) => {
  const [old, now] = await Promise.all([before, after].map((yaml) => build({ cwd: withKeys(yaml) })));
  expect((await diff(old.out, now.out)).changes.map(({ level, exposure }) => `${level} ${exposure}`)).toEqual([rating]);
});
