import type { Plan } from "../model/skill.js";

/** One of the two builds that are compared. */
export type Side = Pick<Plan, "manifest" | "files">;

/** From the gravest. A level includes those before it. */
export const LEVELS = ["breaking", "sensitive", "review", "info"] as const;
export type Level = (typeof LEVELS)[number];

/** When the model sees it: on every request, on loading the skill, on reading the file, or never. */
export type Exposure = "always" | "load" | "read" | "none";

type Subject = "skill" | "file" | "subagent";
export type ChangeKind =
  | `${Subject | "body" | "instructions" | "dynamic"}-${"added" | "removed"}`
  | `${Subject}-renamed`
  | `${"description" | "field" | "body" | "file" | "executable" | "instructions" | "dynamic" | "output"}-changed`;

export interface Hunk {
  /** The first line, on each side. */
  before: number;
  after: number;
  /** Each starts with "+", "-" or a blank, or with "\\" for the note of a missing final line break. */
  lines: string[];
}

export interface Word {
  change: "added" | "removed" | "same";
  text: string;
}

export interface Change {
  kind: ChangeKind;
  level: Level;
  exposure: Exposure;
  /** The names that lead to the subagent, joined by "/". */
  subagent?: string;
  skill?: string;
  /** A file in the skill, or the source of instructions or a dynamic module. */
  path?: string;
  field?: string;
  /** The earlier name, in a rename, or an alias that is gone. */
  from?: string;
  /** Why it is sensitive. */
  reasons: string[];
  /** The change in estimated tokens. */
  tokens: number;
  words?: Word[];
  hunks?: Hunk[];
  /** For binary files. A side that lacks the file has `null`. */
  bytes?: { before: number | null; after: number | null };
}

export interface DiffReport {
  changes: Change[];
  /** The change in estimated tokens, by exposure. */
  tokens: { always: number; load: number; read: number };
}

/** A change as it is found, before its level is judged. */
export type Fact = Omit<Change, "level" | "reasons" | "tokens"> & { reasons?: string[]; tokens?: number };

const BREAKING = /^(skill|file|subagent)-(removed|renamed)$/;

export function judge({ kind, reasons = [], tokens = 0, ...rest }: Fact): Change {
  let level: Level = rest.exposure === "none" ? "info" : "review";
  if (reasons.length > 0) level = "sensitive";
  if (BREAKING.test(kind) || kind === "dynamic-removed" || rest.from) level = "breaking";
  return { kind, level, ...rest, reasons, tokens };
}

export const reaches = (change: Change, level: Level): boolean => LEVELS.indexOf(change.level) <= LEVELS.indexOf(level);
