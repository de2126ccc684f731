import { largest } from "../util/lists.js";
import { plural } from "../util/text.js";
import { visibleLine } from "../util/visible.js";
import type { Change, DiffReport } from "./change.js";
import { failsGate } from "./gate.js";
import { byGravity, groupsOf, isLong, statRows, tokenTotals } from "./outline.js";
import { detailsOf, headline, NOTHING, ROUTING_TITLE, routingLines, tally } from "./wording.js";

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for the headings and the notice. */
const MOST_BYTES = 62_000;
const MOST_DETAIL_LINES = 120;
/** A summary leaves most of the room to the changes themselves. */
const MOST_SUMMARY_BYTES = 20_000;

const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()} [cut]` : text;

function ticks(text: string, fewest: number): string {
  const needed = largest(text.match(/`+/g) ?? [], (run) => run.length + 1);
  return "`".repeat(Math.max(fewest, needed));
}

/** Inside code, text is never markup, a link or a mention. */
function codeSpan(text: string): string {
  const safe = clip(visibleLine(text), 200);
  return safe.includes("`") ? `${ticks(safe, 1)} ${safe} ${ticks(safe, 1)}` : `\`${safe}\``;
}

function codeBlock(language: string, lines: string[], hidden: number): string {
  const text = [...lines, ...(hidden > 0 ? [`@@ ${plural(hidden, "more line")} @@`] : [])].join("\n");
  return text && `${ticks(text, 3)}${language}\n${text}\n${ticks(text, 3)}`;
}

function detailBlock(change: Change): string {
  const all = detailsOf(change);
  const lines = all.slice(0, MOST_DETAIL_LINES).map((line) => clip(line, change.words ? 3000 : 1000));
  return codeBlock(change.hunks || lines.length > 1 ? "diff" : "text", lines, all.length - lines.length);
}

function summaryBlock(report: DiffReport, mostBytes: number): string {
  const all = statRows(report).map(({ level, text }) => `${level.padEnd(9)}  ${clip(text, 200)}`);
  let room = mostBytes;
  const lines = all.filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  return codeBlock("text", lines, all.length - lines.length);
}

/** With `stat`, only the summary. */
export function diffAsMarkdown(report: DiffReport, stat = false): string {
  const head = "## What changed for the model";
  if (report.changes.length === 0) return `${head}\n\n${NOTHING}`;
  const opening = [head, tally(report.changes)];
  if (stat || isLong(report))
    opening.push(tokenTotals(report), summaryBlock(report, stat ? MOST_BYTES : MOST_SUMMARY_BYTES));
  if (stat) return opening.join("\n\n");

  const shown = new Map<Change, string[]>();
  const routes = codeBlock(
    "text",
    routingLines(report).map((line) => clip(line, 250)),
    0,
  );
  const routing = routes ? [`### ${ROUTING_TITLE}`, routes] : [];
  let room = MOST_BYTES - Buffer.byteLength([...opening, ...routing].join("\n\n"));
  let isCut = false;
  const add = (change: Change, text: string): void => {
    const size = Buffer.byteLength(text) + 2;
    if (size > room) isCut = true;
    else if (text) {
      room -= size;
      shown.set(change, [...(shown.get(change) ?? []), text]);
    }
  };
  // Room goes first to what a gate stops and its text, then to the rest. In each, headlines come before details.
  const isGrave = (change: Change): boolean => !change.accepted && failsGate(change, { failOn: "sensitive" });
  const sorted = byGravity(report.changes);
  for (const tier of [sorted.filter(isGrave), sorted.filter((change) => !isGrave(change))]) {
    for (const change of tier) if (!isCut) add(change, `**${change.level}** ${headline(change, codeSpan)}`);
    for (const change of tier) if (shown.has(change)) add(change, detailBlock(change));
  }
  const groups = groupsOf(report).flatMap(({ title, changes }) => {
    const parts = changes.flatMap((change) => shown.get(change) ?? []);
    return parts.length > 0 ? [`### ${title}`, ...parts] : [];
  });
  const left = report.changes.length - shown.size;
  const notice = `_Too long for a comment: ${left > 0 ? `${plural(left, "change")} and ` : ""}some details are left out. Run \`skillc diff\` for all of it._`;
  return [...opening, ...groups, ...routing, ...(isCut ? [notice] : [])].join("\n\n");
}
