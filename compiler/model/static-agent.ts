import { createAgent } from "../../runtime/agent.js";
import type { Agent, Session } from "../../runtime/api.js";
import type { AgentEntry } from "../../runtime/manifest.js";
import { type Plan, readerOf } from "./plan.js";

const withoutDynamic = <Entry extends AgentEntry>(entry: Entry): Entry => ({
  ...entry,
  dynamic: [],
  subagents: entry.subagents.map(withoutDynamic),
});

/** The agent of a plan without its dynamic modules, none of which is run. */
export const staticAgentOf = ({ manifest, files }: Pick<Plan, "manifest" | "files">): Agent =>
  createAgent({ manifest: withoutDynamic(manifest), read: readerOf(files) });

/** A session without a caller, of the subagent that these names lead to. */
export const sessionAt = (root: Agent, names: string[]): Promise<Session> =>
  names.reduce((parent, name) => parent.subagent(name), root).session();
