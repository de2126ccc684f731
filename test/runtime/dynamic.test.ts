import path from "node:path";
import { expect, test } from "vitest";
import { build } from "../../compiler/index.js";
import { loadAgent } from "../../runtime/adapters/node.js";
import { createAgent } from "../../runtime/index.js";
import { dynamicModule, project, read, skill, write } from "../support.js";

async function agentOf(files, others) {
  const { out, diagnostics } = await build({ cwd: project(files, others) });
  expect(diagnostics).toEqual([]);
  return loadAgent(out);
}
const auth = (principalId) => ({ principalId, principalType: "user", authenticator: "test", attributes: {} });
const saying = (expression) => `({ description: "d", markdown: JSON.stringify(${expression}) })`;
const said = async (session, name) => JSON.parse(await session.loadSkill(name));

test("resolvers get the context of their form, and turns keep what is omitted", async () => {
  const seen =
    "[ctx.session.id, ctx.session.auth.current?.principalId, ctx.session.auth.initiator?.principalId, ctx.channel";
  const agent = await agentOf({
    "fn.ts": dynamicModule(
      `async (ctx) => ${saying(`${seen}, await ctx.messages(), ctx.memo("k", () => ++n)]`)}`,
      "let n = 0;",
    ),
    "start.ts": dynamicModule(`{ events: { "session.started": (_, ctx) => ${saying(`${seen}, ctx.messages]`)} } }`),
    "both.ts": dynamicModule(
      `{ events: { "session.started": () => ${saying(1)}, "turn.started": (_, ctx) => ctx.channel.on ? ${saying(2)} : null } }`,
    ),
  });
  const anonymous = await agent.session({ id: "s" });
  expect(await said(anonymous, "fn")).toEqual(["s", null, null, {}, [], 1]);
  expect(anonymous.skills.map(({ name }) => name)).toEqual(["fn", "start"]);

  const session = await agent.session({ id: "t", auth: auth("a"), channel: { on: 1 }, messages: ["hi"] });
  await session.nextTurn({ auth: auth("b") });
  expect(await said(session, "fn")).toEqual(["t", "b", "a", { on: 1 }, ["hi"], 3]);
  expect(await said(session, "start")).toEqual(["t", "b", "a", { on: 1 }, ["hi"]]);
  expect(await said(session, "both")).toBe(2);
  expect(await said(await agent.session({ state: session.toJSON(), auth: auth("c") }), "fn")).toEqual([
    "t",
    "c",
    "a",
    {},
    [],
    4,
  ]);
});

test("static text comes first, dynamic beats static, and user instructions stay apart", async () => {
  const who = "ctx.session.auth.current.principalId";
  const agent = await agentOf(
    {
      "m.md": skill("Static m"),
      "z.md": skill("Static z"),
      "z.ts": dynamicModule(`(ctx) => ${who} === "b" ? ${saying('"mine"')} : null`),
      "map.ts": dynamicModule(`(ctx) => ({ ["a-" + ${who}]: defineSkill(${saying(1)}), none: null })`),
    },
    {
      "agent/instructions/a.ts": dynamicModule(`(ctx) => defineInstructions({ content: "Hello " + ${who} })`),
      "agent/instructions/b.ts": dynamicModule('() => ({ markdown: "As user", role: "user" })'),
      "agent/instructions/c.md": "Static part",
    },
  );
  const [a, b] = [await agent.session({ auth: auth("a") }), await agent.session({ auth: auth("b") })];
  expect(a.systemPrompt()).toMatch(
    /^Be brief\.\n\nStatic part\n\n## Available.*\n\n.*\n\n- \*\*m\*\*.*\n- \*\*z\*\*.*\n- \*\*a-a\*\*: d\n\nHello a$/,
  );
  expect([await a.loadSkill("z"), await said(b, "z"), a.userInstructions()]).toEqual([
    "Boil water.\n",
    "mine",
    ["As user"],
  ]);
});

test("a fault names its module, and a failed turn changes nothing", async () => {
  const agent = await agentOf({
    "a.ts": dynamicModule(
      `(ctx) => { if (ctx.channel.throws) throw new Error("down"); return ctx.channel.bad ? { description: "d" } : ${saying(1)}; }`,
    ),
    "b.ts": dynamicModule(`(ctx) => ctx.channel.twice && { a: ${saying(2)} }`),
  });
  const session = await agent.session();
  for (const [key, code] of [
    ["throws", "dynamic-failed"],
    ["bad", "invalid-definition"],
    ["twice", "duplicate-skill"],
  ]) {
    await expect(session.nextTurn({ channel: { [key]: true } })).rejects.toMatchObject({
      code,
      message: expect.stringContaining("agent/skills/a.ts"),
    });
  }
  await session.nextTurn();
  expect(await said(session, "a")).toBe(1);
});

test("overlapping turns end with the later one", async () => {
  const agent = await agentOf({
    "a.ts": dynamicModule(
      `async ({ channel: { wait = 0 } }) => { await new Promise((go) => setTimeout(go, wait)); return ${saying("wait")}; }`,
    ),
  });
  const session = await agent.session();
  await Promise.all([session.nextTurn({ channel: { wait: 30 } }), session.nextTurn({ channel: { wait: 1 } })]);
  expect(await said(session, "a")).toBe(1);
});

test("dynamic.js must be given, and be of the same build", async () => {
  const [{ out }, other] = [
    await build({ cwd: project({ "a.ts": dynamicModule("() => null") }) }),
    await build({ cwd: project({ "a.ts": dynamicModule("() => undefined") }) }),
  ];
  expect(() => createAgent({ manifest: read(out, "manifest.json"), read })).toThrow(
    expect.objectContaining({ code: "dynamic-missing" }),
  );
  await expect(loadAgent(write(out, { "dynamic.js": read(other.out, "dynamic.js") }))).rejects.toThrow(/another build/);
  await expect(loadAgent(path.join(write(out, { "dynamic.js": null })))).rejects.toThrow(/dynamic\.js/);
});

test("comments, types and layout do not make dynamic.js another build's, but imported text does", async () => {
  const sources = (code, text) => ({
    "agent/skills/a.ts": dynamicModule(code, 'import text from "../lib/text.js?raw";'),
    "agent/lib/text.js": text,
  });
  const cwd = project({}, sources('() => ({ description: "d", markdown: text })', "// One"));
  const { out } = await build({ cwd });
  const deployed = { "dynamic.js": read(out, "dynamic.js") };
  const commented = "/** Why. */\n(): object => ({\n // Because.\n description: 'd', markdown: text })";
  await build({ cwd: write(cwd, sources(commented, "// One")) });
  expect(await (await (await loadAgent(write(out, deployed))).session()).loadSkill("a")).toBe("// One");
  await build({ cwd: write(cwd, sources('() => ({ description: "d", markdown: text })', "// Two")) });
  await expect(loadAgent(write(out, deployed))).rejects.toThrow(/another build/);
});

test("1,000 concurrent tenants see only their own skills, through every method", async () => {
  const resolver = `async (ctx) => {
    const id = await ctx.memo("id", async () => ctx.session.auth.current.principalId);
    await new Promise((go) => setTimeout(go, (id.length * 7 + id.charCodeAt(8)) % 13));
    const own = { description: "Playbook " + id, markdown: "Body " + id, files: { "a.md": "File " + id } };
    return { playbook: own, [id]: { ...own, deferred: true } };
  }`;
  const agent = await agentOf({ "shared.md": skill("Shared playbook"), "tenant.ts": dynamicModule(resolver) });
  const idOf = (n) => `tenant-${n % 1000}-x`;
  await Promise.all(
    Array.from({ length: 1000 }, async (_, n) => {
      const session = await agent.session({ auth: auth(idOf(n)) });
      if (n % 2) session.disable("shared");
      await session.nextTurn();
      const tools = session.tools();
      await expect(session.loadSkill(idOf(n + 1))).rejects.toMatchObject({ code: "unknown-skill" });
      const everything = JSON.stringify([
        session.systemPrompt(),
        session.skills,
        await session.loadSkill("playbook"),
        await session.getSkill("playbook").file("a.md").text(),
        await session.search("playbook tenant", { limit: 50 }),
        await session.allInstructions(),
        await session.loadedInstructions(),
        await tools.load_skill.execute({ name: "nope" }),
        await tools.read_skill_file.execute({ name: "playbook", path: "a.md" }),
        await tools.search_skills.execute({ query: idOf(n + 1) }),
        session,
      ]);
      expect([...new Set(everything.match(/tenant-\d+-x/g))]).toEqual([idOf(n)]);
      expect(everything.includes("Shared playbook")).toBe(n % 2 === 0);
    }),
  );
});
