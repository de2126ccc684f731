import type { Helper } from "../../../runtime/define.js";

/** The name that the bundle has in stack traces. */
export const BUNDLE_NAME = "skillc-modules.js";

/** The global through which each module learns where its source is. */
export const LOCATOR = "__skillcLocate";

export interface Job {
  /** An ES module whose default export is one `() => import(…)` per author's module. */
  code: string;
  /** The index of the first module to run. */
  first: number;
  /** Whether to record `reads` in each outcome. */
  trace: boolean;
  /** Whether any module may be dynamic. A dynamic module may fail because an environment variable is missing. */
  mayBeDynamic: boolean;
}

export interface Reads {
  /** Absolute paths of files and folders. */
  files: string[];
  /** Inputs that are not files, such as "the network" or "$NAME". */
  others: string[];
}

interface Failure {
  /** The module lacked a variable, a file or a server, so it may succeed on another machine. */
  isEnvironmental?: boolean;
}

export type Outcome =
  | { type: "value"; helper: Helper | undefined; value: unknown }
  | { type: "invalid"; problem: string; key?: string }
  | ({ type: "threw"; message: string; stack: string } & Failure)
  | ({ type: "stalled"; what: string } & Failure);

export type Traced = Outcome & { reads?: Reads };

/** "ready" comes first, unless the bundle cannot be imported. Then comes one outcome per module, in order. */
export type Message = "ready" | Traced;
