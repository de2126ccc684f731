import fc from "fast-check";
import { expect, test } from "vitest";
import { build, compileAgent } from "../../compiler/index.js";
import { mcpHandler } from "../../compiler/tools/publish/mcp.js";
import { writeWorkspace } from "../../runtime/adapters/node.js";
import { scripts } from "../../runtime/extensions/index.js";
import { dynamicModule, emptyFolder, node, project, skill, snapshot, WITH_SKILLC } from "../support.js";

/** Each text has a mark, such as `@body:prices:ann@`, that says what it is, of which skill, and for whom. */
const MARK = /@(about|body):(\w+):(\w+)@/g;
const NAMES = ["plain", "vault", "filtered", "prices", "started", "special"];
const UNLOCKED_BY = { pay: "vault", refund: "special" };

const HELPERS = `const who = (ctx) => ctx.session.auth.current?.principalId ?? "nobody";
const marked = (name, id) => {
  const text = "@body:" + name + ":" + id + "@";
  return { description: "Skill @about:" + name + ":" + id + "@", markdown: text, files: { "run.sh": text } };
};`;

const staticSkill = (name, keys) => ({
  [`${name}/SKILL.md`]: skill(`Skill @about:${name}:all@`, `@body:${name}:all@`, keys),
  [`${name}/run.sh`]: `@body:${name}:all@`,
});

const agent = await compileAgent({
  cwd: project(
    {
      ...staticSkill("plain"),
      ...staticSkill("filtered"),
      ...staticSkill("vault", "unlocks-tools: [pay]\n"),
      "prices.ts": dynamicModule('(ctx) => ctx.memo("k", async () => marked("prices", who(ctx)))', HELPERS),
      "started.ts": dynamicModule(
        '{ events: { "session.started": (_, ctx) => marked("started", who(ctx)) } }',
        HELPERS,
      ),
      "special.ts": dynamicModule(
        '(ctx) => who(ctx) === "ann" ? { ...marked("special", "ann"), unlocksTools: ["refund"] } : null, { unlocksTools: ["refund"] }',
        HELPERS,
      ),
    },
    {
      "agent/instructions/hello.ts": dynamicModule(
        '(ctx) => ({ markdown: ctx.memo("k", () => "@about:hello:" + who(ctx) + "@") })',
        HELPERS,
      ),
    },
  ),
});

async function overMcp(session, method, params) {
  const handler = mcpHandler(() => session);
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const text = await (
    await handler.fetch(new Request("http://localhost/mcp", { method: "POST", headers, body }))
  ).text();
  await handler.close();
  return text;
}

/** Every way in which text leaves a session. `tools` may have been handed out in an earlier turn. */
const WAYS = {
  prompt: ({ session }) => session.systemPrompt(),
  hostLoad: ({ session }, name) => session.loadSkill(name),
  load: ({ tools }, name) => tools.load_skill.execute({ name }),
  read: ({ tools }, name) => tools.read_skill_file.execute({ name, path: "run.sh" }),
  readAcross: ({ tools }, name) => tools.read_skill_file.execute({ name: "plain", path: `../${name}/run.sh` }),
  search: ({ tools }, name) => tools.search_skills.execute({ query: `skill ${name}` }),
  script: ({ tools }, name) => tools.run_skill_script.execute({ name, path: "run.sh", args: [] }),
  all: ({ session }) => session.allInstructions(),
  loaded: ({ session }) => session.loadedInstructions(),
  workspace: ({ session, folder }) => writeWorkspace(session, folder).then(() => snapshot(folder)),
  mcpList: ({ session }) => overMcp(session, "skills/list", {}),
  mcpRead: ({ session }, name) => overMcp(session, "resources/read", { uri: `skill://${name}/run.sh` }),
  mcpBody: ({ session }, name) => overMcp(session, "resources/read", { uri: `skill://${name}/SKILL.md` }),
  mcpTool: ({ session }, name) => overMcp(session, "tools/call", { name: "load_skill", arguments: { name } }),
};

const authOf = (caller) => (caller === "nobody" ? undefined : { principalId: caller });
const runner = scripts({ run: async ({ skill, path }) => ({ exitCode: 0, stdout: await skill.file(path).text() }) });

/** A host with one conversation, which keeps its own record of what it has allowed. */
async function createHost(caller) {
  const host = { caller, denied: new Set(), disabled: new Set(), allowed: new Set(), folder: emptyFolder() };
  function onLoad({ name }) {
    const isAllowed = !host.denied.has(`${host.caller} ${name}`);
    host.allowed[isAllowed ? "add" : "delete"](name);
    return isAllowed;
  }
  host.open = async (next, state) => {
    Object.assign(host, { caller: next, allowed: new Set() });
    const filter = ({ name }) => name !== "filtered";
    host.session = await agent.session({ auth: authOf(next), state, onLoad, filter, extensions: [runner] });
    host.tools = host.session.tools({ search: true });
  };
  await host.open(caller);
  return host;
}

const CHANGES = {
  sameTurn: ({ session }) => session.nextTurn(),
  turn(host, _, caller) {
    if (caller !== host.caller) Object.assign(host, { caller, allowed: new Set() });
    return host.session.nextTurn({ auth: authOf(caller) });
  },
  resume: (host, _, caller) => host.open(caller, JSON.parse(JSON.stringify(host.session))),
  deny: ({ denied }, name, caller) => denied.add(`${caller} ${name}`),
  allow: ({ denied }, name, caller) => denied.delete(`${caller} ${name}`),
  toggle({ session, disabled }, name) {
    if (disabled.delete(name)) session.enable(name);
    else if (session.skills.some((each) => each.name === name)) session.disable(disabled.add(name) && name);
  },
};

test("no order of calls gives a caller another's text, a denied or hidden skill, or a locked tool", async () => {
  const caller = fc.constantFrom("ann", "bob", "nobody");
  const actions = [...Object.keys(WAYS), ...Object.keys(CHANGES), "load", "load", "turn", "deny", "deny", "deny"];
  const step = fc.tuple(fc.constantFrom(...actions), fc.constantFrom(...NAMES), caller);
  const served = new Set();
  async function property(first, steps) {
    const host = await createHost(first);
    for (const [action, name, other] of steps) {
      await CHANGES[action]?.(host, name, other);
      const output = await (async () => WAYS[action]?.(host, name))().catch((error) => error.message);
      for (const [mark, kind, of, owner] of JSON.stringify(output ?? "").matchAll(MARK)) {
        served.add(action);
        expect(["all", host.caller], mark).toContain(owner);
        expect(["filtered", ...host.disabled], mark).not.toContain(of);
        if (kind === "body") expect([...host.allowed], mark).toContain(of);
      }
      for (const tool of host.session.activeTools(Object.keys(UNLOCKED_BY))) {
        served.add(tool);
        const key = UNLOCKED_BY[tool];
        expect([host.allowed.has(key), host.session.loaded.includes(key)], tool).toEqual([true, true]);
        expect(tool === "pay" || host.caller === "ann").toBe(true);
      }
    }
  }
  const steps = fc.array(step, { minLength: 5, maxLength: 60, size: "max" });
  await fc.assert(fc.asyncProperty(caller, steps, property), { seed: 7, numRuns: 150 });
  // A session that served nothing would pass too.
  expect([...served].sort()).toEqual([...Object.keys(WAYS), ...Object.keys(UNLOCKED_BY)].sort());
});

const CROWD = `import assert from "node:assert/strict";
import { agent } from "./.skillc/index.js";

async function converse(number) {
  const [id, fault] = ["tenant-" + (number % 500) + "-x", { 0: "throws", 1: "hangs" }[number % 20]];
  const deadline = new AbortController();
  function body() {
    if (fault === "throws") throw new Error("down");
    return fault === "hangs" ? new Promise(() => setTimeout(() => deadline.abort(), 50)) : "Refunds of " + id;
  }
  const errors = [];
  const options = { context: { body }, signal: deadline.signal, onError: ({ code }) => errors.push(code) };
  const session = await agent.session({ auth: { principalId: id }, ...options });
  const text = session.systemPrompt() + (await session.tools().load_skill.execute({ name: "refunds" }));
  assert.deepEqual([...new Set(text.match(/tenant-\\d+-x/g))], [id]);
  assert.equal(text.includes("Refunds of " + id), !fault);
  assert.equal(text.includes("The default"), false);
  assert.deepEqual(errors, fault ? ["dynamic-failed"] : []);
  return errors.length;
}

const crowd = async () => (await Promise.all(Array.from({ length: 5000 }, (_, n) => converse(n)))).filter(Boolean).length;
const rounds = [];
for (let round = 0; round < 4; round++) {
  const failures = await crowd();
  await new Promise(setImmediate);
  gc();
  rounds.push({ failures, heap: process.memoryUsage().heapUsed });
}
console.log(JSON.stringify(rounds));`;

test("5,000 sessions of 500 tenants, a tenth of them failing, all end with their own text and leave no memory", async () => {
  const resolver = `async (ctx) => ({ refunds: { description: "d", markdown: await ctx.memo("k", ctx.context.body) } })`;
  const cwd = project(
    {
      "plain.md": skill(),
      "refunds.md": skill("The default", "The default"),
      "tenant.ts": dynamicModule(`${resolver}, { replaces: ["refunds"] }`),
    },
    {
      ...WITH_SKILLC,
      "agent/instructions/who.ts": dynamicModule("(ctx) => ({ markdown: ctx.session.auth.current.principalId })"),
      "crowd.js": CROWD,
    },
  );
  await build({ cwd });
  const { stdout, stderr } = node(cwd, ["--expose-gc", "crowd.js"]);
  expect(stderr).toBe("");
  const rounds = JSON.parse(stdout);
  expect(rounds.map(({ failures }) => failures)).toEqual([500, 500, 500, 500]);
  // Even 100 bytes kept for each session would add 1.5 MB.
  expect(rounds[3].heap - rounds[0].heap).toBeLessThan(1_000_000);
});
