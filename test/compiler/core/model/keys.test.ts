import { describe, expect, test } from "vitest";
import { build, compile, compileAgent, diff } from "../../../../compiler/index.js";
import { parseSkill } from "../../../../compiler/stages/parse/stored-skill.js";
import { createAgent } from "../../../../runtime/index.js";
import { brief, config, project, skill, skillModule } from "../../../support.js";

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

test("a misplaced guard is a warning in a source too, where other misspellings are notes", async () => {
  const keys = "risk-level: exec\nrequires-env: a\nlicence: MIT\nmetadata:\n  requires_env: A\n  risk_level: low\n";
  const cwd = project(
    {},
    { "team/.git": "", "team/a.md": skill("d", "b", keys), ...config({ sources: { team: { path: "team" } } }) },
  );
  expect(brief(await compile({ cwd }))).toEqual(
    ["warning", "warning", "info", undefined, "warning"].flatMap((level, index) =>
      level ? `${level} misspelt-key team/a.md:${index + 3}` : [],
    ),
  );
});

test.each([
  ['policy:\n  allow_implicit_invocation: "false"', true],
  ["policy: { allow_implicit_invocation: no }", true],
  ["interface:\n  title: Rules: cards\npolicy:\r\n  allow_implicit_invocation: false\r\n", true],
  ["policy:\n  allow_implicit_invocation: true\n  # allow_implicit_invocation: false", false],
])("with Codex's settings %j, manual-only is %s, in a package and inline", async (settings, isManual) => {
  const agent = await compileAgent({ cwd: project({ "tea/SKILL.md": skill(), "tea/agents/openai.yaml": settings }) });
  const inline = { description: "d", markdown: "b", files: { "agents/openai.yaml": settings } };
  const { skills } = await agent.session({ skills: { inline } });
  expect(skills.map((each) => each.disableModelInvocation === true)).toEqual([isManual, isManual]);
});

test("a name in another script is silent once it has a portable alias, as its warning advises", async () => {
  const { diagnostics } = await compile({
    cwd: project({ "緑茶.md": skill("d", "b", "name: green-tea\n"), "紅茶.md": skill() }),
  });
  expect(diagnostics).toMatchObject([{ file: "agent/skills/紅茶.md", hint: expect.stringContaining("`name`") }]);
});
