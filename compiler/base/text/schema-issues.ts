import * as z from "zod/mini";
import en from "zod/v4/locales/en.js";
import { unknownKey } from "../../../runtime/nearest.js";

export interface Problem {
  path: (string | number)[];
  message: string;
}

/** A string schema that also accepts a number, because people write an id such as 42 without quotes. */
export const text = () => z.pipe(z.union([z.string(), z.number()], "expected text"), z.transform(String));

/** Validates a hand-written file, with a message for each problem. `keysAt` returns the keys allowed at a path. */
export function validate<Value>(
  schema: z.ZodMiniType<Value>,
  input: unknown,
  keysAt: (path: Problem["path"]) => string[],
): { value?: Value; problems: Problem[] } {
  const result = schema.safeParse(input, { error: en().localeError });
  if (result.success) return { value: result.data, problems: [] };
  const problems = result.error.issues.flatMap((issue) => {
    const path = issue.path as Problem["path"];
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => ({ path: [...path, key], message: unknownKey(key, keysAt(path)) }));
    }
    const where = path.filter((step) => typeof step === "string").join(".");
    return { path, message: `${where ? `"${where}": ` : ""}${issue.message.replace(/^Invalid \w+: /, "")}.` };
  });
  return { problems };
}
