/** `add`, `update` and `remove`. */

import { oneLine } from "../../../runtime/catalogue.js";
import { largest } from "../../base/text/lists.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { describePower } from "../../core/model/powers.js";
import { LOCK_FILE, type ProjectOptions } from "../../core/project/project.js";
import { type AddOptions, addSource, listSource } from "../../tools/update/add.js";
import type { OfferedSkill } from "../../tools/update/review.js";
import { removeSource, type UpdateOptions, updateSources } from "../../tools/update/update.js";
import { showBriefly, showDiagnostics } from "../findings.js";
import { checkGate, type ReportFlags, showDiff } from "../show-diff.js";
import { note, print, printJson } from "../terminal.js";

function showSkills(skills: { name: string; description: string }[]): void {
  const longest = largest(skills, ({ name }) => name.length);
  for (const { name, description } of skills) {
    const line = visibleLine(`  ${name.padEnd(Math.min(40, longest))}  ${oneLine(description)}`);
    print(process.stdout.isTTY ? line.slice(0, process.stdout.columns || undefined) : line);
  }
}

function showPowers(skills: OfferedSkill[]): void {
  const lines = skills.flatMap(({ name, powers }) => powers.map((power) => `  ${name} ${describePower(power)}`));
  if (lines.length > 0) print(["", "In a coding agent or a test runner:", ...lines.map(visibleLine)].join("\n"));
}

type AddFlags = AddOptions & ReportFlags & { list?: boolean };

async function list(specifier: string, flags: AddFlags): Promise<number> {
  const { skills, diagnostics, root } = await listSource(specifier, flags);
  if (flags.format === "json") printJson({ ok: true, skills, diagnostics });
  else {
    showBriefly({ diagnostics, root });
    showSkills(skills);
    showPowers(skills);
    note(`${plural(skills.length, "skill")}. Choose with --skill NAME, or add them all.`);
  }
  return 0;
}

export async function addCommand(specifier: string, flags: AddFlags): Promise<number> {
  if (flags.list) return list(specifier, flags);
  const { root, label, report, skills, empowered, diagnostics, notes } = await addSource(specifier, flags);
  if (flags.format === "text") {
    showBriefly({ diagnostics, root });
    const cost = plural(report.tokens.always, "token");
    print(`The model gains ${plural(skills.length, "skill")}, for about ${cost} a request:`);
    showSkills(skills);
    showPowers(empowered);
    print("");
  }
  showDiff(report, { ...flags, stat: true }, { label, skills, diagnostics });
  for (const each of notes) note(each);
  return 0;
}

export async function updateCommand(labels: string[], flags: UpdateOptions & ReportFlags): Promise<number> {
  checkGate(flags);
  const { root, unpinned, report, sources, diagnostics, isRefused, isSaved, hasMoved } = await updateSources(
    labels,
    flags,
  );
  for (const { label, kind } of unpinned) note(`"${label}" is a ${kind} source, which has no pin.`);
  for (const { label, before, after } of sources)
    note(`${label}: ${before?.slice(0, 12) ?? "no pin"} -> ${after?.slice(0, 12) ?? "no pin"}`);
  showDiagnostics({ diagnostics, root }, flags.format === "json" ? "json" : "text");
  const passes = showDiff(report, flags, { sources, diagnostics, ...(isRefused && { ok: false }) });
  const retry = passes || isRefused ? "" : " To take these changes, run this again without --fail-on.";
  if (isSaved) note(hasMoved ? `Updated ${LOCK_FILE}. Next: skillc build` : "No pin has moved.");
  else note(`${LOCK_FILE} is untouched.${retry}`);
  return passes && !isRefused ? 0 : 1;
}

export async function removeCommand(label: string, flags: ProjectOptions): Promise<number> {
  const count = await removeSource(label, flags);
  print(`Removed the source ${label}${count > 0 ? `, with ${plural(count, "skill")}` : ""}. Next: skillc build`);
  return 0;
}
