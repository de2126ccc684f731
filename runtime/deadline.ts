import { type ErrorCode, messageOf, SkillcError } from "./errors.js";

/** Starts `work` and settles as it does, or rejects when the signal aborts. */
export type InTime = <Value>(work: () => Value | PromiseLike<Value>) => Promise<Value>;

/** Runs `task` with an `inTime` function that ties work to the signal. All calls of it share one abort listener. */
export async function withDeadline<Result>(
  signal: AbortSignal | undefined,
  task: (inTime: InTime) => Promise<Result>,
): Promise<Result> {
  if (!signal) return task(async (work) => work());
  let abort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(signal.reason);
  });
  aborted.catch(() => {});
  signal.addEventListener("abort", abort);
  // AbortSignal.timeout does not keep a Node process alive, which could then exit in the middle of the wait.
  const keepAlive = setInterval(() => {}, 1e9);
  try {
    return await task(async (work) => {
      signal.throwIfAborted();
      return Promise.race([work(), aborted]);
    });
  } finally {
    signal.removeEventListener("abort", abort);
    clearInterval(keepAlive);
  }
}

/** Settles as `work` does. If the signal aborts first, it rejects with a `SkillcError` of this code. */
export const unlessAborted = <Value>(
  signal: AbortSignal | undefined,
  work: () => Value | PromiseLike<Value>,
  code: ErrorCode,
  context: string,
): Promise<Value> =>
  withDeadline(signal, (inTime) => inTime(work)).catch((error: unknown) => {
    const isAbort = signal?.aborted && error === signal.reason;
    throw isAbort ? new SkillcError(code, `${context}: ${messageOf(error)}`, error) : error;
  });
