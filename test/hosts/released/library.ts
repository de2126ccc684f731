// A program written against release 0.1, which uses each of its exports and options. It is type-checked, then run.
// Add to it with each release. Changing a line here means that someone's program has broken.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import {
  type Agent,
  createAgent,
  defineAgent,
  defineDynamic,
  defineInstructions,
  defineSkill,
  fetchAgent,
  type InstructionsDefinition,
  type Manifest,
  type Principal,
  type ResolverContext,
  type Session,
  type SessionOptions,
  type SessionState,
  SkillcError,
  type SkillDefinition,
  type SkillInfo,
  type Tool,
} from "skillc";
import { messagesTools } from "skillc/anthropic";
import {
  type BuildOptions,
  type BuildResult,
  build,
  type Change,
  type CompileOptions,
  type CompileResult,
  compile,
  type Diagnostic,
  type DiffReport,
  diff,
  discoverSkills,
  type ParsedSkill,
  readSkill,
} from "skillc/compiler";
import { mcpHandler } from "skillc/mcp";
import { loadAgent, writeWorkspace } from "skillc/node";
import { chatTools, responsesTools } from "skillc/openai";

const same = (actual: unknown, expected: unknown): void => assert.deepEqual(actual, expected);
const PAYROLL = "Run scripts/pay.sh.\n";

const compileOptions: CompileOptions = { cwd: ".", agent: "agent", out: "lib-out", bundle: false, strict: false };
const compiled: CompileResult = await compile(compileOptions);
const stamp = compiled.files.find(({ path }) => path === "skills/payroll/assets/stamp.bin");
same([compiled.ok, stamp?.size, stamp?.executable, stamp?.sha256.length], [true, 3, false, 64]);
same([...(stamp?.read() ?? [])], [0, 255, 1]);

const buildOptions: BuildOptions = { ...compileOptions, check: false };
const built: BuildResult = await build(buildOptions);
const manifest: Manifest | undefined = built.manifest;
same([built.ok, built.written.length, built.removed, manifest], [true, compiled.files.length, [], compiled.manifest]);
const stale: Diagnostic[] = (await build({ out: "lib-out", check: true, bundle: true })).diagnostics;
same(
  stale.map(({ code, severity, file }) => [code, severity, file]),
  [["stale-output", "error", "lib-out/index.js"]],
);
await assert.rejects(build({ agent: "gone" }), { name: "UsageError", code: "no-agent" });
await assert.rejects(build({ out: "agent" }), { code: "unsafe-output" });

await build({ agent: "agent/subagents/auditor", out: "lib-other" });
const report: DiffReport = await diff("lib-other", `${built.out}/manifest.json`);
const added: Change | undefined = report.changes.find(
  ({ kind, skill }) => kind === "skill-added" && skill === "payroll",
);
same([added?.level, added?.exposure, report.tokens.always > 0], ["sensitive", "always", true]);

const found: ParsedSkill[] = (await discoverSkills("agent/skills")).skills;
same(
  found.map(({ name }) => name),
  ["invoice", "payroll"],
);
same((await readSkill("agent/skills/finance/payroll")).skill?.body, PAYROLL);
same((await readSkill("agent/skills/finance/payroll", { spec: true })).skill, undefined);

const dynamic = await import(pathToFileURL(`${built.out}/dynamic.js`).href);
const read = (path: string) => readFileSync(`${built.out}/${path}`);
const agents: Agent[] = [
  await loadAgent(built.out),
  await loadAgent(pathToFileURL(`${built.out}/manifest.json`), { reload: true }),
  (await import(pathToFileURL(`${built.out}/index.js`).href)).agent,
  createAgent({ manifest, read, dynamic }),
  await fetchAgent("https://cdn.example/", {
    dynamic,
    timeoutMs: 5000,
    fetch: async (url) => new Response(read(new URL(url).pathname)),
  }),
];
for (const each of agents) same(await (await each.session()).loadSkill("payroll"), PAYROLL);
const [agent = createAgent()] = agents;
same([agent.subagents, agent.subagent("auditor").description], [["auditor"], "Checks the books"]);

const extra: SkillDefinition = defineSkill({
  name: "more",
  description: "Count stock",
  content: "Count.",
  license: "MIT",
  compatibility: "Any",
  version: "1",
  category: "shop",
  tags: ["t"],
  examples: ["How many?"],
  allowedTools: ["Read"],
  deferred: false,
  disableModelInvocation: false,
  dependencies: ["jq"],
  requiresEnv: ["KEY"],
  riskLevel: "read",
  metadata: { a: "b" },
  files: { "a.md": "A", "b.bin": new Uint8Array(1), "c.sh": { content: "C", executable: true } },
});
const instructions: InstructionsDefinition = defineInstructions({ markdown: "Hi", role: "user" });
same([instructions.role, defineAgent({ description: "d", model: "m" }).model], ["user", "m"]);
const resolve = async (ctx: ResolverContext) =>
  ctx.memo("key", () => ctx.session.auth.current ?? ctx.session.auth.initiator ?? ctx.channel) &&
  (await ctx.messages()) &&
  extra;
same(defineDynamic(resolve).resolve, resolve);
assert(defineDynamic({ events: { "session.started": () => null, "turn.started": () => instructions } }).events);

const auth: Principal = {
  principalId: "p1",
  principalType: "user",
  authenticator: "test",
  attributes: { plan: "pro" },
};
const options: SessionOptions = {
  id: "s1",
  auth,
  channel: { kind: "web" },
  messages: [],
  skills: { extra, hidden: extra, denied: extra },
  filter: (skill: SkillInfo) => skill.name !== "hidden",
  onLoad: (skill) => skill.name !== "denied",
  catalogueBudget: 1000,
  toolNames: { load_skill: "use_skill", read_skill_file: "skills.read", search_skills: "find-skill" },
};
const session: Session = await agent.session(options);
same(
  session.skills.map(({ name }) => name),
  ["close-year", "denied", "extra", "invoice", "limits", "payroll"],
);
assert(session.systemPrompt().includes(session.catalogue()) && session.catalogue().includes("`use_skill`"));
same([session.id, session.userInstructions()], ["s1", ["Amounts are in euros."]]);
await assert.rejects(session.loadSkill("denied"), { name: "SkillcError", code: "load-denied" });
await assert.rejects(createAgent().session({ catalogueBudget: -1 }), SkillcError);
await session.nextTurn({ auth: { principalId: "p2" }, channel: {}, messages: ["Hi"] });
same([await session.loadSkill("limits"), session.loaded], ["Limits of p2.", ["limits"]]);
assert.match(await session.loadedInstructions(), /Limits of p2/);
assert.match(await session.allInstructions(), /Run scripts/);
same(
  (await session.search("payroll", { limit: 1 })).map(({ name, score }) => [name, score > 0]),
  [["payroll", true]],
);
const handle = session.getSkill("extra");
const script = handle.file("c.sh");
same([await handle.body(), handle.files.length, handle.tags, handle.riskLevel], ["Count.", 4, ["t"], "read"]);
same(
  [script.path, script.size, script.executable, await script.text(), [...(await script.bytes())]],
  ["c.sh", 1, true, "C", [67]],
);
session.disable("extra");
const state: SessionState = session.toJSON();
same((await agent.session({ ...options, state })).toJSON(), state);
session.enable("extra");

const tools: Record<string, Tool> = session.tools();
const reader = tools["skills.read"] as Tool;
same(Object.keys(tools), ["use_skill", "skills.read", "find-skill"]);
same(await reader.execute({ name: "extra", path: "a.md" }), "A");
same([reader.jsonSchema().required, reader.annotations.readOnlyHint], [["name", "path"], true]);
assert(reader.description && reader.inputSchema["~standard"].validate({}).issues);

const call = { name: "use_skill", arguments: '{ "name": "limits" }' };
const content = "Limits of p2.";
same(await chatTools(session).run({ id: "1", function: call }), { role: "tool", tool_call_id: "1", content });
same((await responsesTools(session).run({ call_id: "1", ...call }))?.output, content);
same((await messagesTools(session).run({ id: "1", name: "use_skill", input: { name: "limits" } }))?.content, content);
for (const format of [chatTools, responsesTools, messagesTools]) same(format(session).definitions.length, 3);

assert.match(await writeWorkspace(session, "workspace", { mountedAt: "/skills" }), /\/skills\//);
same(readFileSync("workspace/extra/a.md", "utf8"), "A");

const refused: string[] = [];
const handler = mcpHandler(() => session, {
  allowedHosts: ["localhost"],
  onRefusal: ({ skill }) => refused.push(skill),
});
const post = (host: string) =>
  handler.fetch(
    new Request(`http://${host}/mcp`, {
      method: "POST",
      headers: { host, "content-type": "application/json", accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "skills/list" }),
    }),
  );
assert.match(await (await post("localhost")).text(), /skill:\/\/payroll/);
same([refused, (await post("other.example")).status], [["close-year"], 403]);
await handler.close();

const require = createRequire(import.meta.url);
for (const name of ["config.schema.json", "manifest.schema.json"]) same(require(`skillc/${name}`).type, "object");
same(require("skillc/package.json").name, "skillc");
console.log("done");
