import fs from "node:fs";
import { expect, test, vi } from "vitest";
import { build, compileAgent } from "../../compiler/index.js";
import { loadAgent, writeWorkspace } from "../../runtime/adapters/node.js";
import { createAgent } from "../../runtime/index.js";
import { dynamicModule, emptyFolder, project, skill, snapshot, write } from "../support.js";

const NEVER = () => new Promise(() => {});
const row = (more) => ({ description: "Brew tea", markdown: "Body", ...more });
const namesOf = (session) => session.skills.map(({ name }) => name);

const agent = await compileAgent({
  cwd: project({
    "refunds.md": skill("The default"),
    "tenant.ts": dynamicModule('(ctx) => ctx.context.rows(ctx), { replaces: ["refunds"] }'),
  }),
});

class Opaque {
  #id = Math.random();
  id = () => this.#id;
}

test.each([
  ["the same value", { principalId: "a", attributes: { y: 2, x: 1 } }, 1],
  ["another id", { principalId: "b", attributes: { x: 1, y: 2 } }, 2],
  ["another attribute", { principalId: "a", attributes: { x: 1, y: 3 } }, 2],
  ["a value that cannot be compared", { principalId: "a", attributes: { x: 1, y: new Opaque() } }, 2],
  ["null", null, 2],
  ["undefined", undefined, 2],
])("after a turn whose auth is %s, a memo has been computed %3$i times", async (_, auth, times) => {
  const compute = vi.fn(() => null);
  const context = { rows: (ctx) => ctx.memo("k", compute) };
  const session = await agent.session({ auth: { principalId: "a", attributes: { x: 1, y: 2 } }, context });
  await session.nextTurn({ auth });
  await session.nextTurn();
  expect(compute).toHaveBeenCalledTimes(times);
});

test("an undefined auth signs the caller out, and a missing one does not", async () => {
  const context = { rows: ({ session }) => session.auth.current && { own: row() } };
  const session = await agent.session({ auth: { principalId: "a" }, context });
  await session.nextTurn({});
  expect(namesOf(session)).toEqual(["own", "refunds"]);
  await session.nextTurn({ auth: undefined });
  expect(namesOf(session)).toEqual(["refunds"]);
});

test.each([
  ["throws", () => Promise.reject(new Error("down"))],
  ["returns a list", () => [row()]],
])("a resolver that %s on the first turn hides the skills that it replaces", async (_, rows) => {
  expect(namesOf(await agent.session({ context: { rows }, onError() {} }))).toEqual([]);
});

test("onLoad is asked at a resume, a new caller and writeWorkspace, but not at each read", async () => {
  const onLoad = vi.fn(() => true);
  const options = { skills: { tea: row({ files: { "a.md": "File" }, unlocksTools: ["pay"] }) }, onLoad };
  const first = await createAgent().session(options);
  await first.loadSkill("tea");
  await first.tools().read_skill_file.execute({ name: "tea", path: "a.md" });
  await first.nextTurn();
  expect(onLoad).toHaveBeenCalledTimes(1);

  const session = await createAgent().session({ ...options, state: first.toJSON() });
  await session.nextTurn({ auth: { principalId: "b" } });
  expect([onLoad.mock.calls.length, session.activeTools(["pay"])]).toEqual([3, ["pay"]]);

  onLoad.mockReturnValue(false);
  const folder = emptyFolder();
  await writeWorkspace(session, folder);
  expect(fs.readdirSync(folder)).toEqual([".skillc-workspace"]);
  expect([session.loaded, session.activeTools(["pay"]), await session.loadedInstructions()]).toEqual([[], [], ""]);
  expect(await session.tools().read_skill_file.execute({ name: "tea", path: "a.md" })).not.toContain("File");
  expect(await session.getSkill("tea").body()).toBe("Body");
});

test.each([
  ["returns [null]", { rank: () => [null] }],
  ["returns no list", { rank: () => 7 }],
  ["never settles in rank", { rank: NEVER }],
  ["never settles after the work", { observe: (_, work) => work().then(NEVER) }],
])("an extension that %s is reported, and the search ends", async (_, extension) => {
  const errors = [];
  const options = { skills: { tea: row() }, extensions: [extension], onError: ({ code }) => errors.push(code) };
  const { search_skills: search } = (await createAgent().session(options)).tools({ search: true });
  expect(await search.execute({ query: "tea" }, { abortSignal: AbortSignal.timeout(30) })).toContain("**tea**");
  expect(errors).toEqual(["extension-failed"]);
});

test("a filter, an onLoad, an observer or a lazy body that never settles ends with the signal", async () => {
  const signal = () => AbortSignal.timeout(30);
  const open = (options) => createAgent().session({ skills: { tea: row() }, ...options });
  await expect(open({ filter: NEVER, signal: signal() })).rejects.toMatchObject({ code: "dynamic-failed" });
  const guarded = await open({ onLoad: NEVER });
  await expect(guarded.loadSkill("tea", { signal: signal() })).rejects.toMatchObject({ code: "load-denied" });
  const observed = await open({ extensions: [{ observe: NEVER }], onError() {} });
  await expect(observed.loadSkill("tea", { signal: signal() })).rejects.toMatchObject({ code: "extension-failed" });

  const markdown = vi.fn().mockImplementationOnce(NEVER).mockReturnValue("At last");
  const { load_skill: load } = (await open({ skills: { tea: row({ markdown }) } })).tools();
  await expect(load.execute({ name: "tea" }, { abortSignal: signal() })).rejects.toMatchObject({
    code: "file-unreadable",
  });
  expect(await load.execute({ name: "tea" })).toBe("At last");
});

test("with reload, a session that began before an edit reads the edited file", async () => {
  const cwd = project({ "tea.md": skill("d", "Old") });
  const { out } = await build({ cwd });
  const session = await (await loadAgent(out, { reload: true })).session();
  await build({ cwd: write(cwd, { "agent/skills/tea.md": skill("d", "Newer") }) });
  expect(await session.loadSkill("tea")).toBe("Newer");
});

test("writeWorkspace keeps what was saved in a skill's folder, and removes only its own files", async () => {
  const skills = { tea: row({ files: { "scripts/a.sh": "echo", "a\nmine": "Odd name" } }) };
  const [session, folder] = [await createAgent().session({ skills }), write(emptyFolder(), { "mine/a": "Mine" })];
  await writeWorkspace(session, folder);
  const saved = { "mine/a": "Mine", "tea/notes.txt": "Saved", "tea/scripts/out.csv": "Saved" };
  await writeWorkspace(session, write(folder, saved));
  expect(snapshot(folder)).toMatchObject({ ...saved, "tea/scripts/a.sh": "echo" });
  session.disable("tea");
  await writeWorkspace(session, folder);
  expect(snapshot(folder)).toEqual({ ...saved, ".skillc-workspace": "tea/\n" });
  session.enable("tea");
  await writeWorkspace(session, folder);
  expect(snapshot(folder)).toMatchObject({ ...saved, "tea/scripts/a.sh": "echo" });
});

test("writeWorkspace follows no symlink that replaces one of its folders", async () => {
  const session = await createAgent().session({ skills: { tea: row({ files: { "scripts/a.sh": "echo" } }) } });
  const [folder, outside] = [emptyFolder(), write(emptyFolder(), { "a.sh": "Outside" })];
  await writeWorkspace(session, folder);
  write(write(folder, { "tea/scripts": null }), { "tea/scripts": { link: outside } });
  await writeWorkspace(session, folder);
  expect([snapshot(outside), snapshot(folder)["tea/scripts/a.sh"]]).toEqual([{ "a.sh": "Outside" }, "echo"]);
});
