import * as z from "zod/mini";
import { fs, path } from "../../runtime/adapters/node-builtins.js";
import type { TurnOptions } from "../../runtime/api.js";
import { messageOf } from "../../runtime/errors.js";
import { callerShape, keysWithCaller } from "../model/caller.js";
import { UsageError } from "../util/errors.js";
import { validate } from "../util/schema-issues.js";
import { decodeText } from "../util/text.js";
import { keepStdoutClean } from "./terminal.js";

const schema = z.strictObject({ ...callerShape, context: z.optional(z.any()) });

/** What `--caller` names: JSON, or a module, which can also make a live `context`. */
export async function readCaller(file: string): Promise<TurnOptions> {
  const refusal = (problem: string): UsageError => new UsageError("bad-call", `--caller ${file}: ${problem}`);
  let written: unknown;
  try {
    if (/\.[cm]?[jt]s$/.test(file)) {
      keepStdoutClean();
      written = await (await import("../util/import-default.js")).importDefault(path.resolve(file));
    } else written = JSON.parse(decodeText(fs.readFileSync(file)));
  } catch (error) {
    throw refusal(messageOf(error));
  }
  const { value, problems } = validate(schema, written, keysWithCaller(schema.shape));
  if (!value) throw refusal(problems.map(({ message }) => message).join(" "));
  return value;
}
