import * as z from "zod/mini";
import { text } from "../util/schema-issues.js";

const map = () => z.optional(z.record(z.string(), z.unknown()));

const principal = z.strictObject({
  principalId: text(),
  principalType: z.optional(text()),
  authenticator: z.optional(text()),
  attributes: map(),
});

/** Who a session is for, as a `--caller` file or an eval case writes it. */
export const callerShape = { auth: z.optional(z.nullable(principal)), channel: map() };

/** The keys allowed at a path of a document whose own keys are those of `shape`. */
export const keysWithCaller =
  (shape: object) =>
  (path: (string | number)[]): string[] =>
    Object.keys(path.includes("auth") ? principal.shape : shape);
