import { messageOf } from "../../runtime/errors.js";
import { UsageError } from "../model/skill.js";

/** Runs `write`, and puts a refusal by the system in terms of the place that the user named. */
export async function writingTo<Result>(target: string, write: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await write();
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError("write-failed", `Cannot write ${target}: ${messageOf(error)}`, error);
  }
}
