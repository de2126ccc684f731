/** Resolves the agents that a source's `for` names. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import type { AgentSources } from "../../core/model/skill.js";
import type { DeclaredSource } from "../../core/model/source.js";

/** Lists an agent and its subagents by the names that a source's `for` uses. */
export const agentsIn = (agent: AgentSources, name = "."): [string, AgentSources][] => [
  [name, agent],
  ...agent.subagents.flatMap((sub) => agentsIn(sub, path.posix.join(name, sub.name))),
];

export const agentNameOf = (written: string): string => path.posix.join(written.normalize(), ".").replace(/\/$/, "");

/** Lists the agents that get a source's skills, the root first. */
export const agentsFor = ({ agents }: DeclaredSource, root: AgentSources): [string, AgentSources][] =>
  agentsIn(root).filter(([name]) => agents.map(agentNameOf).includes(name));
