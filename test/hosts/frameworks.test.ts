import Anthropic from "@anthropic-ai/sdk";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { Usage } from "@openai/agents";
import { jsonSchema } from "ai";
import OpenAI from "openai";
import { build } from "skillc/compiler";
import { loadAgent } from "skillc/node";
import { responsesTools } from "skillc/openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { dynamicModule, project, serveJson, skill, write } from "../support.js";
import { importFromDocs, mockModel, nextStep, sampleAgent, WITH_HOSTS } from "./sample.js";

const agent = await sampleAgent();

async function endpoint(answer) {
  const server = await serveJson(answer);
  onTestFinished(server.close);
  return { baseURL: server.url, apiKey: "none", maxRetries: 0 };
}

const responseItem = ({ answer, id, tool, input }, idKey) =>
  answer
    ? { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: answer }] }
    : { type: "function_call", [idKey]: id, name: tool, arguments: JSON.stringify(input) };

/** For each recipe, its model or client. `step` gets each request's `system`, `tools` and `messages`, and gives the reply. */
const MODELS = {
  "ai-sdk.ts": (step) => mockModel(([system, ...messages], tools) => step({ system, tools, messages })),
  "openai.ts": async (step) =>
    new OpenAI(
      await endpoint(({ instructions: system, tools, input: messages }) => ({
        object: "response",
        output: [responseItem(step({ system, tools, messages }), "call_id")],
      })),
    ),
  "chat.ts": async (step) =>
    new OpenAI(
      await endpoint(({ tools, messages: [system, ...messages] }) => {
        const { answer, id, tool, input } = step({ system, tools, messages });
        const call = { id, type: "function", function: { name: tool, arguments: JSON.stringify(input) } };
        return {
          choices: [{ message: { role: "assistant", ...(answer ? { content: answer } : { tool_calls: [call] }) } }],
        };
      }),
    ),
  "anthropic.ts": async (step) =>
    new Anthropic(
      await endpoint(({ system, tools, messages }) => {
        const { answer, id, tool, input } = step({ system, tools, messages });
        return { content: [answer ? { type: "text", text: answer } : { type: "tool_use", id, name: tool, input }] };
      }),
    ),
  "openai-agents.ts": (step) => ({
    getResponse: async ({ systemInstructions: system, tools, input: messages }) => ({
      usage: new Usage(),
      output: [responseItem(step({ system, tools, messages }), "callId")],
    }),
  }),
  "langchain.ts"(step) {
    let tools = [];
    class Model extends BaseChatModel {
      _llmType() {
        return "mock";
      }
      bindTools(bound) {
        tools = bound.map((each) => convertToOpenAITool(each));
        return this;
      }
      async _generate(all) {
        const [system, ...messages] = all.map(({ type, content, tool_calls }) => ({ type, content, tool_calls }));
        const { answer = "", id, tool, input } = step({ system, tools, messages });
        const message = new AIMessage({ content: answer, tool_calls: answer ? [] : [{ id, name: tool, args: input }] });
        return { generations: [{ text: answer, message }] };
      }
    }
    return new Model({});
  },
};

const cwd = project(
  {
    "refunds.md": skill("Refund an order", "Up to 50.\n", "unlocks-tools: [issue_refund]\n"),
    "tea.md": skill("Brew tea"),
    "offer.ts": dynamicModule('({ channel }) => channel.sale && { description: "Offer the sale", markdown: "10%" }'),
  },
  WITH_HOSTS,
);
const older = await loadAgent((await build({ cwd })).out);
await (await older.session()).loadSkill("refunds");
write(cwd, {
  "agent/instructions.md": "Be kind.\n",
  "agent/skills/refunds.md": skill("Refund an order", "Up to 60.\n", "unlocks-tools: [issue_refund]\n"),
  "agent/skills/cups/SKILL.md": skill("Sell cups"),
  "agent/skills/cups/sizes.md": "Two sizes.",
});
const newer = await loadAgent((await build({ cwd, out: "newer" })).out);

describe.each(Object.keys(MODELS))("the recipe %s", (recipe) => {
  const loader = recipe === "openai-agents.ts" ? "use_skill" : "load_skill";
  const options = { auth: { principalId: "u1" }, toolNames: { load_skill: loader } };

  test("gets from the catalogue to a file", async () => {
    const { reply } = await importFromDocs(recipe);
    const model = await MODELS[recipe](({ system, messages }) => nextStep([system, messages]));
    expect(await reply(await agent.session(options), [], "How hot?", model, {})).toBe("75");
  });

  test("begins each request with the one before it, and runs no locked tool", async () => {
    const { reply } = await importFromDocs(recipe);
    const [requests, history, steps, paid] = [[], [], [], []];
    const model = await MODELS[recipe]((request) => {
      requests.push(JSON.parse(JSON.stringify(request)));
      return { id: `call${requests.length}`, ...(steps.shift() ?? { answer: "Done" }) };
    });
    const schema = {
      type: "object",
      properties: { order: { type: "string" } },
      required: ["order"],
      additionalProperties: false,
    };
    const execute = async ({ order }) => `Paid ${paid.push(order)}`;
    const yours = {
      issue_refund: { description: "Pay", jsonSchema: () => schema, inputSchema: jsonSchema(schema), execute },
    };
    const refund = (order) => ({ tool: "issue_refund", input: { order } });
    /** Returns all that this message of the user has added to the requests. */
    async function say(session, ...calls) {
      const known = requests.at(-1)?.messages.length ?? 0;
      steps.push(...calls);
      expect(await reply(session, history, "Hello", model, yours)).toBe("Done");
      return JSON.stringify(requests.at(-1).messages.slice(known)).replaceAll('\\"', "'");
    }

    const session = await older.session(options);
    const first = await say(
      session,
      refund("locked"),
      { tool: loader, input: { name: "refunds" } },
      refund("unlocked"),
    );
    expect(first).toContain(`This tool is locked. Call ${loader} with the name 'refunds' first.`);
    session.disable("refunds");
    expect(await say(session, refund("disabled"))).toMatch(/no longer apply:\\n'refunds'.*This tool is locked\."/);
    session.enable("refunds");
    await session.nextTurn({ channel: { sale: true } });
    expect(await say(session, { tool: loader, input: { name: "offer" } })).toMatch(
      /\*\*offer\*\*: Offer the sale.*10%/,
    );
    const resumed = await newer.session({ ...options, state: JSON.parse(JSON.stringify(session)) });
    const last = await say(
      resumed,
      { tool: "read_skill_file", input: { name: "cups", path: "sizes.md" } },
      refund("resumed"),
    );
    expect(last).toMatch(/'Be brief.'\\n'offer'.*Be kind.*Sell cups.*\*\*refunds\*\*: Its text has changed.*Two sizes/);

    expect(paid).toEqual(["unlocked", "resumed"]);
    expect(requests).toHaveLength(11);
    expect(JSON.stringify(requests[0])).toMatch(/Be brief.*search_skills.*issue_refund/);
    const bytes = requests.map(({ tools, system, messages }) =>
      JSON.stringify([tools, system, ...messages]).slice(0, -1),
    );
    for (const [index, request] of bytes.slice(1).entries())
      expect(request.slice(0, bytes[index].length)).toBe(bytes[index]);
  });
});

test("an adapter is strict about its own tools only, and answers only calls to those that it has", async () => {
  const yours = {
    look: { description: "Look", jsonSchema: () => ({ type: "object" }), execute: (input) => ({ input }) },
  };
  const { definitions, run } = responsesTools(await agent.session(), yours);
  expect(definitions.map(({ strict }) => strict)).toEqual([true, true, true, false]);
  expect((await run({ call_id: "2", name: "look", arguments: "[1]" })).output).toBe('{"input":[1]}');
  expect(await run({ call_id: "3", name: "constructor", arguments: "{}" })).toBeUndefined();
  expect((await run({ call_id: "4", name: "load_skill", arguments: "{" })).output).toBe('Give "name" as text.');
});
