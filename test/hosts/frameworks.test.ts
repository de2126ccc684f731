import Anthropic from "@anthropic-ai/sdk";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { Usage } from "@openai/agents";
import OpenAI from "openai";
import { responsesTools } from "skillc/openai";
import { expect, onTestFinished, test } from "vitest";
import { serveJson } from "../support.js";
import { importFromDocs, mockModel, nextStep, sampleAgent } from "./sample.js";

const agent = await sampleAgent();

/** Runs an example of docs/hosts.md, which must get from the catalogue to a file. */
async function expectAnswer(example, ...args) {
  const { ask } = await importFromDocs(example);
  expect(await ask(agent, "How hot?", ...args)).toBe("75");
}

async function endpoint(answer) {
  const server = await serveJson((request) => answer(nextStep(request), request));
  onTestFinished(server.close);
  return { baseURL: server.url, apiKey: "none", maxRetries: 0 };
}

const PATH_SCHEMA = { type: "object", required: ["name", "path"], additionalProperties: false };
const responseItem = ({ answer, id, tool, input }, idKey) =>
  answer
    ? { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: answer }] }
    : { type: "function_call", [idKey]: id, name: tool, arguments: JSON.stringify(input) };

test("the AI SDK", async () => {
  const model = mockModel(nextStep);
  await expectAnswer("ai-sdk.ts", model);
  expect(model.doGenerateCalls[0].tools).toMatchObject([
    { inputSchema: { properties: { name: { enum: ["flat", "module", "tea"] } } } },
    { inputSchema: PATH_SCHEMA },
  ]);
});

test("OpenAI's Chat Completions", async () => {
  const options = await endpoint(({ answer, id, tool, input }, { tools }) => {
    if (tools[1].function.parameters.additionalProperties !== false || !tools[1].function.strict) return 400;
    const call = { id, type: "function", function: { name: tool, arguments: JSON.stringify(input) } };
    return {
      choices: [{ message: { role: "assistant", ...(answer ? { content: answer } : { tool_calls: [call] }) } }],
    };
  });
  await expectAnswer("openai.ts", new OpenAI(options), "mock");
});

test("OpenAI's Responses", async () => {
  const client = new OpenAI(
    await endpoint((step) => ({ object: "response", output: [responseItem(step, "call_id")] })),
  );
  const session = await agent.session();
  const tools = responsesTools(session);
  const input = [{ role: "system", content: session.systemPrompt() }];
  const ask = () => client.responses.create({ model: "mock", input, tools: tools.definitions });
  for (const _ of [1, 2]) input.push(await tools.run((await ask()).output[0]));
  expect([(await ask()).output_text, input[2]]).toEqual([
    "75",
    { type: "function_call_output", call_id: "2", output: "Use 75 degrees." },
  ]);
  expect(tools.definitions[1]).toMatchObject({ type: "function", name: "read_skill_file", parameters: PATH_SCHEMA });
  expect(await tools.run({ call_id: "3", name: "constructor", arguments: "{}" })).toBeUndefined();
  expect((await tools.run({ call_id: "4", name: "load_skill", arguments: "{" })).output).toBe('Give "name" as text.');
});

test("Anthropic's Messages", async () => {
  const options = await endpoint(({ answer, id, tool, input }, { tools }) =>
    tools[1].input_schema.type === "object"
      ? { content: [answer ? { type: "text", text: answer } : { type: "tool_use", id, name: tool, input }] }
      : 400,
  );
  await expectAnswer("anthropic.ts", new Anthropic(options), "mock");
});

test("@openai/agents", async () => {
  await expectAnswer("openai-agents.ts", {
    getResponse: async ({ systemInstructions, input }) => ({
      usage: new Usage(),
      output: [responseItem(nextStep([systemInstructions, input]), "callId")],
    }),
  });
});

test("LangChain", async () => {
  class Model extends BaseChatModel {
    _llmType() {
      return "mock";
    }
    bindTools = () => this;
    async _generate(messages) {
      const { answer = "", id, tool, input } = nextStep(messages.map(({ content }) => content));
      return {
        generations: [
          {
            text: answer,
            message: new AIMessage({ content: answer, tool_calls: answer ? [] : [{ id, name: tool, args: input }] }),
          },
        ],
      };
    }
  }
  await expectAnswer("langchain.ts", new Model({}));
});
