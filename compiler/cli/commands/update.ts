import { LOCK_FILE, type ProjectOptions } from "../../core/project/project.js";
import { reviewSources } from "../../tools/update/review.js";
import { openSettings } from "../../tools/update/settings.js";
import { showDiagnostics } from "../findings.js";
import { checkGate, failingChanges, type ReportFlags, showDiff } from "../show-diff.js";
import { note } from "../terminal.js";

interface UpdateFlags extends ProjectOptions, ReportFlags {
  dryRun?: boolean;
  keepPins?: boolean;
}

export async function updateCommand(labels: string[], flags: UpdateFlags): Promise<number> {
  checkGate(flags);
  const { project, pins: old, sourceOf, save } = await openSettings(flags, true);
  for (const { label, kind } of labels.map(sourceOf)) {
    if (kind !== "git") note(`"${label}" is a ${kind} source, which has no pin.`);
  }
  const shouldUpdate = ({ label }: { label: string }): boolean =>
    labels.length > 0 ? labels.includes(label) : !flags.keepPins;
  const { report, pins, diagnostics: all } = await reviewSources([project, project], old, shouldUpdate);
  const sources = [...new Set([...old.keys(), ...pins.keys()])]
    .map((label) => ({ label, before: old.get(label)?.commit ?? null, after: pins.get(label)?.commit ?? null }))
    .filter(({ before, after }) => before !== after);
  const diagnostics = all.filter(
    ({ source, severity }) => severity !== "info" && sources.some(({ label }) => label === source),
  );
  const shouldSave = !flags.dryRun && failingChanges(flags, report.changes).length === 0;
  const isLockChanged = shouldSave && (await save(pins));

  for (const { label, before, after } of sources)
    note(`${label}: ${before?.slice(0, 12) ?? "no pin"} -> ${after?.slice(0, 12) ?? "no pin"}`);
  showDiagnostics({ diagnostics, root: project.root }, flags.format === "json" ? "json" : "text");
  const ok = showDiff(report, flags, { sources, diagnostics });
  if (!shouldSave)
    note(`${LOCK_FILE} is untouched.${ok ? "" : " To take these changes, run this again without --fail-on."}`);
  else note(isLockChanged ? `Updated ${LOCK_FILE}. Next: skillc build` : "No pin has moved.");
  return ok ? 0 : 1;
}
