import { parse } from "jsonc-parser";
import { isRecord } from "../../../runtime/fields.js";

/** A config as it was written, which may not be valid. */
export type Settings = Record<string, unknown>;

/** Reads what it can of a config, or of a package.json. An old commit's config need not be valid today. */
export function settingsIn(text = ""): Settings {
  const data: unknown = parse(text.replace(/^\ufeff/, ""), [], { allowTrailingComma: true });
  return isRecord(data) ? data : {};
}

export const listIn = (value: unknown): string[] =>
  Array.isArray(value) ? value.flatMap((each) => (typeof each === "string" && each.trim()) || []) : [];
