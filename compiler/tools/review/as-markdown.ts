import { largest } from "../../base/text/lists.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import type { Change, DiffReport } from "./change.js";
import { failsGate } from "./gate.js";
import { bySeverity, DECISIONS_TITLE, decisionLines, groupsOf, isLong, statRows, tokenTotals } from "./outline.js";
import { detailsOf, headline, NO_CHANGES, ROUTING_TITLE, routingLines, tally } from "./wording.js";

/** GitHub refuses a comment of more than 65,536 characters. This limit leaves room for the headings and the notice. */
const MOST_BYTES = 62_000;
const MOST_DETAIL_LINES = 120;
/** A summary leaves most of the room to the changes themselves. */
const MOST_SUMMARY_BYTES = 20_000;

const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()} [cut]` : text;

function backtickFence(text: string, fewest: number): string {
  const needed = largest(text.match(/`+/g) ?? [], (run) => run.length + 1);
  return "`".repeat(Math.max(fewest, needed));
}

/** Quotes an author's text as inline code, so that GitHub cannot render it as markup, a link or a mention. */
function codeSpan(text: string): string {
  const safe = clip(visibleLine(text), 200);
  return safe.includes("`") ? `${backtickFence(safe, 1)} ${safe} ${backtickFence(safe, 1)}` : `\`${safe}\``;
}

function codeBlock(language: string, lines: string[], hidden: number): string {
  const text = [...lines, ...(hidden > 0 ? [`@@ ${plural(hidden, "more line")} @@`] : [])].join("\n");
  return text && `${backtickFence(text, 3)}${language}\n${text}\n${backtickFence(text, 3)}`;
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

/** Formats a diff as a pull request comment. With `stat`, it prints only the summary. `failing` changes fail the gate. */
export function diffAsMarkdown(report: DiffReport, stat = false, failing = 0): string {
  const head = "## What changed for the model";
  if (report.changes.length === 0) return `${head}\n\n${NO_CHANGES}`;
  const opening = [head, tally(report.changes)];
  if (failing > 0) opening.push(`**The gate fails on ${plural(failing, "change")}.**`);
  const decisions = stat ? [] : decisionLines(report, codeSpan);
  if (decisions.length > 0)
    opening.push(`### ${DECISIONS_TITLE}`, decisions.map((line) => `- ${line}`).join("\n"), "### Summary");
  if (stat || isLong(report))
    opening.push(tokenTotals(report), summaryBlock(report, stat ? MOST_BYTES : MOST_SUMMARY_BYTES));
  if (stat) return opening.join("\n\n");

  const shown = new Map<Change, string[]>();
  const routeLines = routingLines(report).map((line) => clip(line, 250));
  const routes = codeBlock("text", routeLines, 0);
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
  // The size limit is spent on breaking and sensitive changes first. Within each tier, headlines go before details.
  const isSevere = (change: Change): boolean => failsGate(change, { failOn: "sensitive" });
  const sorted = bySeverity(report.changes);
  for (const tier of [sorted.filter(isSevere), sorted.filter((change) => !isSevere(change))]) {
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
