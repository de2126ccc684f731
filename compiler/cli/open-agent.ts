import type { Agent } from "../../runtime/api.js";
import { type AgentEntry, everyAgent, type Manifest } from "../../runtime/manifest.js";
import { keepStdoutClean } from "./terminal.js";

export interface AgentFlags {
  agent?: string;
  subagent?: string;
  format?: "text" | "json";
}

/** Opens an agent and returns it, or its `--subagent`. Whatever its dynamic modules print goes to stderr. */
export async function chosenAgent(open: () => Promise<Agent>, { subagent }: { subagent?: string }): Promise<Agent> {
  keepStdoutClean();
  return (subagent?.split("/") ?? []).reduce((parent, name) => parent.subagent(name), await open());
}

/** The manifest's entry for the agent that `--subagent` names, if there is one. */
export const chosenEntry = (manifest: Manifest, { subagent = "" }: { subagent?: string }): AgentEntry | undefined =>
  everyAgent(manifest).find(({ names }) => names.join("/") === subagent)?.agent;
