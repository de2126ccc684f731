import { path } from "../../../runtime/adapters/node-builtins.js";
import { ACCEPTED_FILE, openAccepted } from "../../diff/accepted.js";
import { diffAsMarkdown } from "../../diff/as-markdown.js";
import { diffAsText } from "../../diff/as-text.js";
import type { Change, DiffReport } from "../../diff/change.js";
import { failsGate, type Gate } from "../../diff/gate.js";
import { diffAgainst, diffOutputs } from "../../pipeline/review.js";
import { loadProject } from "../../project/project.js";
import { UsageError } from "../../util/errors.js";
import { plural } from "../../util/text.js";
import { colorsFor, note, print, printJson, progress } from "../terminal.js";

interface DiffFlags extends Partial<Gate> {
  against?: string;
  mergeBase?: boolean;
  agent?: string;
  out?: string;
  accept?: boolean;
  stat?: boolean;
  format: "text" | "json" | "markdown";
}

function compare(
  [before, after]: (string | undefined)[],
  flags: DiffFlags,
): Promise<{ report: DiffReport; acceptedAtBase?: string }> {
  const { against, mergeBase } = flags;
  if (against !== undefined && !before) return diffAgainst({ ...flags, against }, note);
  if (against === undefined && before && after && !mergeBase)
    return diffOutputs(before, after).then((report) => ({ report }));
  throw new UsageError("bad-call", "Give two builds, as in `skillc diff old new`, or `--against REF [--merge-base]`.");
}

export async function diffCommand(outputs: (string | undefined)[], flags: DiffFlags): Promise<number> {
  const { accept, allow, stat, format, failOn = accept ? "sensitive" : undefined } = flags;
  if (allow && !failOn) throw new UsageError("bad-call", "--allow exempts a level from --fail-on. Give both.");
  progress("Comparing…");
  const { report: found, acceptedAtBase } = await compare(outputs, flags);
  const { root } = await loadProject({ agent: flags.agent }, () => {});
  const accepted = openAccepted(path.join(root, ACCEPTED_FILE), acceptedAtBase);
  const stopped = (changes: Change[]): Change[] =>
    changes.filter((change) => failOn && !change.accepted && failsGate(change, { failOn, allow }));
  if (accept) await accepted.save(found.changes, stopped(found.changes));
  const report = { ...found, changes: accepted.mark(found.changes) };
  const failing = stopped(report.changes).length;

  if (format === "json") printJson({ ok: failing === 0, ...report });
  else print(format === "markdown" ? diffAsMarkdown(report, stat) : diffAsText(report, colorsFor("stdout"), stat));
  if (accept)
    note(`${ACCEPTED_FILE} accepts ${plural(report.changes.filter((each) => each.accepted).length, "change")}.`);
  if (failing > 0) {
    note(`--fail-on ${failOn}: ${plural(failing, "change")} at that level or above.`);
    note(`To approve, run this again with --accept, and commit ${ACCEPTED_FILE}.`);
  }
  return failing > 0 ? 1 : 0;
}
