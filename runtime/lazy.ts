import { type ErrorCode, messageOf, SkillcError } from "./errors.js";

export const isLazy = (value: unknown): value is () => unknown => typeof value === "function";

/**
 * Gives a function that calls the host's `get` and passes its value through `check`, once. A failure is not kept, and
 * one of `get` is thrown with this `code` and `context`.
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
