/** `add` and `remove`. */

import { oneLine } from "../../../runtime/catalogue.js";
import { largest } from "../../base/text/lists.js";
import { plural, someOf } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import { describePower } from "../../core/model/powers.js";
import type { ProjectOptions } from "../../core/project/project.js";
import { type AddOptions, addSource, listSource } from "../../tools/update/add.js";
import type { OfferedSkill } from "../../tools/update/review.js";
import { removeSource } from "../../tools/update/update.js";
import { showBriefly } from "../findings.js";
import { type ReportFlags, showDiff } from "../show-diff.js";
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

/** A name from --skill is checked as part of the config, but is not in that file yet. */
function blameFlag(error: unknown, { skill = [] }: AddFlags): unknown {
  for (const each of error instanceof CompileError ? error.diagnostics : [])
    if (each.code === "no-such-skill" && skill.some((name) => each.message.includes(`"${name}" matches no skill`)))
      each.hint = "Correct the name after --skill. The config is unchanged. --list shows all the skills.";
  return error;
}

export async function addCommand(specifier: string, flags: AddFlags): Promise<number> {
  if (flags.list) return list(specifier, flags);
  const added = await addSource(specifier, flags).catch((error: unknown) => Promise.reject(blameFlag(error, flags)));
  const { root, label, report, skills, tokens, empowered, diagnostics, notes } = added;
  if (flags.format === "text") {
    showBriefly({ diagnostics, root });
    const cost = plural(tokens, "token");
    if (skills.length > 0) print(`The model gains ${plural(skills.length, "skill")}, for about ${cost} a request:`);
    showSkills(skills);
    showPowers(empowered);
    print("");
  }
  showDiff(report, { ...flags, stat: true }, { label, skills, diagnostics });
  if (flags.format === "text" && report.changes.some(({ level }) => level === "sensitive"))
    note(
      "A sensitive change, such as a script, is one to read before you use it. `skillc diff --against HEAD` shows each.",
    );
  for (const each of notes) note(each);
  return 0;
}

export async function removeCommand(label: string, flags: ProjectOptions): Promise<number> {
  const { skills, forks } = await removeSource(label, flags);
  print(
    `Removed the source ${label}${skills.length > 0 ? `, with ${plural(skills.length, "skill")}` : ""}. Next: skillc build`,
  );
  if (forks.length > 0) note(`Its forks stay, as skills of your own: ${someOf(forks)}.`);
  return 0;
}
