import { path } from "../../../runtime/adapters/node-builtins.js";
import { guardForeign } from "../../output/foreign.js";
import { guardSources } from "../../output/guard.js";
import { openOutput } from "../../output/write.js";
import { compileOrThrow } from "../../pipeline/compile.js";
import { staticAgentOf } from "../../pipeline/compile-agent.js";
import { planSite, SITE_FOLDER } from "../../publish/site.js";
import { UsageError } from "../../util/errors.js";
import { plural } from "../../util/text.js";
import { visibleLine } from "../../util/visible.js";
import { type AgentFlags, chosenAgent, chosenEntry } from "../open-agent.js";
import { note, print, printJson, progress } from "../terminal.js";

export async function exportCommand(dir: string, flags: AgentFlags & { strict?: boolean }): Promise<number> {
  progress("Exporting…");
  const run = await compileOrThrow({ ...flags, strict: false, bundle: false });
  const site = path.join(dir, SITE_FOLDER);
  guardSources(path.resolve(site), run.project);
  guardForeign(site);

  const chosen = chosenEntry(run.plan.manifest, flags);
  if (!chosen) throw new UsageError("bad-call", `There is no subagent "${flags.subagent}".`);
  const session = await (await chosenAgent(async () => staticAgentOf(run.plan), flags)).session();
  const { names, refusals, ...tree } = await planSite(session);
  for (const { kind, name } of chosen.dynamic) {
    if (kind === "skill") refusals.push({ skill: name, reason: "it is dynamic, and a static site has no caller" });
  }

  const ok = !flags.strict || refusals.length === 0;
  if (ok) {
    const output = openOutput(site);
    await output.write(tree).finally(output.close);
  }
  if (flags.format === "json") printJson({ ok, skills: names, refusals });
  else {
    for (const { skill, reason } of refusals) note(`warning: "${skill}" is not exported: ${reason}.`);
    const subagents = chosen.subagents.map(({ name }) => name).join(", ");
    if (subagents) note(`Subagents keep their skills to themselves; export one with --subagent (${subagents}).`);
    const exported = `Exported ${plural(names.length, "skill")} to ${visibleLine(site)}`;
    print(ok ? exported : "Nothing was exported (--strict).");
  }
  return ok ? 0 : 1;
}
