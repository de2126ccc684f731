import { type AgentEntry, everyAgent, type SubagentEntry } from "../../../runtime/manifest.js";
import { joinSkillFile } from "../../../runtime/skill-file.js";
import { blockYaml } from "../../base/text/block-yaml.js";
import { groupBy } from "../../base/text/lists.js";
import { CLAUDE_CODE } from "../../core/model/clients.js";
import { deriveDescription } from "../../core/model/derive-description.js";
import { instructionsText } from "../../core/model/exposure.js";
import { generatedFrom } from "../../core/model/output-files.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";
import { toPortableName, withPortableNames } from "../../core/model/portable.js";
import { type Folder, folderIn } from "../../core/project/project.js";

export interface FlatSubagent {
  entry: SubagentEntry;
  /** The subagent's path of names, such as "billing/refunds". */
  route: string;
  /** The folder that holds its source files. */
  folder: Folder;
  /** Its name in Claude Code. Absent if it has no unique portable name. */
  name: string | undefined;
}

/** Flattens nested subagents, because Claude Code has only one level. A nested one's name includes its parents'. */
export function flatSubagents(parent: AgentEntry, sources: Folder): FlatSubagent[] {
  const below = everyAgent(parent)
    .slice(1)
    .map((each) => ({ ...each, name: each.names.join("_") }));
  return withPortableNames(below).map(({ item: { agent, folder, names }, name }) => ({
    entry: agent as SubagentEntry,
    route: names.join("/"),
    folder: folderIn(sources, folder),
    name,
  }));
}

/** A subagent whose model Claude Code does not know gets that of its parent. */
export const modelOf = ({ model }: SubagentEntry): string | undefined =>
  CLAUDE_CODE.model.test(model ?? "") ? model : undefined;

/** Returns two subagents that would share a file. One would get the other's place, with other tools. */
export function clashAmong(parent: AgentEntry): string | undefined {
  const routes = everyAgent(parent)
    .slice(1)
    .map(({ names }) => names.join("/"));
  const same = [...groupBy(routes, (route) => toPortableName(route.replaceAll("/", "-")))].find(
    ([name, all]) => name && all.length > 1,
  );
  return same && `the subagents "${same[1][0]}" and "${same[1][1]}" would both be ${same[0]}.md`;
}

/** `Agent(kid)` lets a subagent call one of its own, which has another name once it is flattened. */
function toolsOf({ entry, route }: FlatSubagent, all: FlatSubagent[]): string[] | undefined {
  const flatName = (own: string): string => all.find((each) => each.route === `${route}/${own}`)?.name ?? own;
  return entry.tools?.map((tool) =>
    tool.replace(/(?<=^(?:Agent|Task)\().*(?=\)$)/, (list) => list.replace(/[^\s,]+/g, flatName)),
  );
}

/** Plans one Claude Code file for each subagent below `parent`. `sources` is the folder of `parent`. */
export const subagentFiles = (parent: AgentEntry, sources: Folder): PlannedFile[] =>
  flatSubagents(parent, sources).flatMap((subagent, _, all) => {
    const { entry, folder, name } = subagent;
    if (!name) return [];
    const prompt = instructionsText(entry);
    const description = entry.description || (prompt ? deriveDescription(prompt, name) : name);
    const own = { name, description, tools: toolsOf(subagent, all), model: modelOf(entry) };
    const frontmatter = blockYaml({ ...own, ...entry.extra, ...own }) + generatedFrom(folder.label);
    return plannedContent(`${name}.md`, joinSkillFile(frontmatter, `${prompt}\n`), folder.path);
  });
