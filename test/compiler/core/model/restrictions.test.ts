import { expect, test } from "vitest";
import { compile, compileAgent } from "../../../../compiler/index.js";
import { parseSkill } from "../../../../compiler/stages/parse/stored-skill.js";
import { skillcJson } from "../../../cli.js";
import { brief, config, dynamicModule, project, skill, skillModule } from "../../../support.js";

const withKeys = (yaml) => skill("d", "b", `${yaml}\n`);

test.each([
  ["unlocks-tools: [“issue_refund”]", "error tool-pattern a.md:3"],
  ["unlocks-tools: [stripe_*]", "error tool-pattern a.md:3"],
  ["unlocks-tools: a;b", "error tool-pattern a.md:3"],
  ["unlock-tools: [a]", "error misspelt-restriction a.md:3"],
  ["unlocksTools: [a]", "error misspelt-restriction a.md:3"],
  ["unlocks-tools: [a]\nunlock-tools: [b]", "error misspelt-restriction a.md:4"],
  ["disable_model_invocation: true", "error misspelt-restriction a.md:3"],
  ["disalowed-tools: Bash", "error misspelt-restriction a.md:3"],
  ["metadata:\n  disable-model-invocation: true", "error misspelt-restriction a.md:4"],
  ["disable_model_invocation: false", "warning misspelt-key a.md:3"],
])("%j is %s, also in a source", async (yaml, expected) => {
  expect(brief(await compile({ cwd: project({ "a.md": withKeys(yaml) }) }))).toEqual([expected]);
  const cwd = project({}, { "team/a.md": withKeys(yaml), ...config({ sources: { team: { path: "team" } } }) });
  expect((await compile({ cwd })).ok).toBe(expected.startsWith("warning"));
});

test.each([
  skillModule('unlocksTools: ["stripe_*"],'),
  skillModule('extra: { "unlocks-tools": ["a"] },'),
  skillModule('extra: { "disable-model-invocation": true },'),
  skillModule('metadata: { "unlocks-tools": ["a"] },'),
  dynamicModule('() => null, { unlocksTools: ["stripe_*"] }'),
  dynamicModule('() => null, { unlockTools: ["a"] }'),
  dynamicModule('() => null, { replaces: ["refund"] }'),
  dynamicModule("() => null, { replaces: () => [] }"),
])("a restriction that cannot take effect fails a module: %s", async (module) => {
  const { diagnostics } = await compile({ cwd: project({ "a.ts": module, "refunds.md": skill() }) });
  expect(diagnostics).toEqual([expect.objectContaining({ severity: "error", file: "agent/skills/a.ts" })]);
});

test("a lock survives an export as a plugin, and its use as a source", async () => {
  const first = project({ "a.md": withKeys("unlocks-tools: [pay, refund]") });
  await skillcJson(first, "export", "plugin", "--as", "plugin");
  const agent = await compileAgent({ cwd: project({}, config({ sources: { p: { path: `${first}/plugin` } } })) });
  const session = await agent.session();
  expect(session.activeTools(["pay", "refund", "look"])).toEqual(["look"]);
  await session.loadSkill("a");
  expect(session.activeTools(["pay", "refund"])).toEqual(["pay", "refund"]);
});

test.each(["unlocks-tools: [pay, look]", 'metadata: { unlocks-tools: \'["pay", "look"]\' }'])(
  "a stored skill with %s claims only the tools that the host permits",
  async (yaml) => {
    const agent = await compileAgent({ cwd: project({ "a.md": withKeys("unlocks-tools: pay") }) });
    const session = await agent.session({ skills: { stored: parseSkill(withKeys(yaml)) } });
    expect(session.activeTools(["pay", "look"])).toEqual(["look"]);
    await session.loadSkill("stored");
    expect(session.activeTools(["pay", "look"])).toEqual(["look"]);
    expect(parseSkill(withKeys(yaml), { unlocksTools: ["look", "other"] }).unlocksTools).toEqual(["look"]);
  },
);

test("a pattern in exclude that matches nothing is a warning, and stops an export", async () => {
  const cwd = project({ "drafts/a/SKILL.md": skill() }, config({ exclude: ["draft/**"] }));
  expect(brief(await compile({ cwd }))).toEqual(["warning unused-exclude skillc.config.json:3"]);
  const result = await skillcJson(cwd, "export", "public");
  expect([result.status, brief(result)]).toEqual([1, ["error unused-exclude skillc.config.json:3"]]);
});
