import { path } from "../../../runtime/adapters/node-builtins.js";
import { createAgent } from "../../../runtime/agent.js";
import { everyAgent } from "../../../runtime/manifest.js";
import { runCompiler } from "../../pipeline/build.js";
import { nextCache } from "../../project/cache.js";
import { UsageError } from "../../model/skill.js";
import { guardSources } from "../../output/guard.js";
import { guardForeign } from "../../output/ownership.js";
import { openOutput } from "../../output/write.js";
import { readerOf } from "../../model/plan.js";
import { listedInSite, planSite, SITE_FOLDER } from "../../publish/site.js";
import { plural } from "../../util/text.js";
import { visibleLine } from "../../util/visible.js";
import { failWith } from "../findings.js";
import type { AgentFlags } from "../open-agent.js";
import { note, print, printJson, progress } from "../terminal.js";

export async function exportCommand(dir: string, flags: AgentFlags & { strict?: boolean }): Promise<number> {
  progress("Exporting…");
  const run = await runCompiler({ agent: flags.agent, bundle: false });
  if (!run.plan) return failWith(run, flags.format);
  const site = path.join(dir, SITE_FOLDER);
  guardSources(path.resolve(site), run.project);
  guardForeign(site);

  const chosen = everyAgent(run.plan.manifest).find(({ names }) => names.join("/") === (flags.subagent ?? ""));
  if (!chosen) throw new UsageError("bad-call", `There is no subagent "${flags.subagent}".`);
  const read = readerOf(run.plan.files);
  const manifest = { ...run.plan.manifest, ...chosen.agent, dynamic: [], subagents: [] };
  const session = await createAgent({ manifest, read: (file) => read(chosen.folder + file) }).session();
  const { files, names, refusals } = await planSite(session);
  for (const { kind, name } of chosen.agent.dynamic) {
    if (kind === "skill") refusals.push({ skill: name, reason: "it is dynamic, and a static site has no caller" });
  }

  const ok = !flags.strict || refusals.length === 0;
  if (ok) {
    const output = openOutput(site, nextCache().outputs);
    await output.write({ files, listed: listedInSite }).finally(output.close);
  }
  if (flags.format === "json") printJson({ ok, skills: names, refusals });
  else {
    for (const { skill, reason } of refusals) note(`warning: "${skill}" is not exported: ${reason}.`);
    const { subagents } = chosen.agent;
    if (subagents.length > 0)
      note(
        `Subagents keep their skills to themselves; export one with --subagent (${subagents.map(({ name }) => name).join(", ")}).`,
      );
    print(
      ok ? `Exported ${plural(names.length, "skill")} to ${visibleLine(site)}` : "Nothing was exported (--strict).",
    );
  }
  return ok ? 0 : 1;
}
