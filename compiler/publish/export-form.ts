/** What the forms of `export` have in common. */

import { fileListAt } from "../model/file-list.js";
import type { Tree } from "../model/plan.js";
import type { PortableSkill } from "./portable.js";

export interface ReadSkill extends Omit<PortableSkill, "files"> {
  /** SKILL.md first. */
  files: { path: string; bytes: Uint8Array; executable: boolean }[];
}

/** Someone who takes a form of export. `problemWith` says why they would refuse a skill. */
export interface Host {
  name: string;
  problemWith(skill: ReadSkill): string | false | undefined;
}

export interface ExportForm {
  /** A skill is exported if one of them takes it. */
  hosts: Host[];
  plan(skills: ReadSkill[]): Tree;
}

export const EXPORT_RECORD = fileListAt(".skillc-export");

export const sizeOf = ({ files }: ReadSkill): number => files.reduce((sum, { bytes }) => sum + bytes.length, 0);
