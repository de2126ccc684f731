import type { CallOptions, Session } from "../api.js";
import { isRecord } from "../fields.js";
import type { ToolJsonSchema } from "../tool-schema.js";
import { callTool } from "../tools.js";

/** A session's tools in one provider's format. */
export interface ProviderTools<Definition, Call, Result> {
  /** The value for the request's `tools`. Unless you passed tools of your own, it changes with the session. */
  readonly definitions: Definition[];
  /**
   * Runs a tool call. Returns the result to add to the history, or `undefined` if the call is for some other tool. A
   * number for `options` is ignored, so that `calls.map(run)` works.
   */
  run(call: Call, options?: CallOptions | number): Promise<Result | undefined>;
}

/** One of the host's own tools. */
export interface HostTool {
  description: string;
  /** Returns the JSON Schema of the input, which must describe an object. */
  jsonSchema(): object;
  /** Gets the model's input unchecked. A result that is not text is sent as JSON. */
  execute(input: never, call: { abortSignal?: AbortSignal }): unknown;
}

interface Format<Definition, Call, Result> {
  /** `isStrict` is set for skillc's own schemas, which keep to the rules of OpenAI's strict mode. */
  define(name: string, description: string, schema: ToolJsonSchema, isStrict: boolean): Definition;
  open(call: Call): { name: string | undefined; input: unknown };
  answer(call: Call, text: string, isError: boolean): Result;
}

/** Returns a provider's adapter. Given the host's tools, even `{}`, it offers what `guardTools` makes of them. */
export const providerTools =
  <Definition, Call, Result>(format: Format<Definition, Call, Result>) =>
  (session: Session, hostTools?: Record<string, HostTool>): ProviderTools<Definition, Call, Result> => {
    // A number is ignored, so that `sessions.map(chatTools)` works.
    const guarded = isRecord(hostTools) ? session.guardTools(hostTools) : undefined;
    const current = (): [string, HostTool][] => Object.entries(guarded ?? session.tools());
    // A tool that was offered once must still answer after its last skill is disabled.
    const offered = new Map(current());
    return {
      get definitions() {
        return current().map(([name, tool]) => {
          offered.set(name, tool);
          return format.define(name, tool.description, tool.jsonSchema() as ToolJsonSchema, !hostTools?.[name]);
        });
      },
      async run(call, options) {
        const { name = "", input } = format.open(call);
        const tool = offered.get(name);
        const answer = tool && (await callTool(tool, input, Object(options)));
        return answer && format.answer(call, answer.text, answer.isError);
      },
    };
  };
