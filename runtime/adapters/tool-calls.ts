import type { CallOptions, Session } from "../api.js";
import type { ToolJsonSchema } from "../tool-schema.js";
import { callTool } from "../tools.js";

/** A session's tools in one provider's format. */
export interface ProviderTools<Definition, Call, Result> {
  /** The value for the request's `tools`. Read it again for each request, because it changes with the session. */
  readonly definitions: Definition[];
  /**
   * Runs a tool call. Returns the result to add to the history, or `undefined` if the call is for some other tool. A
   * number for `options` is ignored, so that `calls.map(run)` works.
   */
  run(call: Call, options?: CallOptions | number): Promise<Result | undefined>;
}

interface Format<Definition, Call, Result> {
  define(name: string, description: string, schema: ToolJsonSchema): Definition;
  open(call: Call): { name: string | undefined; input: unknown };
  answer(call: Call, text: string, isError: boolean): Result;
}

export function providerTools<Definition, Call, Result>(
  session: Session,
  format: Format<Definition, Call, Result>,
): ProviderTools<Definition, Call, Result> {
  // A tool that was offered once must still answer after its last skill is disabled.
  const offered = new Map(Object.entries(session.tools()));
  return {
    get definitions() {
      return Object.entries(session.tools()).map(([name, tool]) => {
        offered.set(name, tool);
        return format.define(name, tool.description, tool.jsonSchema());
      });
    },
    async run(call, options) {
      const { name = "", input } = format.open(call);
      const tool = offered.get(name);
      const answer = tool && (await callTool(tool, input, Object(options)));
      return answer && format.answer(call, answer.text, answer.isError);
    },
  };
}
