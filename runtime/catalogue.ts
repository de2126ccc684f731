import { isText } from "./fields.js";
import type { SkillHeader } from "./manifest.js";

export const TOOL_NAMES = {
  load_skill: "load_skill",
  read_skill_file: "read_skill_file",
  search_skills: "search_skills",
};
export type ToolNames = typeof TOOL_NAMES;

export interface Catalogue {
  text: string;
  /** How many skills the model can load but can find only by searching. */
  unlisted: number;
}

export const isForModel = (skill: SkillHeader): boolean => !skill.disableModelInvocation;
export const isListed = (skill: SkillHeader): boolean => isForModel(skill) && !skill.deferred;

/** Collapses white space and control characters. Most text has none, and the test is faster than the replacement. */
export const oneLine = (text: string): string =>
  /[^ -~]/.test(text) || text.includes("  ") ? text.replace(/[\s\p{Cc}]+/gu, " ") : text;

/** The description, followed by Claude Code's `when_to_use`. */
export function fullDescription({ description, extra }: Pick<SkillHeader, "description" | "extra">): string {
  const when = extra?.when_to_use && [extra.when_to_use].flat().filter(isText).join("; ").trim();
  return when ? `${description} - ${when}` : description;
}

export function catalogueLine(header: SkillHeader): string {
  const { name, category, tags } = header;
  const line = `- **${name}**: ${oneLine(fullDescription(header))}`;
  if (!category && !tags?.length) return line;
  const notes = [category && `category: ${category}`, tags?.length && `tags: ${tags.join(", ")}`];
  return `${line} (${oneLine(notes.filter(Boolean).join("; "))})`;
}

export const joinParts = (parts: readonly string[]): string =>
  // Concatenation shares the parts where `join` would copy them, so a large catalogue costs a session nothing.
  parts.reduce((whole, part) => (whole && part ? `${whole}\n\n${part}` : whole || part), "");

/** Overestimates, because a budget is a ceiling. The compiler's estimator would add a tenth to the runtime's size. */
const roughTokens = (text: string): number => text.split(/[a-z]{1,6}|\d{1,3}|[\u0400-\u04ff]{1,3}|\S/i).length;

const INTRO =
  "## Available Skills\n\nWhen a request matches a skill's description, call `load_skill` with its name before you act, and follow what it returns.";

export function renderCatalogue(
  skills: readonly SkillHeader[],
  tools: ToolNames,
  budget?: number,
  intro = INTRO,
): Catalogue {
  const total = skills.filter(isForModel).length;
  if (total === 0) return { text: "", unlisted: 0 };
  const head = intro.replace(
    /\b(load_skill|read_skill_file|search_skills)\b/g,
    (name) => tools[name as keyof ToolNames],
  );
  const foot = (count: number): string =>
    count === 0
      ? ""
      : `${count} more ${count === 1 ? "skill is" : "skills are"} not listed. Call \`${tools.search_skills}\` to find one that fits.`;
  let lines = skills.filter(isListed).map(catalogueLine);
  if (budget !== undefined) {
    const costs = lines.map(roughTokens);
    const room = (unlisted: number): number => budget - roughTokens(head + foot(unlisted)) - 4;
    if (costs.reduce((sum, cost) => sum + cost, 0) > room(total - lines.length)) {
      let left = room(total);
      lines = lines.filter((_, index) => {
        left -= costs[index] as number;
        return left >= 0;
      });
    }
  }
  const unlisted = total - lines.length;
  return { text: joinParts([head, lines.join("\n"), foot(unlisted)]), unlisted };
}

/** What the model gets when it loads a skill. */
export function renderLoaded(body: string, files: readonly string[], tools: ToolNames): string {
  if (files.length === 0) return body;
  const list = files.map((path) => `- ${oneLine(path)}`).join("\n");
  return joinParts([body.trimEnd(), `Files of this skill, to read with \`${tools.read_skill_file}\`:\n${list}`]);
}
