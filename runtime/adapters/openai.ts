import type { Session } from "../api.js";
import type { ToolJsonSchema } from "../tool-schema.js";
import { type ProviderTools, providerTools } from "./tool-calls.js";

type FunctionDefinition = { name: string; description: string; parameters: ToolJsonSchema; strict: true };

/** Returns `undefined` for invalid JSON. The tool then tells the model which arguments to send. */
function parseArguments(json: unknown): unknown {
  try {
    return JSON.parse(String(json));
  } catch {
    return undefined;
  }
}

/** Adapts a session's tools to OpenAI's Chat Completions API. */
export const chatTools = (
  session: Session,
): ProviderTools<
  { type: "function"; function: FunctionDefinition },
  { id: string; function?: { name: string; arguments: string } },
  { role: "tool"; tool_call_id: string; content: string }
> =>
  providerTools(session, {
    define: (name, description, parameters) => ({
      type: "function",
      function: { name, description, parameters, strict: true },
    }),
    open: (call) => ({ name: call.function?.name, input: parseArguments(call.function?.arguments) }),
    answer: (call, content) => ({ role: "tool", tool_call_id: call.id, content }),
  });

/** Adapts a session's tools to OpenAI's Responses API. */
export const responsesTools = (
  session: Session,
): ProviderTools<
  { type: "function" } & FunctionDefinition,
  { call_id: string; name: string; arguments: string },
  { type: "function_call_output"; call_id: string; output: string }
> =>
  providerTools(session, {
    define: (name, description, parameters) => ({ type: "function", name, description, parameters, strict: true }),
    open: (call) => ({ name: call.name, input: parseArguments(call.arguments) }),
    answer: (call, output) => ({ type: "function_call_output", call_id: call.call_id, output }),
  });
