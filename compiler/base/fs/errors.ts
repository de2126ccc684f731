import { messageOf } from "../../../runtime/errors.js";

/** An invalid call or a broken environment, as opposed to a finding about the sources. */
export class UsageError extends Error {
  override readonly name = "UsageError";
  readonly code: "bad-call" | "no-agent" | "unsafe-output" | "write-failed" | "source-changed" | "git-failed";

  constructor(code: UsageError["code"], message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}

export const sourceChanged = (file: string): UsageError =>
  new UsageError("source-changed", `${file} changed after it was compiled. Build again.`);

/** Runs `write`, and turns a system error into a `UsageError` that names `target`, the path that the user gave. */
export async function writingTo<Result>(target: string, write: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await write();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    // An error from another thread is no longer a `UsageError`, but keeps its code.
    if (reasonOf(error) === "source-changed") throw new UsageError("source-changed", messageOf(error));
    throw new UsageError("write-failed", `Cannot write ${target}: ${messageOf(error)}`, error);
  }
}

export const reasonOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? String(error);

/** Returns `undefined` if `action` throws. Use it where failure only means "there is none", as for a missing file. */
export function attempt<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Runs `cleanUp` when `work` ends, or when the process exits first. */
export async function withCleanUp<Result>(cleanUp: () => unknown, work: () => Promise<Result>): Promise<Result> {
  process.on("exit", cleanUp);
  try {
    return await work();
  } finally {
    cleanUp();
    process.off("exit", cleanUp);
  }
}
