import { loadAgent } from "../../runtime/adapters/node.js";
import { createAgent } from "../../runtime/agent.js";
import type { Agent } from "../../runtime/api.js";
import { DYNAMIC_FILE } from "../../runtime/manifest.js";
import type { Run } from "../pipeline/build.js";
import type { Plan } from "../model/skill.js";
import { readerOf } from "../model/plan.js";
import { keepStdoutClean } from "./terminal.js";

export interface AgentFlags {
  agent?: string;
  subagent?: string;
  format?: "text" | "json";
}

const descend = (agent: Agent, names: string | undefined): Agent =>
  (names?.split("/") ?? []).reduce((parent, name) => parent.subagent(name), agent);

/** The agent that a plan would be once written and deployed. */
export async function agentOf(plan: Plan, { project }: Run, { subagent }: AgentFlags): Promise<Agent> {
  keepStdoutClean();
  const code = plan.files.find((file) => file.path === DYNAMIC_FILE)?.read();
  const dynamic =
    code && (await (await import("../evaluate/dynamic.js")).importDynamic(Buffer.from(code).toString(), project));
  return descend(createAgent({ manifest: plan.manifest, read: readerOf(plan.files), dynamic }), subagent);
}

export async function builtAgent(out: string, { subagent }: AgentFlags): Promise<Agent> {
  keepStdoutClean();
  return descend(await loadAgent(out), subagent);
}
