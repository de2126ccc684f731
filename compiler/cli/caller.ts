import * as z from "zod/mini";
import { fs, url } from "../../runtime/adapters/node-builtins.js";
import type { TurnOptions } from "../../runtime/api.js";
import { messageOf } from "../../runtime/errors.js";
import { UsageError } from "../base/fs/errors.js";
import { validate } from "../base/text/schema-issues.js";
import { decodeText } from "../base/text/text.js";
import { parseJson } from "../core/diagnostics/json.js";
import { callerShape, keysWithCaller } from "../core/model/caller.js";
import { keepStdoutClean } from "./terminal.js";

const schema = z.strictObject({ ...callerShape, context: z.optional(z.any()) });

/** Reads the file given to `--caller`. It is JSON, or a module, which can also export a live `context`. */
export async function readCaller(file: string): Promise<TurnOptions> {
  const invalidCaller = (problem: string): UsageError => new UsageError("bad-call", `--caller ${file}: ${problem}`);
  let data: unknown;
  try {
    if (/\.[cm]?[jt]s$/.test(file)) {
      keepStdoutClean();
      const { tsImport } = await import("tsx/esm/api");
      const exported = (await tsImport(url.pathToFileURL(file).href, import.meta.url)).default;
      // In a CommonJS project, `default` is the whole compiled module.
      data = exported?.__esModule ? exported.default : exported;
    } else {
      data = parseJson(decodeText(fs.readFileSync(file)), file, ({ line }, problem) => {
        throw new Error(`line ${line}: ${problem}`);
      })?.data;
      // The parser's objects have no prototype, which a resolver would not expect.
      data = structuredClone(data);
    }
  } catch (error) {
    throw invalidCaller(messageOf(error));
  }
  const { value, problems } = validate(schema, data, keysWithCaller(schema.shape));
  if (!value) throw invalidCaller(problems.map(({ message }) => message).join(" "));
  return value;
}
