import type { Colors } from "picocolors/types.js";
import { formatBytes } from "../util/limits.js";
import { plural } from "../util/text.js";
import { visibleLine } from "../util/visible.js";
import { type Change, type DiffReport, type Exposure, LEVELS, type Word } from "./change.js";

const TITLES: Record<Exposure, string> = {
  always: "Always on",
  load: "On load",
  read: "On read",
  none: "Not shown to the model",
};

const NOTHING = "Nothing changed for the model.";

const signed = (tokens: number): string => `${tokens < 0 ? "-" : "+"}${plural(Math.abs(tokens), "token")}`;

function groupsOf({ changes, tokens }: DiffReport): { title: string; changes: Change[] }[] {
  return (Object.keys(TITLES) as Exposure[])
    .map((exposure) => ({
      title: exposure === "none" ? TITLES.none : `${TITLES[exposure]} (${signed(tokens[exposure])})`,
      changes: changes.filter((change) => change.exposure === exposure),
    }))
    .filter((group) => group.changes.length > 0);
}

function tally(changes: Change[]): string {
  const counts = LEVELS.map((level) => [changes.filter((change) => change.level === level).length, level] as const);
  return `${plural(changes.length, "change")}: ${counts.flatMap((count) => (count[0] > 0 ? count.join(" ") : [])).join(", ")}`;
}

/** `quote` is given every piece of the user's text. */
function headline(
  { kind, subagent, skill, path, field, from, tokens, bytes, reasons }: Change,
  quote: (text: string) => string,
): string {
  const subject = [subagent && `subagent ${subagent}`, skill, path].filter(Boolean).join(" > ") || "agent";
  const size = (count: number | null): string => (count === null ? "none" : formatBytes(count));
  const notes = [
    from && `was ${quote(from)}`,
    bytes && `${size(bytes.before)} to ${size(bytes.after)}`,
    tokens !== 0 && signed(tokens),
    ...reasons.map(quote),
  ].filter(Boolean);
  const what = field ? `${field} changed` : kind.replace("-", " ");
  return `${quote(subject)}: ${what}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

function markWords(words: Word[], paint: (word: Word, text: string) => string = (_, text) => text): string {
  const marks = { added: ["{+", "+}"], removed: ["[-", "-]"], same: ["", ""] };
  return words.map((word) => paint(word, marks[word.change].join(visibleLine(word.text)))).join("");
}

const hunkLines = ({ hunks = [] }: Change): string[] =>
  hunks.flatMap(({ before, after, lines }) => [`@@ -${before} +${after} @@`, ...lines.map(visibleLine)]);

export function diffAsText(report: DiffReport, colors: Colors): string {
  if (report.changes.length === 0) return NOTHING;
  const levels = { breaking: colors.red, sensitive: colors.magenta, review: colors.yellow, info: colors.dim };
  const paints: Record<string, ((text: string) => string) | undefined> = {
    "+": colors.green,
    added: colors.green,
    "-": colors.red,
    removed: colors.red,
    "@": colors.dim,
  };
  const paint = (key: string, text: string): string => paints[key]?.(text) ?? text;
  const groups = groupsOf(report).flatMap(({ title, changes }) => [
    colors.bold(title),
    ...changes.flatMap((change) => [
      `  ${levels[change.level](change.level.padEnd(9))}  ${headline(change, visibleLine)}`,
      // The gutter keeps a skill's line from passing for one of the report's, or for a command to a CI runner.
      ...[
        ...(change.words?.length ? [markWords(change.words, (word, text) => paint(word.change, text))] : []),
        ...hunkLines(change).map((line) => paint(line.charAt(0), line)),
      ].map((line) => `    ${colors.dim("|")} ${line}`.trimEnd()),
    ]),
    "",
  ]);
  return [...groups, tally(report.changes)].join("\n");
}

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for the headings and the notice. */
const MOST_BYTES = 62_000;
const MOST_DETAIL_LINES = 120;

const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()} [cut]` : text;

const ticks = (text: string, fewest: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), fewest));

/** Inside code, text is never markup, a link or a mention. */
function codeSpan(text: string): string {
  const safe = clip(visibleLine(text), 200);
  return safe.includes("`") ? `${ticks(safe, 1)} ${safe} ${ticks(safe, 1)}` : `\`${safe}\``;
}

function codeBlock(change: Change): string {
  const all = [
    ...(change.words?.length ? [` ${clip(markWords(change.words), 3000)}`] : []),
    ...hunkLines(change).map((line) => clip(line, 1000)),
  ];
  if (all.length === 0) return "";
  const hidden = all.length - MOST_DETAIL_LINES;
  const text = [
    ...all.slice(0, MOST_DETAIL_LINES),
    ...(hidden > 0 ? [`@@ ${plural(hidden, "more line")} @@`] : []),
  ].join("\n");
  return `${ticks(text, 3)}diff\n${text}\n${ticks(text, 3)}`;
}

export function diffAsMarkdown(report: DiffReport): string {
  const head = "## What changed for the model";
  if (report.changes.length === 0) return `${head}\n\n${NOTHING}`;
  // The gravest changes get room first, and every headline before any detail.
  const byGravity = report.changes.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  const shown = new Map<Change, string[]>();
  let room = MOST_BYTES;
  let isCut = false;
  const add = (change: Change, text: string): void => {
    const size = Buffer.byteLength(text) + 2;
    if (size > room) isCut = true;
    else if (text) {
      room -= size;
      shown.set(change, [...(shown.get(change) ?? []), text]);
    }
  };
  for (const change of byGravity) {
    if (!isCut)
      add(change, `**${change.level}** ${headline({ ...change, reasons: change.reasons.slice(0, 20) }, codeSpan)}`);
  }
  const left = report.changes.length - shown.size;
  for (const change of shown.keys()) add(change, codeBlock(change));
  const groups = groupsOf(report).flatMap(({ title, changes }) => [
    `### ${title}`,
    ...changes.flatMap((change) => shown.get(change) ?? []),
  ]);
  const notice = `_Too long for a comment: ${left > 0 ? `${plural(left, "change")} and ` : ""}some details are left out. Run \`skillc diff\` for all of it._`;
  return [head, tally(report.changes), ...groups, ...(isCut ? [notice] : [])].join("\n\n");
}
