/** `add`, `update`, `remove` and `fork`. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { oneLine } from "../../../runtime/catalogue.js";
import { relativeTo } from "../../base/fs/paths.js";
import { largest } from "../../base/text/lists.js";
import { plural, quoteForShell, someOf } from "../../base/text/text.js";
import { visible, visibleLine } from "../../base/text/visible.js";
import { passes } from "../../core/diagnostics/diagnostic.js";
import { describePower } from "../../core/model/powers.js";
import { LOCK_FILE, type ProjectOptions } from "../../core/project/project.js";
import { type AddOptions, addSource, listSource } from "../../tools/update/add.js";
import { diffFork, type ForkOptions, forkSkill } from "../../tools/update/fork.js";
import type { ForkUpdate } from "../../tools/update/merge.js";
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
    if (skills.length > 0) print(`The model gains ${plural(skills.length, "skill")}, for about ${cost} a request:`);
    showSkills(skills);
    showPowers(empowered);
    print("");
  }
  showDiff(report, { ...flags, stat: true }, { label, skills, diagnostics });
  for (const each of notes) note(each);
  return 0;
}

const leftOutNote = (skill: string, files: string[]): string[] =>
  files.length > 0
    ? [
        `Left out of the fork "${skill}", since git or a test runner would act on it, or it may be a secret: ${someOf(files)}.`,
      ]
    : [];

function forkNotes({ skill, path, status, base, from, conflicts, leftOut }: ForkUpdate, isSaved: boolean): string[] {
  if (status === "detached") {
    const again = `If it only has another name now, give the folder that name, and run \`skillc fork NAME\`. It was based on ${base}.`;
    return [
      `The source no longer gives "${skill}", so ${path} ${isSaved ? "is" : "would be"} kept as a skill of your own. ${again}`,
    ];
  }
  const moved = from ? `, which was "${from}" and is now at ${path}` : "";
  return [
    `${isSaved ? "Merged" : "Would merge"} upstream's changes into the fork "${skill}"${moved}.`,
    ...conflicts.map((conflict) => `${conflict.path}: ${conflict.message.replaceAll("\n", " ")}`),
    ...leftOutNote(skill, leftOut),
  ];
}

export async function updateCommand(labels: string[], flags: UpdateOptions & ReportFlags): Promise<number> {
  checkGate(flags);
  const { root, unpinned, report, isRefused, isSaved, hasMoved, ...listed } = await updateSources(labels, flags);
  const { sources, forks, hidden, diagnostics } = listed;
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
  const retry = isOk || isRefused ? "" : " To take these changes, run this again without --fail-on.";
  const next = needsWork
    ? `mend the ${hasConflict ? "conflicts" : "errors"} above, then run skillc build`
    : "skillc build";
  if (isSaved) note(hasMoved ? `Updated ${LOCK_FILE}. Next: ${next}` : "No pin has moved.");
  else note(`${LOCK_FILE} ${forks.length > 0 ? "and the forks are" : "is"} untouched.${retry}`);
  return isOk && !isRefused && !needsWork ? 0 : 1;
}

export async function removeCommand(label: string, flags: ProjectOptions): Promise<number> {
  const { skills, forks } = await removeSource(label, flags);
  print(
    `Removed the source ${label}${skills.length > 0 ? `, with ${plural(skills.length, "skill")}` : ""}. Next: skillc build`,
  );
  if (forks.length > 0) note(`Its forks stay, as skills of your own: ${someOf(forks)}.`);
  return 0;
}

export async function forkCommand(
  name: string,
  flags: ForkOptions & { diff?: boolean; format: "text" | "json" },
): Promise<number> {
  if (flags.diff) {
    const patch = await diffFork(name, flags);
    if (flags.format === "json") printJson({ ok: true, patch });
    else print(patch ? visible(patch).replace(/\n$/, "") : "The fork is the same as its base.");
    return 0;
  }
  const { root, ...fork } = await forkSkill(name, flags);
  const place = relativeTo(process.cwd(), path.join(root, fork.path));
  const what = {
    copied: `Copied "${fork.skill}" to ${place}. It is`,
    adopted: `Adopted ${place}, as it is. It is now`,
    kept: `${place} is`,
  };
  if (flags.format === "json") printJson({ ok: true, ...fork });
  else
    print(
      visibleLine(
        `${what[fork.status]} a fork, based on ${fork.source} at ${fork.commit.slice(0, 12)}. \`skillc update\` merges upstream's changes into it.`,
      ),
    );
  for (const line of leftOutNote(fork.skill, fork.leftOut)) note(line);
  return 0;
}
