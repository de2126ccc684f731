import { getEventListeners } from "node:events";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { build, compileAgent } from "../../compiler/index.js";
import { loadAgent } from "../../runtime/adapters/node.js";
import { createAgent } from "../../runtime/index.js";
import { dynamicModule, node, project, read, skill, WITH_SKILLC, write } from "../support.js";

const NEVER = () => new Promise(() => {});
const row = (markdown = "Body") => ({ description: "d", markdown });
const namesOf = (session) => session.skills.map(({ name }) => name);

/** Each dynamic module hands its turn to the function of its name in `context`. */
const relay = (name) => dynamicModule(`(ctx) => ctx.context.${name}?.(ctx)`);
const agent = await compileAgent({
  cwd: project(
    {
      "plain.md": skill(),
      "tone.md": skill("Static tone", "Static", "name: voice\n"),
      "tone.ts": relay("tone"),
      "rows.ts": relay("rows"),
    },
    { "agent/instructions/extra.ts": relay("instructions") },
  ),
});

async function open(options) {
  const errors = [];
  return { errors, session: await agent.session({ onError: (error) => errors.push(error), ...options }) };
}

test("context reaches resolvers as it is, stays between turns, and is not serialised", async () => {
  const seen = [];
  const context = { rows: (ctx) => void seen.push(ctx.context), secret: "hunter2" };
  const session = await agent.session({ context });
  await session.nextTurn();
  const next = { ...context };
  await session.nextTurn({ context: next });
  expect(seen.map((each) => [context, next].indexOf(each))).toEqual([0, 0, 1]);
  expect(JSON.stringify(session)).not.toContain("hunter2");
});

test("a caller that is changed after the call does not change the session", async () => {
  const auth = { principalId: "first" };
  const opening = agent.session({ auth, context: { tone: (ctx) => row(ctx.session.auth.current.principalId) } });
  auth.principalId = "second";
  expect(await (await opening).loadSkill("tone")).toBe("first");
});

test.each([[{ markdown: "No description" }], ["text"], [7], [{ ...row(), tgas: [] }], [row(null)]])(
  "with onError the row %j is reported and its neighbours are served; without, the session throws",
  async (bad) => {
    const rows = { good: row(), bad };
    for (const options of [{ skills: rows }, { context: { rows: () => rows } }]) {
      const { session, errors } = await open(options);
      expect(namesOf(session)).toEqual(["good", "plain", "tone"]);
      expect(errors).toMatchObject([{ code: "invalid-definition", message: expect.stringContaining('"bad"') }]);
      await expect(agent.session(options)).rejects.toMatchObject({ code: "invalid-definition" });
    }
  },
);

test.each([
  ["an invalid inline skill", { skills: { tone: {} } }],
  ["an invalid inline skill over a resolved one", { skills: { tone: {} }, context: { tone: () => row() } }],
  ["an invalid row of a map", { context: { rows: () => ({ tone: {} }) } }],
  ["an invalid result", { context: { tone: () => ({ name: "tone", description: null, markdown: null }) } }],
  ["a resolver that throws", { context: { tone: () => Promise.reject(new Error("down")) } }],
  ["a name from two resolvers", { context: { tone: () => row(), rows: () => ({ tone: row() }) } }],
])("%s does not reveal the skill under it", async (_, options) => {
  const { session, errors } = await open(options);
  expect(errors).toHaveLength(1);
  expect(namesOf(session)).toEqual(["plain"]);
  await expect(session.loadSkill("voice")).rejects.toMatchObject({ code: "unknown-skill" });
});

test("a map that fails keeps hiding what it replaced, until it answers again", async () => {
  const { session } = await open({ context: { rows: () => ({ plain: row("Mine") }) } });
  await session.nextTurn({ context: { rows: () => Promise.reject(new Error("down")) } });
  expect(namesOf(session)).toEqual(["tone"]);
  await session.nextTurn({ context: {} });
  expect(await session.loadSkill("plain")).toBe("Boil water.\n");
});

test("a good skill is served over a failed resolver of its name", async () => {
  const context = { tone: () => Promise.reject(new Error("down")), rows: () => ({ tone: row("From the map") }) };
  expect(await (await open({ context })).session.loadSkill("tone")).toBe("From the map");
});

test.each([
  ["throw", () => Promise.reject(new Error("down")), "dynamic-failed"],
  ["are invalid", () => ({ markdown: () => "lazy" }), "invalid-definition"],
  ["hang", NEVER, "dynamic-failed"],
])("instructions that %s fail the session, onError or not", async (_, instructions, code) => {
  await expect(open({ context: { instructions }, signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ code });
});

test("a resolver that has not settled at the signal has failed, and the others are served", async () => {
  const controller = new AbortController();
  let signal = null;
  const tone = (ctx) => {
    signal = ctx.signal;
    setTimeout(() => controller.abort(new Error("too slow")));
    return NEVER();
  };
  const { session, errors } = await open({ context: { tone, rows: () => row() }, signal: controller.signal });
  expect(signal).toBe(controller.signal);
  expect(errors).toMatchObject([{ code: "dynamic-failed", cause: { message: "too slow" } }]);
  expect(namesOf(session)).toEqual(["plain", "rows"]);
  expect(getEventListeners(signal, "abort")).toEqual([]);

  await session.nextTurn({ context: { tone: (ctx) => row(String(ctx.signal.aborted)) } });
  expect(await session.loadSkill("tone")).toBe("false");
});

test("a memo that hung is computed again, and a settled one is kept", async () => {
  const quick = vi.fn(async () => "quick");
  const slow = vi.fn(async () => "slow").mockImplementationOnce(NEVER);
  const tone = async ({ memo }) => row(`${await memo("a", quick)} ${await memo("b", slow)}`);
  const { session } = await open({ context: { tone }, signal: AbortSignal.timeout(20) });
  await session.nextTurn();
  expect(await session.loadSkill("tone")).toBe("quick slow");
  expect(quick).toHaveBeenCalledOnce();
});

test("a turn's signal also ends its wait for an earlier turn, and later turns still come last", async () => {
  const session = await agent.session();
  const first = {};
  first.promise = new Promise((resolve) => Object.assign(first, { resolve }));
  const slow = session.nextTurn({ context: { tone: () => first.promise } });
  await expect(session.nextTurn({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({ code: "dynamic-failed" });
  const last = session.nextTurn({ context: { tone: () => row("last") } });
  setTimeout(first.resolve, 10, row("first"));
  await Promise.all([slow, last]);
  expect(await session.loadSkill("tone")).toBe("last");
});

test("a script that waits only for AbortSignal.timeout gets its error", async () => {
  const main = `import { agent } from "./.skillc/index.js";
await agent.session({ signal: AbortSignal.timeout(50) }).catch(({ code }) => console.log(code));`;
  const cwd = project({ "a.ts": dynamicModule("() => new Promise(() => {})") }, { ...WITH_SKILLC, "main.js": main });
  await build({ cwd });
  expect(node(cwd, ["main.js"])).toMatchObject({ status: 0, stdout: "dynamic-failed\n" });
});

test("lazy bodies and files are called on first use, once", async () => {
  const [markdown, text, bytes] = ["A\r\nB", "é", new Uint8Array([0, 1])].map((value) => vi.fn(async () => value));
  const files = { "a.md": text, "b.bin": { content: bytes, executable: true } };
  const session = await createAgent().session({ skills: { lazy: { description: "Tone", markdown, files } } });
  session.systemPrompt();
  await session.search("tone");
  const handle = session.getSkill("lazy");
  expect(markdown).not.toHaveBeenCalled();

  expect(await Promise.all([session.loadSkill("lazy"), session.loadSkill("lazy")])).toEqual(["A\nB", "A\nB"]);
  expect(markdown).toHaveBeenCalledOnce();
  expect(text).not.toHaveBeenCalled();
  expect(await session.tools().read_skill_file.execute({ name: "lazy", path: "a.md" })).toBe("é");
  expect(await handle.file("b.bin").bytes()).toEqual(new Uint8Array([0, 1]));
});

test.each([
  ["rejects", () => Promise.reject(new Error("down")), "file-unreadable"],
  ["throws", () => JSON.parse("{"), "file-unreadable"],
  ["gives no text", () => null, "invalid-definition"],
])("a lazy body that %s fails that load alone", async (_, fault, code) => {
  const { session, errors } = await open({ skills: { lazy: row(vi.fn(() => "Body").mockImplementationOnce(fault)) } });
  await expect(session.loadSkill("lazy")).rejects.toMatchObject({ code });
  expect(errors).toMatchObject([{ code }]);
  expect(session.loaded).toEqual([]);
  expect(await session.loadSkill("lazy")).toBe("Body");
});

test("with onError, allInstructions leaves out a body that fails", async () => {
  const { session, errors } = await open({ skills: { tone: row(() => Promise.reject(new Error("down"))) } });
  expect(await session.allInstructions()).toBe("## Skill: plain\n\nBoil water.");
  expect(errors).toHaveLength(1);
});

test("the model is not told why a file is broken; the host is", async () => {
  const { out } = await build({ cwd: project({ "tea/SKILL.md": skill(), "tea/a.md": "A" }) });
  const built = await loadAgent(write(out, { "skills/tea/SKILL.md": "Edited", "skills/tea/a.md": "Edited" }));
  const message = 'The skill "tea" cannot be read at the moment.';
  const detail = { code: "file-changed", message: expect.stringContaining("skillc build") };
  for (const [tool, input] of Object.entries({ load_skill: {}, read_skill_file: { path: "a.md" } })) {
    const call = async (options) => (await built.session(options)).tools()[tool].execute({ name: "tea", ...input });
    await expect(call()).rejects.toMatchObject({ code: "file-changed", message, cause: detail });
    const onError = vi.fn();
    expect(await call({ onError })).toBe(message);
    expect(onError.mock.calls).toMatchObject([[detail]]);
  }
});

test("dynamic.js can be given as a function, which the first session calls", async () => {
  const { out } = await build({
    cwd: project({ "a.ts": dynamicModule('() => ({ description: "d", markdown: "A" })') }),
  });
  const dynamic = vi.fn(() => import(`${out}/dynamic.js`)).mockRejectedValueOnce(new Error("no secret"));
  const lazy = createAgent({ manifest: read(out, "manifest.json"), read, dynamic });
  expect(dynamic).not.toHaveBeenCalled();
  await expect(lazy.session()).rejects.toMatchObject({ code: "dynamic-failed", cause: { message: "no secret" } });
  for (const session of [await lazy.session(), await lazy.session()]) expect(await session.loadSkill("a")).toBe("A");
  expect(dynamic).toHaveBeenCalledTimes(2);
});

test("whatever the rows are, each one is either served or reported", async () => {
  const rows = fc.dictionary(fc.stringMatching(/^x[a-z /]{0,3}$/), fc.oneof(fc.constant(row()), fc.anything()));
  await fc.assert(
    fc.asyncProperty(rows, async (skills) => {
      const errors = [];
      const session = await createAgent().session({ skills: { ...skills }, onError: (error) => errors.push(error) });
      expect(session.skills.length + errors.length).toBe(Object.keys(skills).length);
    }),
    { seed: 12 },
  );
});
