import * as z from "zod/mini";
import { text } from "../../base/text/schema-issues.js";

const map = () => z.optional(z.record(z.string(), z.unknown()));

const principal = z.strictObject({
  principalId: text(),
  principalType: z.optional(text()),
  authenticator: z.optional(text()),
  attributes: map(),
});

/** The schema of a session's caller, in a `--caller` file or an eval case. */
export const callerShape = { auth: z.optional(z.nullable(principal)), channel: map() };

/** Lists the keys allowed at a path of a document, for "did you mean" hints. `shape` has the top-level keys. */
export const keysWithCaller =
  (shape: object) =>
  (path: (string | number)[]): string[] =>
    Object.keys(path.includes("auth") ? principal.shape : shape);
