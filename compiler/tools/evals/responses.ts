/** Carries a Chat Completions conversation over the Responses API, which reasoning models need in order to call tools. */

import type OpenAI from "openai";

export type ChatRequest = Pick<OpenAI.ChatCompletionCreateParamsNonStreaming, "messages" | "tools">;

/** What each of the model's messages was made from. Its reasoning has to be sent back with its tool calls. */
const originals = new WeakMap<object, OpenAI.Responses.ResponseOutputItem[]>();

function itemsOf(message: OpenAI.ChatCompletionMessageParam): unknown[] {
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.tool_call_id, output: message.content }];
  return originals.get(message) ?? [message];
}

export const toResponses = ({ messages, tools }: ChatRequest) =>
  ({
    input: messages.flatMap(itemsOf) as OpenAI.Responses.ResponseInput,
    tools: tools?.flatMap((tool) =>
      tool.type === "function" ? ({ type: "function", ...tool.function } as OpenAI.Responses.Tool) : [],
    ),
    store: false,
    include: ["reasoning.encrypted_content"],
  }) satisfies OpenAI.Responses.ResponseCreateParamsNonStreaming;

export function toCompletion({
  output = [],
  error,
  incomplete_details: cut,
}: OpenAI.Responses.Response): OpenAI.ChatCompletion {
  const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
  const texts = parts.flatMap((part) => (part.type === "output_text" ? part.text : []));
  const message = {
    role: "assistant",
    content: texts.length > 0 ? texts.join("") : null,
    refusal: parts.find((part) => part.type === "refusal")?.refusal,
    tool_calls: output
      .filter((item) => item.type === "function_call")
      .map(({ call_id: id, name, arguments: input }) => ({
        id,
        type: "function",
        function: { name, arguments: input },
      })),
  };
  originals.set(message, output);
  const reason = cut?.reason === "max_output_tokens" ? "length" : cut?.reason;
  return { error, choices: [{ message, finish_reason: reason }] } as unknown as OpenAI.ChatCompletion;
}
