import type { Session } from "../../../runtime/api.js";
import type { ExportedSkill, ExportForm } from "./export-form.js";
import { type Refusal, toPortable } from "./portable.js";

export interface Choice {
  skills: ExportedSkill[];
  /** The skills that are left out. */
  refusals: Refusal[];
  /** The skills that are exported, although some host would refuse them. */
  warnings: Refusal[];
}

/** Reads the skills that have a portable form, and checks each against the hosts' limits. */
export async function chooseSkills(session: Session, { hosts, adapt }: ExportForm): Promise<Choice> {
  const { skills: portable, refusals } = toPortable(session);
  const choice: Choice = { skills: [], refusals, warnings: [] };
  const all: ExportedSkill[] = [];
  for (const { name, info, files } of portable) {
    const skill: ExportedSkill = { name, info, files: [] };
    for (const file of await files()) skill.files.push({ ...file, bytes: await file.bytes() });
    all.push(skill);
  }
  for (const skill of adapt?.(all) ?? all) {
    const problems = hosts.flatMap((host) => {
      const problem = host.problemWith(skill);
      return problem ? `${host.name} would refuse it, since ${problem}` : [];
    });
    const isRefused = problems.length > 0 && problems.length === hosts.length;
    if (!isRefused) choice.skills.push(skill);
    if (problems.length > 0)
      choice[isRefused ? "refusals" : "warnings"].push({ skill: skill.info.name, reason: problems.join(", and ") });
  }
  return choice;
}
