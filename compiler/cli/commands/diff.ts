import { path } from "../../../runtime/adapters/node-builtins.js";
import { UsageError } from "../../base/fs/errors.js";
import { plural } from "../../base/text/text.js";
import { loadProject } from "../../core/project/load.js";
import type { Project } from "../../core/project/project.js";
import { untilWritten } from "../../stages/output/change.js";
import { finishKilledEdit } from "../../stages/output/writer.js";
import { ACCEPTED_FILE, openAccepted } from "../../tools/review/accepted.js";
import { failingChanges } from "../../tools/review/gate.js";
import { diffOutputs } from "../../tools/review/outputs.js";
import { type Compared, diffAgainst } from "../../tools/review/repository.js";
import { checkGate, type ReportFlags, showDiff } from "../show-diff.js";
import { note, print, progress } from "../terminal.js";

interface DiffFlags extends ReportFlags {
  against?: string;
  mergeBase?: boolean;
  agent?: string;
  out?: string;
  profile?: string;
  accept?: boolean;
  requireBump?: boolean;
}

function compare([before, after]: (string | undefined)[], flags: DiffFlags, project: Project): Promise<Compared> {
  const { against, mergeBase } = flags;
  if (against !== undefined && !after) return diffAgainst({ ...flags, against }, note);
  if (against === undefined && before && after && !mergeBase)
    return diffOutputs(before, after, project, flags.requireBump).then((report) => ({ report }));
  throw new UsageError(
    "bad-call",
    "Name what to compare with, as in `skillc diff --against HEAD`. Or give two builds, as in `skillc diff old new`.",
  );
}

/** CI compares a merge commit with its parent. On the author's branch, the same ref would mean another commit. */
function howToApprove({ against, failOn, allow = [], requireBump }: DiffFlags): string {
  const gate = [
    failOn && `--fail-on ${failOn}`,
    ...allow.map((level) => `--allow ${level}`),
    requireBump && "--require-bump",
  ]
    .filter(Boolean)
    .join(" ");
  const step =
    process.env.CI && against !== undefined
      ? `run \`skillc diff --against BASE_BRANCH... ${gate} --accept\` on your branch`
      : "run this again with --accept";
  return `To approve, ${step}, and commit ${ACCEPTED_FILE}.`;
}

export async function diffCommand(outputs: (string | undefined)[], given: DiffFlags): Promise<number> {
  const agent = given.agent ?? (given.against !== undefined && !outputs[1] ? outputs[0] : undefined);
  const flags = { ...given, agent, failOn: given.failOn ?? (given.accept ? "sensitive" : undefined) };
  checkGate(flags);
  progress("Comparing…");
  if (flags.accept) await finishKilledEdit(flags);
  const project = await loadProject(
    { agent: flags.agent, orLibrary: true, profile: flags.against === undefined ? flags.profile : undefined },
    () => {},
  );
  const { report: found, all = found.changes, acceptedAtBase } = await compare(outputs, flags, project);
  const report = await untilWritten(async () => {
    const accepted = openAccepted(path.join(project.root, ACCEPTED_FILE), acceptedAtBase);
    if (flags.accept) await accepted.save(all, failingChanges(flags, found.changes));
    return { ...found, changes: accepted.mark(found.changes) };
  });

  const ok = showDiff(report, flags);
  if (flags.accept)
    note(`${ACCEPTED_FILE} accepts ${plural(report.changes.filter((each) => each.accepted).length, "change")}.`);
  if (!ok) note(howToApprove(flags));
  // A reader of the comment or the job's summary does not see the log.
  if (!ok && flags.format === "markdown") print(`\n${howToApprove(flags)}`);
  return ok ? 0 : 1;
}
