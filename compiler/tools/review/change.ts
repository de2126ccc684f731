import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { FORMAT_VERSION } from "../../../runtime/manifest.js";
import { maskCredentials } from "../../core/diagnostics/credentials.js";
import type { Level } from "../../core/diagnostics/diagnostic.js";
import type { Plan } from "../../core/model/plan.js";

/** One of the two builds that are compared. */
export interface Side extends Pick<Plan, "manifest" | "files">, Partial<Pick<Plan, "expansions">> {
  /** The index.js that skillc would generate for this build. Set when a bundled index.js was read from disk. */
  expectedIndex?: string;
}

/** An input of the baseline build that may differ from what it was at the base commit. */
export interface Uncertainty {
  input: string;
  cause: string;
  remedy: string;
  /** What is known of the input on each side. It goes into the id, so it must be the same JSON on every machine. */
  state?: unknown;
}

/** When the model sees a text: on every request, on loading the skill, on reading the file, or never. */
export type Exposure = "always" | "load" | "read" | "none";

type Subject = "skill" | "file" | "subagent";
export type ChangeKind =
  | "baseline-uncertain"
  | "version-unchanged"
  | `${Subject | "body" | "instructions" | "dynamic" | "project" | "profile"}-${"added" | "removed"}`
  | `${Subject}-renamed`
  | `${"description" | "field" | "body" | "file" | "executable" | "instructions" | "dynamic" | "output" | "config"}-changed`;

export interface Hunk {
  /** The number of the hunk's first line in the old text. `after` is the same for the new text. */
  before: number;
  after: number;
  /** Each line starts with "+", "-" or a space. The note about a missing final line break starts with "\\". */
  lines: string[];
}

export interface Word {
  change: "added" | "removed" | "same";
  text: string;
}

export interface Change {
  /** A digest of what changed and how. A different edit to the same thing gets a different id. */
  id: string;
  kind: ChangeKind;
  level: Level;
  exposure: Exposure;
  /** In the diff of a workspace, the folders of the projects that have this change. */
  projects?: string[];
  /** The profiles that have this change, unless all do. The build without a profile is "default". */
  profiles?: string[];
  /** The included or linked files, and the variables, through which the text has changed. */
  causes?: { files: string[]; variables: string[] };
  /** Where one such edit arrives, if that is in several places. It then has no `skill` of its own. */
  reaches?: Pick<Change, "subagent" | "skill" | "path">[];
  /** The subagent's path of names, such as "billing/refunds". */
  subagent?: string;
  skill?: string;
  /** A file in the skill, the source of instructions or a dynamic module, or the input that is uncertain. */
  path?: string;
  /** With `--against`, the project's file that has the new text as the model gets it, relative to the project folder. */
  file?: string;
  /** The lines that still name a skill that was removed or renamed. */
  mentions?: { file: string; line?: number; text: string }[];
  field?: string;
  /** The old name in a rename, or an alias that was removed. */
  from?: string;
  /** Why the change is sensitive. Empty if it is not. */
  reasons: string[];
  /** The change in estimated tokens. */
  tokens: number;
  words?: Word[];
  hunks?: Hunk[];
  /** The sizes of a binary file. A side that lacks the file has `null`. */
  bytes?: { before: number | null; after: number | null };
  /** Set if skillc.accepted lists the change. */
  accepted?: true;
}

/** A request whose best match in search is now another skill. `null` stands for no match. */
export interface RoutingChange {
  projects?: string[];
  profiles?: string[];
  subagent?: string;
  input: string;
  before: string | null;
  after: string | null;
}

export interface DiffReport {
  changes: Change[];
  /** The change in estimated tokens, by exposure. */
  tokens: { always: number; load: number; read: number };
  /** Shown for information only. Routing changes never fail `--fail-on`. */
  routing: RoutingChange[];
}

/** A change before `classify` has given it a level and an id. */
export interface Fact extends Omit<Change, "id" | "level" | "reasons" | "tokens"> {
  reasons?: string[];
  /** The hosts that it newly links to. Each becomes a reason. */
  hosts?: string[];
  tokens?: number;
  /** Where in the sources its text changed, if the text was expanded. Only `joinProfileReports` sees this. */
  sourceLines?: string[];
  /** The changed content, before and after, as JSON data. It goes into the id. */
  content: unknown;
}

/** Starts the reason for a link to a host that the text did not have. */
export const NEW_HOST = "new URL host";

export const hostInReason = (reason: string): string | undefined =>
  reason.startsWith(NEW_HOST) ? reason.slice(NEW_HOST.length + 1) : undefined;

const BREAKING = /^(skill|file|subagent|project|profile)-(removed|renamed)$/;

/** A report is often posted in public. Text that stays is never masked, because the reviewer must see all of it. */
function withoutRemovedCredentials<Shown extends Pick<Change, "hunks" | "words">>(shown: Shown): Shown {
  const maskLine = (line: string): string => (line.startsWith("-") ? maskCredentials(line) : line);
  const hunks = shown.hunks?.map((hunk) => ({ ...hunk, lines: hunk.lines.map(maskLine) }));
  const words = shown.words?.map(({ change, text }) => ({
    change,
    text: change === "removed" ? maskCredentials(text) : text,
  }));
  return { ...shown, ...(hunks && { hunks }), ...(words && { words }) };
}

export function classify({ kind, reasons: given = [], hosts = [], tokens = 0, content, ...rest }: Fact): Change {
  const reasons = [...new Set([...given, ...hosts.map((host) => `${NEW_HOST} ${host}`)])];
  let level: Level = rest.exposure === "none" ? "info" : "review";
  if (reasons.length > 0) level = "sensitive";
  if (BREAKING.test(kind) || kind === "dynamic-removed" || rest.from) level = "breaking";
  const { subagent, skill, path, field, from } = rest;
  // 128 bits, so that nobody can prepare a harmless change and a harmful one with the same id.
  const id = sha256(JSON.stringify([kind, subagent, skill, path, field, from, content])).slice(0, 32);
  return { id, kind, level, ...withoutRemovedCredentials(rest), reasons, tokens };
}

export const NO_BUILD: Side = {
  manifest: { version: FORMAT_VERSION, instructions: [], skills: [], dynamic: [], subagents: [] },
  files: [],
};

/** The old side of a diff, with the inputs that could not be reproduced as they were. */
export interface Baseline {
  side: Side;
  uncertain: Uncertainty[];
}
