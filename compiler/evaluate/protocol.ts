import type { Helper } from "../../runtime/define.js";

/** The name that the bundle has in stack traces. */
export const BUNDLE_NAME = "skillc-modules.js";

/** The global through which each module learns where its source is. */
export const LOCATOR = "__skillcLocate";

export interface Job {
  /** An ES module whose default export is one `() => import(…)` per author's module. */
  code: string;
  /** The first of them to run. */
  first: number;
  /** Whether each outcome is to have `reads`. */
  trace: boolean;
  /** Whether a dynamic module may be among them, which is allowed to fail for want of a variable. */
  mayBeDynamic: boolean;
}

export interface Reads {
  /** Absolute paths of files and folders. */
  files: string[];
  /** Inputs that are no file, such as "the network" or "$NAME". */
  others: string[];
}

interface Failure {
  /** It may succeed on another machine: it missed a variable, a file or a server. */
  isEnvironmental?: boolean;
}

export type Outcome =
  | { type: "value"; helper: Helper | undefined; value: unknown }
  | { type: "invalid"; problem: string; key?: string }
  | ({ type: "threw"; message: string; stack: string } & Failure)
  | ({ type: "stalled"; what: string } & Failure);

export type Traced = Outcome & { reads?: Reads };

/** "ready" comes first, unless the bundle cannot be imported. Each outcome ends one module, and so announces the next. */
export type Message = "ready" | Traced;
