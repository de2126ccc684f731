import { quoteForShell } from "../../base/text/text.js";
import { passes } from "../../core/diagnostics/diagnostic.js";
import { LOCK_FILE } from "../../core/project/project.js";
import type { ForkUpdate } from "../../tools/update/merge.js";
import { type UpdateOptions, updateSources } from "../../tools/update/update.js";
import { showDiagnostics } from "../findings.js";
import { openWorkspace } from "../projects.js";
import { checkGate, type ReportFlags, showDiff } from "../show-diff.js";
import { note } from "../terminal.js";
import { notesOnFiles } from "./fork.js";

function forkNotes(
  { skill, path, status, base, from, conflicts, leftOut, ignored }: ForkUpdate,
  isSaved: boolean,
): string[] {
  if (status === "detached") {
    const again = `If it only has another name now, give the folder that name, and run \`skillc fork NAME\`. It was based on ${base}.`;
    return [
      `The source no longer gives "${skill}", so ${path} ${isSaved ? "is" : "would be"} kept as a skill of your own. ${again}`,
    ];
  }
  const moved = from ? `, which was "${from}" and is now at ${path}` : "";
  return [
    `${isSaved ? "Merged" : "Would merge"} upstream's changes into the fork "${skill}"${moved}.`,
    ...(conflicts.length > 0
      ? ["Where they conflict with yours, the diff above shows upstream's side. Your text is kept beside it."]
      : []),
    ...conflicts.map((conflict) => `${conflict.path}: ${conflict.message.replaceAll("\n", " ")}`),
    ...notesOnFiles({ skill, leftOut, ignored }),
  ];
}

export async function updateCommand(labels: string[], flags: UpdateOptions & ReportFlags): Promise<number> {
  checkGate(flags);
  const { root, unpinned, report, isRefused, isSaved, hasMoved, ...listed } = await updateSources(labels, flags);
  const { sources, forks, hidden, dropped, diagnostics } = listed;
  for (const { label, kind } of unpinned) note(`"${label}" is a ${kind} source, which has no pin.`);
  for (const { label, before, after } of sources)
    note(`${label}: ${before?.slice(0, 12) ?? "no pin"} -> ${after?.slice(0, 12) ?? "no pin"}`);
  showDiagnostics({ diagnostics, root }, flags.format === "json" ? "json" : "text");
  const hasConflict = forks.some(({ status }) => status === "conflict");
  const needsWork =
    hasConflict || !passes(diagnostics.filter(({ file }) => forks.some(({ path }) => file.startsWith(path))));
  const isOk = showDiff(report, flags, { ...listed, ...((isRefused || needsWork) && { ok: false }) });
  for (const line of forks.flatMap((fork) => forkNotes(fork, isSaved))) note(line);
  for (const { skill, by, base } of hidden) {
    const fork = `skillc fork ${quoteForShell(skill)}${isSaved ? ` --base ${base}` : ""}`;
    note(
      `Upstream has changed "${skill}", which ${by} hides. To merge its changes into yours, run \`${fork}\`, then \`skillc update\`.`,
    );
  }
  for (const { skill, base } of isSaved ? dropped : [])
    note(`"${skill}" is no longer a fork, since its copy or its source is gone. It was based on ${base}.`);
  const retry = isOk || isRefused ? "" : " To take these changes, run this again without --fail-on.";
  const next = needsWork
    ? `mend the ${hasConflict ? "conflicts" : "errors"} above, then run skillc build`
    : "skillc build";
  if (isSaved) note(hasMoved ? `Updated ${LOCK_FILE}. Next: ${next}` : "No pin has moved.");
  else note(`${LOCK_FILE} ${forks.length > 0 ? "and the forks are" : "is"} untouched.${retry}`);
  if (await openWorkspace({}).catch(() => undefined))
    note("Each project of the workspace has its own lock. Run this in their folders too.");
  return isOk && !isRefused && !needsWork ? 0 : 1;
}
