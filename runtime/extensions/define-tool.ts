import type { CallOptions, Tool } from "../api.js";
import { type ToolInput, type ToolKeys, toolSchema } from "../tool-schema.js";
import { type ToolFailure, tool } from "../tools.js";

interface ToolDefinition<Keys extends ToolKeys> {
  description: string;
  /** The description of each argument. A description inside an array makes the argument a list of strings. */
  input: Keys;
  /** Set to true if the tool changes nothing. */
  readOnly?: boolean;
  /** Returns the result for the model. `{ error }` marks it as a failure, in the formats that support that. */
  run(
    input: { [Key in keyof Keys]: Keys[Key] extends string ? string : string[] },
    call: CallOptions,
  ): string | ToolFailure | Promise<string | ToolFailure>;
}

/** Defines a tool for an extension. It works with every adapter and with MCP. */
export function defineTool<const Keys extends ToolKeys>(definition: ToolDefinition<Keys>): Tool {
  const { description, input, readOnly = false, run } = definition;
  const withLists = (given: ToolInput): unknown =>
    Object.fromEntries(Object.keys(input).map((key) => [key, given[key] ?? []]));
  const made = tool(description, toolSchema(input), async (given, call) => run(withLists(given) as never, call));
  return { ...made, annotations: { readOnlyHint: readOnly } };
}
