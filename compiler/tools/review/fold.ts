/** Folds whole files of prose, which git shows as well, so that they do not bury the rest of a report. */

import { type Change, type DiffReport, type Hunk, hostInReason } from "./change.js";
import { hostsIn } from "./hosts.js";

export interface Folded extends Change {
  /** The lines to show in place of `hunks`, and how many that leaves out. */
  fold?: { hunks: Hunk[]; hidden: number };
}

const MOST_UNFOLDED_LINES = 30;

function fold(change: Change): Folded {
  const { kind, file, reasons, hunks = [] } = change;
  const lines = hunks.flatMap((hunk) => hunk.lines);
  // The text of a source, a module or an include is in no diff of git's.
  const isWhole = /^(body|file)-removed$/.test(kind) || (/^(body|file)-added$/.test(kind) && file !== undefined);
  if (!isWhole || lines.length <= MOST_UNFOLDED_LINES || !reasons.every(hostInReason)) return change;
  // What makes the change sensitive stays in sight: the first link to each new host.
  const unseen = new Set(reasons.map(hostInReason));
  const kept = lines.flatMap((line, index) => {
    const hosts = unseen.size > 0 ? [...hostsIn(line.slice(1))].filter((host) => unseen.delete(host)) : [];
    return hosts.length > 0 ? { before: 1, after: index + 1, lines: [line] } : [];
  });
  return unseen.size > 0 ? change : { ...change, fold: { hunks: kept, hidden: lines.length - kept.length } };
}

export const folded = (report: DiffReport): DiffReport => ({ ...report, changes: report.changes.map(fold) });
