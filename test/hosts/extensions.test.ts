import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { generateText, stepCountIs, tool } from "ai";
import { messagesTools } from "skillc/anthropic";
import { compileAgent } from "skillc/compiler";
import { mcpHandler } from "skillc/mcp";
import { chatTools, responsesTools } from "skillc/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { project, skill } from "../support.js";
import { importFromDocs, mockModel, nextStep } from "./sample.js";

const agent = await compileAgent({
  cwd: project(
    {
      "refunds/SKILL.md": skill("Give money back", "Secret policy.", "unlocks-tools: [issue_refund]\n"),
      "refunds/echo.mjs": "console.log(JSON.stringify(process.argv.slice(2)));",
      "refunds/fail.mjs": "process.exit(3);",
      "returns.md": skill("Take goods back"),
    },
    {
      "agent/subagents/brewer/instructions.md": "You brew.",
      "agent/subagents/brewer/skills/tea/SKILL.md": skill("Brew tea"),
      "agent/subagents/brewer/skills/tea/references/heat.md": "Use 75 degrees.",
    },
  ),
});
const embed = async (texts) => texts.map((text) => (/money|cash/.test(text) ? [1, 0] : [0, 1]));
const extendedSession = async () => (await importFromDocs("extended.ts")).openSession(agent, embed);
const scripted = (...steps) => mockModel(() => steps.shift());

describe("with the AI SDK, a locked tool", () => {
  const REFUND = { id: "r", tool: "issue_refund", input: {} };
  const LOAD = { id: "l", tool: "load_skill", input: { name: "refunds" } };
  async function resultsOf(definition) {
    const { reply } = await importFromDocs("ai-sdk.ts");
    const [messages, model] = [[], scripted(REFUND, LOAD, { ...REFUND, id: "again" }, { answer: "Done" })];
    const yours = { issue_refund: tool({ inputSchema: z.object({}), ...definition }) };
    await reply(await agent.session(), messages, "Refund me", model, yours);
    const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content[0].output);
    return [results[0], results[2]];
  }
  const LOCKED = 'This tool is locked. Call load_skill with the name "refunds" first.';

  test("can stream its result", async () => {
    async function* execute() {
      yield "pending";
      yield "paid";
    }
    expect(await resultsOf({ execute })).toEqual([
      { type: "text", value: LOCKED },
      { type: "text", value: "paid" },
    ]);
  });

  test("can convert its result for the model", async () => {
    const toModelOutput = ({ output }) => ({ type: "text", value: output.refund.id });
    expect(await resultsOf({ execute: () => ({ refund: { id: "r1" } }), toModelOutput })).toEqual([
      { type: "error-text", value: LOCKED },
      { type: "text", value: "r1" },
    ]);
  });
});

test("a subagent runs as a tool, with skills of its own", async () => {
  const { asTool } = await importFromDocs("subagent.ts");
  const { steps } = await generateText({
    model: scripted({ id: "1", tool: "brewer", input: { task: "How hot?" } }, { answer: "Done" }),
    prompt: "Ask the brewer",
    tools: { brewer: asTool(agent.subagent("brewer"), mockModel(nextStep)) },
    stopWhen: stepCountIs(2),
  });
  expect(steps[0].toolResults[0].output).toBe("75");
});

test("the OpenTelemetry SDK gets a span for each event, under the host's span, with no text in it", async () => {
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => trace.disable());
  const session = await extendedSession();
  const tools = session.tools({ search: true });
  await trace.getTracer("host").startActiveSpan("request", async (span) => {
    expect(await tools.search_skills.execute({ query: "cash" })).toMatch(/^- \*\*refunds/m);
    await tools.load_skill.execute({ name: "refunds" });
    await tools.read_skill_file.execute({ name: "refunds", path: "echo.mjs" });
    await tools.run_skill_script.execute({ name: "refunds", path: "fail.mjs", args: ["cash"] });
    span.end();
  });
  const spans = exporter.getFinishedSpans();
  const request = spans.pop();
  expect(spans.map(({ name }) => name)).toEqual([
    "execute_tool search_skills",
    "execute_tool load_skill refunds",
    "execute_tool read_skill_file refunds echo.mjs",
    "execute_tool run_skill_script refunds fail.mjs",
  ]);
  for (const span of spans) expect(span.parentSpanContext.spanId).toBe(request.spanContext().spanId);
  expect(spans[3].status.code).toBe(SpanStatusCode.ERROR);
  expect(spans[3].attributes).toMatchObject({ "gen_ai.skill.name": "refunds", "process.exit.code": 3 });
  expect(JSON.stringify(spans.map(({ attributes, events }) => [attributes, events]))).not.toMatch(/cash|Secret/);
});

describe("an extension's tool reaches", () => {
  const name = "run_skill_script";
  const input = { name: "refunds", path: "echo.mjs", args: ["a b", "$HOME; ls"] };
  const text = JSON.stringify(input);
  const through = {
    async "the AI SDK"(session) {
      const model = scripted({ id: "1", tool: name, input });
      return (await generateText({ model, prompt: "Go", tools: session.tools() })).toolResults[0].output;
    },
    "Chat Completions": async (session) =>
      (await chatTools(session).run({ id: "1", type: "function", function: { name, arguments: text } })).content,
    Responses: async (session) => (await responsesTools(session).run({ call_id: "1", name, arguments: text })).output,
    Messages: async (session) => (await messagesTools(session).run({ id: "1", name, input })).content,
    async MCP(session) {
      const handler = mcpHandler(() => session);
      onTestFinished(handler.close);
      const client = new Client({ name: "test", version: "0" });
      const fetch = (url, init) => handler.fetch(new Request(url, init));
      await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
      onTestFinished(() => client.close());
      const listed = (await client.listTools()).tools.find((each) => each.name === name);
      expect(listed.annotations.readOnlyHint).toBe(false);
      return (await client.callTool({ name, arguments: input })).content[0].text;
    },
  };
  test.each(Object.keys(through))("%s", async (host) => {
    expect(await through[host](await extendedSession())).toContain(JSON.stringify(input.args));
  });
});

test("the docs' own extension observes, ranks and adds a tool", async () => {
  const { popular } = await importFromDocs("popular.ts");
  const complaints = [];
  const session = await agent.session({ extensions: [popular(new Map(), complaints)] });
  const [, second] = await session.search("back");
  await session.loadSkill(second.name);
  expect((await session.search("back"))[0].name).toBe(second.name);
  for (const name of ["returns", "unknown"]) await session.tools().report_skill.execute({ name, problem: "Too short" });
  expect(complaints).toEqual(["returns: Too short"]);
});
