import type { ToolJsonSchema } from "../tool-schema.js";
import { providerTools } from "./tool-calls.js";

export type { HostTool } from "./tool-calls.js";

/** Adapts a session's tools, and perhaps yours, to Anthropic's Messages API. */
export const messagesTools = /* @__PURE__ */ providerTools<
  { name: string; description: string; input_schema: ToolJsonSchema },
  { id: string; name: string; input: unknown },
  { type: "tool_result"; tool_use_id: string; content: string; is_error?: true }
>({
  define: (name, description, schema) => ({ name, description, input_schema: schema }),
  open: (call) => call,
  answer: (call, content, isError) => ({
    type: "tool_result",
    tool_use_id: call.id,
    content,
    ...(isError && { is_error: true }),
  }),
});
