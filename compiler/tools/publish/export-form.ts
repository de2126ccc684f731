/** What the formats of `export` (site, plugin and zip) have in common. */

import { fileListAt } from "../../core/model/file-list.js";
import type { Tree } from "../../core/model/plan.js";
import type { PortableSkill } from "./portable.js";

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
  /** Adapts the skills to the form, before the hosts see them. */
  adapt?(skills: ExportedSkill[]): ExportedSkill[];
  plan(skills: ExportedSkill[]): Tree;
}

export const EXPORT_RECORD = fileListAt(".skillc-export");

export const sizeOf = ({ files }: ExportedSkill): number => files.reduce((sum, { bytes }) => sum + bytes.length, 0);
