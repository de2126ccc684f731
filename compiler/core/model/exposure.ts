/** What a build shows the model, and what that costs. All text comes from the runtime's own renderers. */
import { estimateTokenCount } from "tokenx";
import {
  catalogueLine,
  isListed,
  joinParts,
  renderCatalogue,
  renderLoaded,
  TOOL_NAMES,
} from "../../../runtime/catalogue.js";
import { type AgentEntry, SKILL_FILE, type SkillEntry, storedPath } from "../../../runtime/manifest.js";
import { siblingsOf } from "../../../runtime/skill.js";
import { bodyOf, textOf } from "../../../runtime/skill-file.js";
import { LIMITS } from "../../base/text/limits.js";
import type { PlannedFile } from "./plan.js";

export const tokensOf = (text: string | undefined): number => (text ? estimateTokenCount(text) : 0);

/** A skill with its files, by their paths inside it. */
export interface BuiltSkill {
  entry: SkillEntry;
  files: Map<string, PlannedFile>;
}

/** Indexes a build's files, and returns a function that lists an agent's skills with their files. */
export function skillsFrom(files: readonly PlannedFile[]): (agent: AgentEntry, folder: string) => BuiltSkill[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return (agent, folder) =>
    agent.skills.map((entry) => {
      const own = new Map<string, PlannedFile>();
      for (const { path } of entry.files) {
        const file = byPath.get(storedPath(folder, entry.name, path));
        if (file) own.set(path, file);
      }
      return { entry, files: own };
    });
}

/** Returns a file's text, or `undefined` if the file is binary or too large to show. */
export const textIn = (file: PlannedFile | undefined): string | undefined =>
  file && file.size <= 2 * LIMITS.textBytes ? textOf(file.read()) : undefined;

export const bodyIn = ({ files }: BuiltSkill): string =>
  bodyOf(new TextDecoder().decode(files.get(SKILL_FILE)?.read()));

/** The text that `load_skill` returns for a skill. */
export const loadedText = (skill: BuiltSkill): string =>
  renderLoaded(bodyIn(skill), siblingsOf(skill.entry), TOOL_NAMES);

/** A skill's line in the catalogue, or "" if the catalogue leaves it out. */
export const listedText = (entry: SkillEntry): string => (isListed(entry) ? catalogueLine(entry) : "");

export const instructionsText = (agent: AgentEntry): string =>
  joinParts(agent.instructions.map((part) => part.lines.join("\n")));

/** Estimates the tokens that every request costs: the instructions and the catalogue. */
export const alwaysOnTokens = (agent: AgentEntry, catalogueIntro: string | undefined): number =>
  tokensOf(
    joinParts([instructionsText(agent), renderCatalogue(agent.skills, TOOL_NAMES, undefined, catalogueIntro).text]),
  );
