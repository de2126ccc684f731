import { LEVELS, type Level } from "../../core/diagnostics/diagnostic.js";
import type { Change } from "./change.js";

export interface Gate {
  failOn?: Level;
  allow?: Level[];
}

/** Returns the changes that fail `--fail-on` and have not been accepted. */
export function failingChanges({ failOn, allow = [] }: Gate, changes: Change[]): Change[] {
  const fails = (level: Level): boolean =>
    failOn !== undefined && LEVELS.indexOf(level) <= LEVELS.indexOf(failOn) && !allow.includes(level);
  // A breaking change that is also sensitive counts at both levels, so that `--allow breaking` does not let it through.
  return changes.filter(
    ({ level, reasons, accepted }) => !accepted && (fails(level) || (reasons.length > 0 && fails("sensitive"))),
  );
}
