import { createHash } from "node:crypto";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { build } from "../../compiler/index.js";
import { messagesTools } from "../../runtime/adapters/anthropic.js";
import { loadAgent } from "../../runtime/adapters/node.js";
import { scripts, telemetry } from "../../runtime/extensions/index.js";
import { createAgent } from "../../runtime/index.js";
import { dynamicModule, project, read, skill, write } from "../support.js";

const cwd = project(
  {
    "refunds.md": skill("Refund", "Up to 50.", "unlocks-tools: [pay]\n"),
    "tea.md": skill("Brew tea"),
    "rare.md": skill("Rare", "Rare.", "deferred: true\n"),
    "admin.md": skill("Admin", "Admin.", "unlocks-tools: [wipe]\ndisable-model-invocation: true\n"),
    "own.ts": dynamicModule(
      '({ session: { auth } }) => auth.current && { description: "For " + auth.current.principalId, markdown: "Own" }',
    ),
  },
  {
    "agent/instructions/day.ts": dynamicModule('({ channel }) => channel.day && { markdown: "It is " + channel.day }'),
    "agent/subagents/helper/instructions.md": "Help.",
  },
);
const older = await loadAgent((await build({ cwd })).out);
write(cwd, {
  "agent/skills/tea.md": skill("Brew tea", "Steep."),
  "agent/skills/cups/SKILL.md": skill("Cups"),
  "agent/skills/cups/a.md": "a",
});
const newer = await loadAgent((await build({ cwd, out: "newer" })).out);

const ANN = { principalId: "ann" };
const saved = (session) => JSON.parse(JSON.stringify(session));
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const [ENDED, NEW] = ["no longer apply", "are new"].map((words) => `These skills and instructions ${words}:\n`);

async function guarded(options = {}, agent = older) {
  const session = await agent.session(options);
  session.guardTools();
  session.systemPrompt();
  return session;
}

describe("identity", () => {
  test("a build's id follows its content, and not how it is opened", async () => {
    const manifest = JSON.parse(read(cwd, ".skillc/manifest.json"));
    const reformatted = createAgent({ manifest: JSON.stringify(manifest, null, 8), read, dynamic: async () => ({}) });
    const reloading = await loadAgent(path.join(cwd, ".skillc"), { reload: true });
    const all = [reformatted, reloading, older.subagent("helper"), await older.session(), newer];
    const id = await older.buildId();
    expect(id).toMatch(/^[\da-f]{64}$/);
    expect(await Promise.all(all.map(async (each) => (await each.buildId()) === id))).toEqual([
      true,
      true,
      true,
      true,
      false,
    ]);
  });

  test("each place that shows a skill has its digest, and spans have the build's too", async () => {
    const [seen, spans] = [[], []];
    const see = ({ name, sha256 }) => name !== "tea" || seen.push(sha256) > 0;
    const tracer = {
      startActiveSpan: (_, { attributes }, work) =>
        work({
          setAttribute: (key, value) => Object.assign(attributes, { [key]: value }),
          end: () => spans.push(attributes),
        }),
    };
    const skills = { lazy: { description: "d", markdown: () => "Later" } };
    const session = await older.session({ skills, filter: see, onLoad: see, extensions: [telemetry(tracer)] });
    for (const name of ["tea", "lazy"]) await session.loadSkill(name);
    [...session.skills, session.getSkill("tea"), await session.openSkill("tea")].forEach(see);
    expect(seen).toEqual(Array(5).fill(sha256(read(cwd, ".skillc/skills/tea/SKILL.md"))));
    expect(spans.map((span) => [span["skillc.build.id"], span["skillc.skill.sha256"]])).toEqual([
      [await older.buildId(), seen[0]],
      [await older.buildId(), sha256(await session.getSkill("lazy").file("SKILL.md").text())],
    ]);
  });

  test("a loaded skill is stale from a change of its text until it is loaded again", async () => {
    const inline = (text) => ({
      skills: { note: { description: "d", markdown: text }, lazy: { description: "d", markdown: () => text } },
    });
    const session = await older.session(inline("one"));
    for (const name of ["tea", "refunds", "note", "lazy"]) await session.loadSkill(name);
    expect((await older.session({ ...inline("one"), state: saved(session) })).stale).toEqual([]);
    const between = await newer.session({ ...inline("two"), state: saved(session) });
    const resumed = await newer.session({ ...inline("two"), state: saved(between) });
    expect(resumed.stale).toEqual(["tea", "note"]);
    await resumed.getSkill("lazy").body();
    await resumed.loadSkill("tea");
    expect(resumed.stale).toEqual(["note", "lazy"]);
  });

  test("a state without digests has nothing stale, and one without a prefix holds no prompt", async () => {
    const state = { version: 1, id: "s", initiator: null, loaded: ["tea"], disabled: [] };
    const session = await newer.session({ state });
    session.systemPrompt();
    expect([session.stale, saved(session)]).toEqual([[], state]);
  });
});

describe("guardTools", () => {
  test("runs a locked tool only while its skill is loaded, and names no hidden skill", async () => {
    const session = await older.session();
    const tool = {
      own: "kept",
      execute(input) {
        return `${this.own} ${input}`;
      },
    };
    const { pay, wipe, free } = session.guardTools({ pay: tool, wipe: tool, free: tool });
    const answers = () => Promise.all([pay, wipe, free].map((each) => each.execute("ran")));
    const LOCKED = "This tool is locked.";
    expect(await answers()).toEqual([`${LOCKED} Call load_skill with the name "refunds" first.`, LOCKED, "kept ran"]);
    await session.loadSkill("refunds");
    expect(await answers()).toEqual(["kept ran", LOCKED, "kept ran"]);
    session.disable("refunds");
    expect(await answers()).toEqual([LOCKED, LOCKED, "kept ran"]);
  });

  test("an adapter marks the answer as an error", async () => {
    const { run } = messagesTools(await older.session(), { pay: { execute: () => "Paid" } });
    expect(await run({ id: "1", name: "pay", input: {} })).toMatchObject({ is_error: true, content: /locked/ });
  });

  test("an adapter that is given an index and no tools offers the session's", async () => {
    const sessions = [await older.session(), await older.session()];
    const expected = messagesTools(sessions[0]).definitions;
    expect(sessions.map(messagesTools).map(({ definitions }) => definitions)).toEqual([expected, expected]);
  });

  test("refuses what it cannot guard, and takes the session's own tools among the others", async () => {
    const session = await older.session();
    for (const tools of [{ pay: {} }, [{ name: "pay" }], { load_skill: { description: "Mine", execute() {} } }])
      expect(() => session.guardTools(tools)).toThrow(expect.objectContaining({ code: "invalid-option" }));
    const tools = session.guardTools({ ...session.tools(), search: { type: "provider" } });
    expect([tools.search, tools.load_skill.jsonSchema().properties.name.enum]).toEqual([
      { type: "provider" },
      undefined,
    ]);
  });
});

describe("notice", () => {
  test("tells each change once", async () => {
    const session = await guarded({ channel: { day: "Monday" } });
    await session.loadSkill("rare");
    expect(session.notice()).toBe("");
    await session.nextTurn({ channel: { day: "Tuesday" } });
    for (const name of ["tea", "admin", "rare"]) session.disable(name);
    const foot = "1 more skill is not listed. Call `search_skills` to find one that fits.";
    expect(session.notice()).toBe(`${ENDED}"tea"\n"${foot}"\n"It is Monday"\n"rare"\n\n${NEW}It is Tuesday`);
    expect(session.notice()).toBe("");
    session.enable("tea");
    expect((await older.session({ channel: { day: "Tuesday" }, state: saved(session) })).notice()).toBe(
      `${NEW}- **tea**: Brew tea`,
    );
  });

  test("tells what a newer build has changed", async () => {
    const session = await guarded();
    await session.loadSkill("tea");
    const resumed = await newer.session({ state: saved(session) });
    const stale = '- **tea**: Its text has changed. Call load_skill with the name "tea" first.';
    expect([resumed.notice(), resumed.notice()]).toEqual([`${NEW}- **cups**: Cups\n${stale}`, ""]);
    await resumed.loadSkill("tea");
    const rolledBack = await older.session({ state: saved(resumed) });
    expect([resumed.notice(), rolledBack.notice()]).toEqual(["", `${ENDED}"cups"\n\n${NEW}${stale}`]);
  });

  test("withdraws instructions whole, and asks for no skill that only the host can load", async () => {
    const day = `Monday.${" Be brief.".repeat(40)} Offer 50% off.`;
    const own = (markdown) => ({ skills: { own: { description: "d", markdown, disableModelInvocation: true } } });
    const session = await guarded({ channel: { day }, ...own("one") });
    await session.loadSkill("own");
    expect((await older.session({ state: saved(session), ...own("two") })).notice()).toBe(`${ENDED}"It is ${day}"`);
  });

  test("starts from the newest prompt in a session whose prompt is not fixed", async () => {
    const session = await older.session();
    session.systemPrompt();
    session.disable("tea");
    expect([session.systemPrompt().includes("tea"), session.notice()]).toEqual([false, ""]);
  });

  test.each([[{ principalId: "bob" }], [undefined], [{ principalId: "cy", attributes: { check() {} } }]])(
    "the caller %j gets nothing of another's prompt",
    async (auth) => {
      const session = await guarded({ auth: ANN });
      for (const name of ["own", "rare", "admin"]) await session.loadSkill(name);
      const resumed = await older.session({ auth, state: saved(session) });
      await session.nextTurn({ auth });
      const fresh = (await older.session({ auth })).systemPrompt();
      for (const each of [resumed, session]) {
        expect(each.notice()).toBe("");
        expect(each.systemPrompt()).toBe(fresh);
        expect(JSON.stringify(each)).not.toContain("For ann");
        each.disable("tea");
        expect(each.systemPrompt()).toBe(fresh);
      }
    },
  );
});

test("whatever happens, the prefix stays, and the notices keep the model's list of skills right", async () => {
  const NAMES = ["tea", "refunds", "own"];
  const step = fc.tuple(
    fc.constantFrom("disable", "enable", "loadSkill", "turn", "older", "newer"),
    fc.constantFrom(...NAMES),
  );
  const options = { auth: ANN, extensions: [scripts({ run() {} })] };
  const prefixOf = (session) =>
    JSON.stringify([
      Object.entries(session.guardTools()).map(([name, tool]) => [name, tool.description, tool.jsonSchema()]),
      session.systemPrompt(),
    ]);
  const listedIn = (text) => [...text.matchAll(/^- \*\*(\w+)\*\*/gm)].map(([, name]) => name);
  const property = fc.asyncProperty(fc.array(fc.tuple(step, fc.boolean())), async (steps) => {
    let session = await older.session(options);
    const prefix = prefixOf(session);
    const known = new Set(listedIn(session.systemPrompt()));
    for (const [[action, name], tells] of steps) {
      if (action === "turn") await session.nextTurn({ channel: { day: name } });
      else if (action in session) await (async () => session[action](name))().catch(() => {});
      else session = await { older, newer }[action].session({ ...options, state: saved(session) });
      expect(prefixOf(session)).toBe(prefix);
      if (!tells) continue;
      const notice = session.notice();
      for (const [, gone] of notice.matchAll(/^"(\w+)"$/gm)) known.delete(gone);
      for (const added of listedIn(notice)) known.add(added);
      expect(known).toEqual(new Set(listedIn(session.catalogue())));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
