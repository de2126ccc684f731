/** What the formats of `export` (site, plugin and zip) have in common. */

import type { Session } from "../../../runtime/api.js";
import { fileListAt } from "../../core/model/file-list.js";
import type { Tree } from "../../core/model/plan.js";
import type { PortableSkill } from "./portable.js";
import { type Refusal, toPortable } from "./portable.js";

export interface ExportedSkill extends Omit<PortableSkill, "files"> {
  /** The skill's files with their content. SKILL.md comes first. */
  files: { path: string; bytes: Uint8Array; executable: boolean }[];
}

/** A service or tool that consumes an export. `problemWith` says why it would refuse a skill. */
export interface Host {
  name: string;
  problemWith(skill: ExportedSkill): string | false | undefined;
}

export interface ExportForm {
  /** A skill is left out only if there are hosts and all of them would refuse it. */
  hosts: Host[];
  plan(skills: ExportedSkill[]): Tree;
}

export const EXPORT_RECORD = fileListAt(".skillc-export");

export const sizeOf = ({ files }: ExportedSkill): number => files.reduce((sum, { bytes }) => sum + bytes.length, 0);

export interface Choice {
  skills: ExportedSkill[];
  /** The skills that are left out. */
  refusals: Refusal[];
  /** The skills that are exported, although some host would refuse them. */
  warnings: Refusal[];
}

/** Reads the skills that have a portable form, and checks each against the hosts' limits. */
export async function chooseSkills(session: Session, hosts: Host[]): Promise<Choice> {
  const { skills: portable, refusals } = toPortable(session);
  const choice: Choice = { skills: [], refusals, warnings: [] };
  for (const { name, info, files } of portable) {
    const skill: ExportedSkill = { name, info, files: [] };
    for (const file of await files()) skill.files.push({ ...file, bytes: await file.bytes() });
    const problems = hosts.flatMap((host) => {
      const problem = host.problemWith(skill);
      return problem ? `${host.name} would refuse it, since ${problem}` : [];
    });
    const isRefused = problems.length > 0 && problems.length === hosts.length;
    if (!isRefused) choice.skills.push(skill);
    if (problems.length > 0)
      choice[isRefused ? "refusals" : "warnings"].push({ skill: info.name, reason: problems.join(", and ") });
  }
  return choice;
}
