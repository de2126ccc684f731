import { formatBytes } from "../../base/text/limits.js";
import { plural, someOf } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { LEVELS } from "../../core/diagnostics/diagnostic.js";
import type { Change, DiffReport, Word } from "./change.js";
import type { Folded } from "./fold.js";

/** The words for a change, which every format shares. */

export const NO_CHANGES = "Nothing changed for the model.";

export const signed = (tokens: number): string => `${tokens < 0 ? "-" : "+"}${plural(Math.abs(tokens), "token")}`;

export function tally(changes: Change[]): string {
  const counts = LEVELS.map((level) => [changes.filter((change) => change.level === level).length, level] as const);
  const accepted = changes.filter((change) => change.accepted).length;
  const levels = counts.flatMap((count) => (count[0] > 0 ? count.join(" ") : [])).join(", ");
  return `${plural(changes.length, "change")}: ${levels}${accepted > 0 ? ` (${accepted} accepted)` : ""}`;
}

export const placeOf = ({ subagent, skill, path }: Partial<Change>): string =>
  [subagent && `subagent ${subagent}`, skill, path].filter(Boolean).join(" > ") || "agent";

export const whatChanged = ({ kind, field }: Change, quote: (text: string) => string = String): string =>
  field ? `${kind === "config-changed" ? quote(field) : field} changed` : kind.replace("-", " ");

export const isUncertainty = ({ kind }: Change): boolean => kind === "baseline-uncertain";

export const inProfiles = (profiles: string[], quote: (text: string) => string = String): string =>
  `${profiles.length > 1 ? "profiles" : "profile"} ${quote(profiles.join(", "))}`;

export function notesOnCauses({ path, causes, reaches }: Change, quote: (text: string) => string = String): string[] {
  const files = causes?.files.filter((file) => !reaches || file !== path) ?? [];
  const through = [...files, ...(causes?.variables.map((name) => `the variable ${name}`) ?? [])];
  return [
    ...(through.length > 0 ? [`through ${quote(someOf(through))}`] : []),
    ...(reaches ? [`reaches ${quote(someOf(reaches.map(placeOf)))}`] : []),
  ];
}

const MOST_REASONS = 20;

/** Describes a change in one line. Every piece of the author's text goes through `quote`. */
export function headline(change: Change, quote: (text: string) => string): string {
  const { kind, projects, profiles, from, tokens, bytes, accepted } = change;
  // The reasons of an uncertain input are whole sentences, so `detailsOf` shows them instead.
  const reasons = isUncertainty(change) ? [] : change.reasons;
  const size = (count: number | null): string => (count === null ? "none" : formatBytes(count));
  const notes = [
    accepted && "accepted",
    projects && !kind.startsWith("project-") && `in ${quote(someOf(projects))}`,
    profiles && inProfiles(profiles, quote),
    ...notesOnCauses(change, quote),
    from && `was ${quote(from)}`,
    change.mentions && `still named on ${plural(change.mentions.length, "line")}`,
    bytes && `${size(bytes.before)} to ${size(bytes.after)}`,
    tokens !== 0 && signed(tokens),
    ...reasons.slice(0, MOST_REASONS).map(quote),
    reasons.length > MOST_REASONS && `${reasons.length - MOST_REASONS} more`,
  ].filter(Boolean);
  return `${quote(placeOf(change))}: ${whatChanged(change, quote)}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

/** Colours a piece of text by its mark: "+", "-", "@" or a blank. */
export type Paint = (mark: string, text: string) => string;

const MARKS = { added: ["+", "{+", "+}"], removed: ["-", "[-", "-]"], same: [" ", "", ""] } as const;

function wordLines(words: Word[], paint: Paint): string[] {
  const isRewrite = words.length === 2 && words.every(({ change }) => change !== "same");
  const pieces = words.map(({ change, text }) => {
    const [mark, open, close] = MARKS[change];
    return paint(mark, isRewrite ? mark + visibleLine(text) : open + visibleLine(text) + close);
  });
  return isRewrite || pieces.length === 0 ? pieces : [pieces.join("")];
}

/** Returns the lines that show a change's content, with hidden characters made visible. */
export function detailsOf(change: Change, paint: Paint = (_, text) => text): string[] {
  if (isUncertainty(change)) return change.reasons.map(visibleLine);
  const { words = [], hunks = [], mentions = [], fold } = change as Folded;
  const lines = (fold?.hunks ?? hunks).flatMap(({ before, after, lines }) => [`@@ -${before} +${after} @@`, ...lines]);
  const where = change.file ? `read ${change.file}, or pass --full` : "pass --full to see them";
  if (fold) lines.push(`@@ ${plural(fold.hidden, "line")} folded: ${where} @@`);
  for (const { file, line, text } of mentions) lines.push(` ${line ? `${file}:${line}` : file}: ${text}`);
  return [...wordLines(words, paint), ...lines.map((line) => paint(line.charAt(0), visibleLine(line)))];
}

export const ROUTING_TITLE = "Best match in search";

const MOST_ROUTES = 20;

/** Returns one line for each request whose best match has changed. */
export function routingLines({ routing }: DiffReport): string[] {
  const lines = routing.slice(0, MOST_ROUTES).map(({ projects, profiles, subagent, input, before, after }) => {
    const request = JSON.stringify(input.length > 100 ? `${input.slice(0, 100).toWellFormed()}…` : input);
    return visibleLine(
      `${request}: ${before ?? "no skill"} -> ${after ?? "no skill"}${subagent ? ` (subagent ${subagent})` : ""}${projects ? ` (in ${someOf(projects)})` : ""}${profiles ? ` (${inProfiles(profiles)})` : ""}`,
    );
  });
  return routing.length > MOST_ROUTES ? [...lines, `and ${routing.length - MOST_ROUTES} more`] : lines;
}
