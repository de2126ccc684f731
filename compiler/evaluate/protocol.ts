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
}

export type Outcome =
  | { type: "value"; helper: Helper | undefined; value: unknown }
  | { type: "invalid"; problem: string; key?: string }
  | { type: "threw"; message: string; stack: string }
  | { type: "stalled"; what: string };

/** "ready" comes first. Each outcome ends one module, and so announces the next. */
export type Message = "ready" | Outcome;
