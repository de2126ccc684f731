import { compareText } from "../../../runtime/paths.js";
import { groupBy, largest } from "../../base/text/lists.js";
import { someOf } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { LEVELS, type Level } from "../../core/diagnostics/diagnostic.js";
import { type Change, type DiffReport, type Exposure, hostInReason, NEW_HOST } from "./change.js";
import { inProfiles, isUncertainty, notesOnCauses, placeOf, signed, whatChanged } from "./wording.js";

/** Sorts, groups and summarises the changes of a diff, for all formats. */

export interface Group {
  title: string;
  changes: Change[];
}

const EXPOSURE_TITLES: Record<Exposure, string> = {
  always: "Always on",
  load: "On load",
  read: "On read",
  none: "Not shown to the model",
};

/** A diff longer than this, about two screens, starts with a summary. */
const MOST_LINES_WITHOUT_SUMMARY = 80;

export function isLong({ changes }: DiffReport): boolean {
  const linesOf = ({ hunks = [] }: Change): number => hunks.reduce((sum, { lines }) => sum + 1 + lines.length, 2);
  return changes.reduce((sum, change) => sum + linesOf(change), 0) > MOST_LINES_WITHOUT_SUMMARY;
}

/** A lower rank is more severe. Accepted changes come last, because they need no more attention. */
const rankOf = (change: Change): number =>
  (isUncertainty(change) ? -1 : LEVELS.indexOf(change.level)) + (change.accepted ? LEVELS.length + 1 : 0);

/** Sorts the most severe changes first, and keeps each skill's changes together within a level. */
export const bySeverity = (changes: Change[]): Change[] =>
  changes.toSorted(
    (a, b) =>
      rankOf(a) - rankOf(b) ||
      compareText(a.subagent ?? "", b.subagent ?? "") ||
      compareText(a.skill ?? "", b.skill ?? ""),
  );

const groupByTitle = (changes: Change[], titleOf: (change: Change) => string): Group[] =>
  [...groupBy(changes, titleOf)].map(([title, members]) => ({ title, changes: members }));

/** Groups a short diff by when the model sees each change, and a long one by level. */
export function groupsOf(report: DiffReport): Group[] {
  const { changes, tokens } = report;
  const known = changes.filter((change) => !isUncertainty(change));
  const byLevel = ({ level, accepted }: Change): string =>
    accepted ? "Accepted" : level.replace(/./, (first) => first.toUpperCase());
  const byExposure = ({ exposure }: Change): string =>
    exposure === "none" ? EXPOSURE_TITLES.none : `${EXPOSURE_TITLES[exposure]} (${signed(tokens[exposure])})`;
  return [
    ...groupByTitle(changes.filter(isUncertainty), () => "May hide other changes"),
    ...(isLong(report) ? groupByTitle(bySeverity(known), byLevel) : groupByTitle(known, byExposure)),
  ];
}

export const DECISIONS_TITLE = "To decide";

const MOST_DECISIONS = 15;

/** Lists what a long diff asks its reviewer to approve: each cause once, with where it is. */
export function decisionLines(report: DiffReport, quote: (text: string) => string): string[] {
  const open = isLong(report) ? bySeverity(report.changes).filter(({ accepted }) => !accepted) : [];
  const causes = open.flatMap((change) => {
    const { kind, level, reasons } = change;
    const ofKind = level === "breaking" || kind === "version-unchanged" || isUncertainty(change);
    const own = [...(ofKind ? [whatChanged(change)] : []), ...(isUncertainty(change) ? [] : reasons)];
    return own.map((cause) => {
      const host = hostInReason(cause);
      return host ? { cause: NEW_HOST, item: host } : { cause, item: placeOf(change) };
    });
  });
  const lines = [...groupBy(causes, ({ cause }) => cause)].map(([cause, same]) => {
    const items = [...new Set(same.map(({ item }) => item))];
    return `${quote(cause)} (${items.length}): ${someOf(items.map(quote))}`;
  });
  const rest = lines.length - MOST_DECISIONS;
  return rest > 0 ? [...lines.slice(0, MOST_DECISIONS), `and ${rest} more, below`] : lines;
}

export const tokenTotals = ({ tokens }: DiffReport): string =>
  `${signed(tokens.always)} always on, ${signed(tokens.load)} on load, ${signed(tokens.read)} on read`;

function summaryOf(changes: Change[]): string {
  const whole = changes.find(({ kind }) => /^skill-(added|removed)$/.test(kind));
  const counts = groupByTitle(whole ? [whole] : changes, (change) =>
    change.kind === "skill-renamed" ? `renamed from ${change.from}` : whatChanged(change),
  ).map(({ title, changes: { length } }) => (length > 1 ? title.replace(/^file\b/, `${length} files`) : title));
  const marks = changes.flatMap(({ hunks = [] }) => hunks.flatMap(({ lines }) => lines.map((line) => line.charAt(0))));
  const [added, removed] = ["+", "-"].map((mark) => marks.filter((each) => each === mark).length);
  const reasons = [...new Set(changes.flatMap((change) => (isUncertainty(change) ? [] : change.reasons)))];
  const projects = [
    ...new Set(changes.flatMap(({ kind, projects = [] }) => (kind.startsWith("project-") ? [] : projects))),
  ];
  const notes = [
    projects.length > 0 && `in ${someOf(projects)}`,
    changes.every(({ profiles }) => profiles) &&
      inProfiles([...new Set(changes.flatMap(({ profiles = [] }) => profiles))]),
    ...notesOnCauses(changes.find(({ causes }) => causes) ?? (changes[0] as Change)),
    (added || removed) && `+${added} -${removed} lines`,
    ...reasons.slice(0, 2),
    reasons.length > 2 && `${reasons.length - 2} more`,
    changes.every(({ accepted }) => accepted) && "accepted",
  ].filter(Boolean);
  return `${counts.join(", ")}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

/** Returns the summary: one row for each skill and for each file outside a skill, most severe first. */
export function statRows({ changes }: DiffReport): { level: Level; text: string }[] {
  const groups = groupByTitle(bySeverity(changes), ({ subagent, skill, path }) =>
    placeOf({ subagent, skill: skill ?? path }),
  );
  const longestTitle = largest(groups, ({ title }) => title.length);
  const width = Math.min(40, longestTitle);
  return groups.map(({ title, changes: own }) => ({
    level: (own[0] as Change).level,
    text: visibleLine(`${title.padEnd(width)}  ${summaryOf(own)}`),
  }));
}
