import type { ToolJsonSchema } from "../tool-schema.js";
import { providerTools } from "./tool-calls.js";

export type { HostTool } from "./tool-calls.js";

type FunctionDefinition = { name: string; description: string; parameters: ToolJsonSchema; strict: boolean };

/** Returns `undefined` for invalid JSON. The tool then tells the model which arguments to send. */
function parseArguments(json: unknown): unknown {
  try {
    return JSON.parse(String(json));
  } catch {
    return undefined;
  }
}

/** Adapts a session's tools, and perhaps yours, to OpenAI's Chat Completions API. */
export const chatTools = /* @__PURE__ */ providerTools<
  { type: "function"; function: FunctionDefinition },
  { id: string; function?: { name: string; arguments: string } },
  { role: "tool"; tool_call_id: string; content: string }
>({
  define: (name, description, parameters, strict) => ({
    type: "function",
    function: { name, description, parameters, strict },
  }),
  open: (call) => ({ name: call.function?.name, input: parseArguments(call.function?.arguments) }),
  answer: (call, content) => ({ role: "tool", tool_call_id: call.id, content }),
});

/** Adapts a session's tools, and perhaps yours, to OpenAI's Responses API. */
export const responsesTools = /* @__PURE__ */ providerTools<
  { type: "function" } & FunctionDefinition,
  { call_id: string; name: string; arguments: string },
  { type: "function_call_output"; call_id: string; output: string }
>({
  define: (name, description, parameters, strict) => ({ type: "function", name, description, parameters, strict }),
  open: (call) => ({ name: call.name, input: parseArguments(call.arguments) }),
  answer: (call, output) => ({ type: "function_call_output", call_id: call.call_id, output }),
});
