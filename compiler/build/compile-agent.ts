import { createAgent } from "../../runtime/agent.js";
import type { Agent } from "../../runtime/api.js";
import { DYNAMIC_FILE } from "../../runtime/manifest.js";
import { type Plan, readerOf, textAt } from "../core/model/plan.js";
import type { Project } from "../core/project/project.js";
import { type CompileOptions, compileToUse } from "./compile.js";

/** Creates an agent from a plan in memory, as if the plan had been written and deployed. */
export async function agentOf({
  plan,
  project,
}: {
  plan: Pick<Plan, "manifest" | "files">;
  project: Project;
}): Promise<Agent> {
  const code = textAt(plan, DYNAMIC_FILE);
  const dynamic = code ? await (await import("../stages/evaluate/dynamic.js")).importDynamic(code, project) : undefined;
  return createAgent({ manifest: plan.manifest, read: readerOf(plan.files), dynamic });
}

/** Compiles the sources to an agent, and writes nothing. Throws a `CompileError` if they have errors. */
export const compileAgent = async (options: Omit<CompileOptions, "bundle"> = {}): Promise<Agent> =>
  agentOf(await compileToUse(options));
