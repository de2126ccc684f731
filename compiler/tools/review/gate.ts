import { LEVELS, type Level } from "../../core/diagnostics/diagnostic.js";
import type { Change } from "./change.js";

export interface Gate {
  failOn?: Level;
  allow?: Level[];
}

/** Whether a change fails `--fail-on` and has not been accepted. */
export function failsGate({ kind, level, reasons, accepted }: Change, { failOn, allow = [] }: Gate): boolean {
  // Such a change is there only with --require-bump.
  if (kind === "version-unchanged") return !accepted;
  if (accepted || !failOn) return false;
  // A breaking change that is also sensitive counts at both levels, so that `--allow breaking` does not let it through.
  const levels: Level[] = reasons.length > 0 ? [level, "sensitive"] : [level];
  return levels.some((each) => LEVELS.indexOf(each) <= LEVELS.indexOf(failOn) && !allow.includes(each));
}

export const failingChanges = (gate: Gate, changes: Change[]): Change[] =>
  changes.filter((change) => failsGate(change, gate));
