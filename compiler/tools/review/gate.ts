import { LEVELS, type Level } from "../../core/diagnostics/diagnostic.js";
import type { Change } from "./change.js";

export interface Gate {
  failOn: Level;
  allow?: Level[];
}

/**
 * Whether a change fails `--fail-on`. A breaking change that is also sensitive counts at both levels, so that `--allow
 * breaking` does not let it through.
 */
export function failsGate({ level, reasons }: Change, { failOn, allow = [] }: Gate): boolean {
  const levels: Level[] = reasons.length > 0 ? [level, "sensitive"] : [level];
  return levels.some((each) => LEVELS.indexOf(each) <= LEVELS.indexOf(failOn) && !allow.includes(each));
}
