import { type ErrorCode, messageOf, SkillcError } from "./errors.js";

export const isLazy = (value: unknown): value is () => unknown => typeof value === "function";

/**
 * Returns a function that calls `get` once, passes the value through `check` and caches it. Failures are not cached. An
 * error from `get` is wrapped in a `SkillcError` with this `code`, and with `context` before its message.
 */
export function onFirstUse<Given, Value>(
  get: () => Given | PromiseLike<Given>,
  check: (given: Given) => Value,
  code: ErrorCode,
  context: string,
): () => Promise<Value> {
  let result: Promise<Value> | undefined;
  return () => {
    result ??= Promise.resolve()
      .then(() => get())
      .then(check, (error: unknown) => {
        throw new SkillcError(code, `${context}: ${messageOf(error)}`, error);
      })
      .catch((error: unknown) => {
        result = undefined;
        throw error;
      });
    return result;
  };
}
