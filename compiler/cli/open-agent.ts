import type { Agent } from "../../runtime/api.js";
import { keepStdoutClean } from "./terminal.js";

export interface AgentFlags {
  agent?: string;
  subagent?: string;
  format?: "text" | "json";
}

/** Opens an agent, whose dynamic modules may print, and goes down to the one that `--subagent` names. */
export async function chosenAgent(open: () => Promise<Agent>, { subagent }: AgentFlags): Promise<Agent> {
  keepStdoutClean();
  return (subagent?.split("/") ?? []).reduce((parent, name) => parent.subagent(name), await open());
}
