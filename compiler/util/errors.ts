import { messageOf } from "../../runtime/errors.js";
import { reasonOf } from "./text.js";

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
