import { type ToolInput, type ToolKeys, toolSchema } from "../tool-schema.js";
import { type Miss, type Tool, tool } from "../tools.js";

interface ToolDefinition<Keys extends ToolKeys> {
  description: string;
  /** What each argument means. A description in brackets stands for a list of text. */
  input: Keys;
  /** True if it changes nothing. */
  readOnly?: boolean;
  /** Gives the model's answer. `{ error }` marks it as a failure, in the formats that can. */
  run(
    input: { [Key in keyof Keys]: Keys[Key] extends string ? string : string[] },
  ): string | Miss | Promise<string | Miss>;
}

/** A tool for an extension, which every adapter and MCP can offer. */
export function defineTool<const Keys extends ToolKeys>(definition: ToolDefinition<Keys>): Tool {
  const { description, input, readOnly = false, run } = definition;
  const withLists = (given: ToolInput): unknown =>
    Object.fromEntries(Object.keys(input).map((key) => [key, given[key] ?? []]));
  const made = tool(description, toolSchema(input), async (given) => run(withLists(given) as never));
  return { ...made, annotations: { readOnlyHint: readOnly } };
}
