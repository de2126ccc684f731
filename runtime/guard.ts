import { SkillcError } from "./errors.js";
import { need } from "./options.js";
import { type Listener, ON_FAILURE } from "./tools.js";

/** The keys of a tool that matter here. Any others are kept as they are. */
export interface AnyTool {
  execute?(input: unknown, call?: Listener, ...others: unknown[]): unknown;
  toModelOutput?: unknown;
}

/** Returns a tool with the same definition, which does not run while `refusal` has an answer for the model. */
export function guard(name: string, tool: AnyTool, isLockable: boolean, refusal: () => string | undefined): AnyTool {
  need(tool.execute || !isLockable, name, "a tool with execute, to lock");
  if (!tool.execute) return tool;
  return {
    ...tool,
    // This is not async, because a tool may stream its result from a generator.
    execute(...args) {
      const answer = refusal();
      if (!answer) return tool.execute?.(...args);
      // The AI SDK would hand the answer to that function, which expects the tool's own result.
      if (tool.toModelOutput) return Promise.reject(new SkillcError("tool-locked", answer));
      args[1]?.[ON_FAILURE]?.();
      return Promise.resolve(answer);
    },
  };
}
