import { sha256 } from "../../runtime/adapters/node-builtins.js";
import { FORMAT_VERSION } from "../../runtime/manifest.js";
import type { Level } from "../diagnostics/diagnostic.js";
import type { Plan } from "../model/plan.js";

/** One of the two builds that are compared. */
export interface Side extends Pick<Plan, "manifest" | "files"> {
  /** For a bundled index.js that was read from disk: what skillc makes from the rest of this build. */
  expectedIndex?: string;
}

/** An input that a baseline could not have as it was. */
export interface Uncertainty {
  input: string;
  cause: string;
  remedy: string;
  /** What is known of the input on each side, as JSON data that is the same on every machine. */
  state?: unknown;
}

/** When the model sees it: on every request, on loading the skill, on reading the file, or never. */
export type Exposure = "always" | "load" | "read" | "none";

type Subject = "skill" | "file" | "subagent";
export type ChangeKind =
  | "baseline-uncertain"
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
  /** A digest of what changed and how. Another edit to the same thing has another. */
  id: string;
  kind: ChangeKind;
  level: Level;
  exposure: Exposure;
  /** The names that lead to the subagent, joined by "/". */
  subagent?: string;
  skill?: string;
  /** A file in the skill, the source of instructions or a dynamic module, or the input that is uncertain. */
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
  /** Set where skillc.accepted lists it. */
  accepted?: true;
}

/** A request whose best match in search has moved. `null` stands for no match. */
export interface RoutingChange {
  subagent?: string;
  input: string;
  before: string | null;
  after: string | null;
}

export interface DiffReport {
  changes: Change[];
  /** The change in estimated tokens, by exposure. */
  tokens: { always: number; load: number; read: number };
  /** For the reviewer to see. It never fails the gate. */
  routing: RoutingChange[];
}

/** A change as it is found, before its level is judged. */
export interface Fact extends Omit<Change, "id" | "level" | "reasons" | "tokens"> {
  reasons?: string[];
  tokens?: number;
  /** The thing itself, before and after, as JSON data. It goes into the id. */
  content: unknown;
}

const BREAKING = /^(skill|file|subagent)-(removed|renamed)$/;

export function judge({ kind, reasons = [], tokens = 0, content, ...rest }: Fact): Change {
  let level: Level = rest.exposure === "none" ? "info" : "review";
  if (reasons.length > 0) level = "sensitive";
  if (BREAKING.test(kind) || kind === "dynamic-removed" || rest.from) level = "breaking";
  const { subagent, skill, path, field, from } = rest;
  // 128 bits, so that nobody can prepare a harmless change and a harmful one with the same id.
  const id = sha256(JSON.stringify([kind, subagent, skill, path, field, from, content])).slice(0, 32);
  return { id, kind, level, ...rest, reasons, tokens };
}

export const NO_BUILD: Side = {
  manifest: { version: FORMAT_VERSION, instructions: [], skills: [], dynamic: [], subagents: [] },
  files: [],
};

/** A side of a diff, and what may be wrong with it. */
export interface Baseline {
  side: Side;
  uncertain: Uncertainty[];
}
