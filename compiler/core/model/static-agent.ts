import { createAgent } from "../../../runtime/agent.js";
import type { Agent, Session } from "../../../runtime/api.js";
import { type AgentEntry, everyAgent, type Manifest } from "../../../runtime/manifest.js";
import { type Plan, readerOf } from "./plan.js";

const withoutDynamic = <Entry extends AgentEntry>(entry: Entry): Entry => ({
  ...entry,
  dynamic: [],
  subagents: entry.subagents.map(withoutDynamic),
});

/** Creates an agent from a plan, leaving out its dynamic modules so that none of them runs. */
export const staticAgentOf = ({ manifest, files }: Pick<Plan, "manifest" | "files">): Agent =>
  createAgent({ manifest: withoutDynamic(manifest), read: readerOf(files) });

/** Opens a session with no caller, on the subagent at the path `names`. */
export const sessionAt = (root: Agent, names: string[]): Promise<Session> =>
  names.reduce((parent, name) => parent.subagent(name), root).session();

/** Finds the subagent at a path such as "billing/refunds", or without one the root agent. */
export const agentAt = (manifest: Manifest, subagent = ""): ReturnType<typeof everyAgent>[number] | undefined =>
  everyAgent(manifest).find(({ names }) => names.join("/") === subagent);
