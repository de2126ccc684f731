import { expect, test } from "vitest";
import { build, compileAgent } from "../../compiler/index.js";
import { brief, dynamicModule, project, skill, skillModule } from "../support.js";

const TOOLS = ["look_up", "refund", "delete"];
const SKILLS = {
  "refunds.md": skill("d", "b", "unlocks-tools: refund\n"),
  "admin.ts": skillModule('unlocksTools: ["refund", "delete"]'),
};
const built = compileAgent({ cwd: project(SKILLS) });

test("a claimed tool is active only while a skill that claims it is loaded and in view", async () => {
  const agent = await built;
  const session = await agent.session();
  expect(session.activeTools(TOOLS)).toEqual(["look_up"]);
  await session.tools().load_skill.execute({ name: "refunds" });
  expect(session.activeTools(TOOLS)).toEqual(["look_up", "refund"]);
  expect((await agent.session({ state: session.toJSON() })).activeTools(TOOLS)).toEqual(["look_up", "refund"]);
  expect((await agent.session({ state: session.toJSON(), filter: () => false })).activeTools(TOOLS)).toEqual([
    "look_up",
  ]);
  session.disable("refunds");
  expect(session.activeTools(TOOLS)).toEqual(["look_up"]);
});

test("replacing a skill does not free its tools, and a broken skill keeps its own locked", async () => {
  const skills = { admin: { description: "d", markdown: "m" }, broken: { markdown: "m", unlocksTools: ["look_up"] } };
  const session = await (await built).session({ skills, onError() {} });
  await session.loadSkill("admin");
  expect(session.activeTools(TOOLS)).toEqual([]);
});

test("the tools that a dynamic module declares are locked for every caller, until its skill is loaded", async () => {
  const resolver =
    '({ channel }) => channel.on && { description: "d", markdown: "m", unlocksTools: ["delete"] } || null';
  const agent = await compileAgent({
    cwd: project({ "live.ts": dynamicModule(`${resolver}, { unlocksTools: ["delete"] }`) }),
  });
  expect((await agent.session()).activeTools(["delete"])).toEqual([]);
  const session = await agent.session({ channel: { on: true } });
  await session.loadSkill("live");
  expect(session.activeTools(["delete"])).toEqual(["delete"]);
  await session.nextTurn({ channel: {} });
  expect(session.activeTools(["delete"])).toEqual([]);
});

test("a dynamic skill cannot unlock a tool that its module does not declare", async () => {
  const resolver = '() => ({ description: "d", markdown: "m", unlocksTools: ["refund", "look_up"] })';
  const agent = await compileAgent({ cwd: project({ ...SKILLS, "live.ts": dynamicModule(resolver) }) });
  const errors = [];
  const session = await agent.session({ onError: (error) => errors.push(error.code) });
  expect([errors, session.skills.map(({ name }) => name)]).toEqual([["invalid-definition"], ["admin", "refunds"]]);
  expect(session.activeTools(TOOLS)).toEqual([]);
});

test.each([
  ["unlocks-tools: { a: b }", "error invalid-field a.md:3"],
  ["unlock-tools: a", "error misspelt-restriction a.md:3"],
])("%s is not passed over", async (line, expected) => {
  expect(brief(await build({ cwd: project({ "a.md": skill("d", "b", `${line}\n`) }) }))).toEqual([expected]);
});
