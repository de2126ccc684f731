import type { Agent, TurnOptions } from "../../../runtime/api.js";
import { joinParts } from "../../../runtime/catalogue.js";
import { type AgentEntry, type Role, type SkillEntry, storedPath, subagentFolder } from "../../../runtime/manifest.js";
import type { SkillHandle } from "../../../runtime/skill.js";
import { type Plan, type PlannedFile, plannedContent } from "../../core/model/plan.js";

const SOURCE = "resolved for this caller";

/** Returns the plan as one caller sees it, with dynamic modules resolved. `only` limits this to one subagent. */
export async function resolvedPlan(plan: Plan, root: Agent, caller: TurnOptions, only?: string): Promise<Plan> {
  const files = new Map(plan.files.map((file) => [file.path, file]));

  async function entryOf(skill: SkillHandle, built: SkillEntry | undefined, folder: string): Promise<SkillEntry> {
    const { file: _file, body: _body, ...header } = skill;
    const own: PlannedFile[] = [];
    for (const { path, executable, bytes } of skill.files)
      own.push({ ...plannedContent(path, await bytes()), executable });
    const digests = (list: { path: string; sha256: string }[]): string => list.map((f) => f.path + f.sha256).join();
    if (built && digests(built.files) === digests(own)) return built;
    for (const file of own) {
      const path = storedPath(folder, skill.name, file.path);
      files.set(path, { ...file, path });
    }
    return { ...header, source: SOURCE, files: own };
  }

  async function resolve(entry: AgentEntry, agent: Agent, folder: string): Promise<Partial<AgentEntry>> {
    const session = await agent.session(caller);
    const built = new Map(entry.skills.map((skill) => [skill.name, skill]));
    const skills: SkillEntry[] = [];
    for (const { name } of session.skills) skills.push(await entryOf(session.getSkill(name), built.get(name), folder));
    const texts: [Role, string][] = [
      ["system", session.systemPrompt().replace(session.catalogue(), "").trim()],
      ["user", joinParts(session.userInstructions())],
    ];
    const instructions = texts.map(([role, text]) => ({ source: SOURCE, role, lines: text.split("\n") }));
    return { skills, instructions, dynamic: [] };
  }

  async function visit<Entry extends AgentEntry>(entry: Entry, agent: Agent, folder: string, names: string[]) {
    const isWanted = entry.dynamic.length > 0 && (only === undefined || only === names.join("/"));
    const resolved: Entry = { ...entry, ...(isWanted && (await resolve(entry, agent, folder))), subagents: [] };
    for (const sub of entry.subagents) {
      const { name } = sub;
      resolved.subagents.push(await visit(sub, agent.subagent(name), subagentFolder(folder, name), [...names, name]));
    }
    return resolved;
  }

  return { ...plan, manifest: await visit(plan.manifest, root, "", []), files: [...files.values()] };
}
