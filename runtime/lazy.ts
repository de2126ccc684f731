import { unlessAborted } from "./deadline.js";
import { type ErrorCode, messageOf, SkillcError } from "./errors.js";

export const isLazy = (value: unknown): value is () => unknown => typeof value === "function";

/**
 * Returns a function that calls `get` once, passes the value through `check` and caches it. After a failure, or a wait
 * that its signal ended, the next call starts again. An error from `get` is wrapped in a `SkillcError` with this
 * `code`, and with `context` before its message.
 */
export function onFirstUse<Given, Value>(
  get: () => Given | PromiseLike<Given>,
  check: (given: Given) => Value,
  code: ErrorCode,
  context: string,
): (signal?: AbortSignal) => Promise<Value> {
  let result: Promise<Value> | undefined;
  return async (signal) => {
    let awaited: typeof result;
    function start(): Promise<Value> {
      result ??= Promise.resolve()
        .then(() => get())
        .then(check, (error: unknown) => {
          throw new SkillcError(code, `${context}: ${messageOf(error)}`, error);
        });
      awaited = result;
      return result;
    }
    try {
      return await unlessAborted(signal, start, code, context);
    } catch (error) {
      if (result === awaited) result = undefined;
      throw error;
    }
  };
}
