import { path } from "../../../runtime/adapters/node-builtins.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { groupBy } from "../../base/text/lists.js";
import { plural, someOf } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { compileToUse } from "../../build/compile.js";
import { EXAMPLES_FILE } from "../../core/model/skill.js";
import { agentAt } from "../../core/model/static-agent.js";
import { finishKilledEdit } from "../../stages/output/writer.js";
import { writeExamples } from "../../tools/evals/examples.js";
import { chatFor, type ModelFlags } from "../model.js";
import type { AgentFlags } from "../open-agent.js";
import { note, print, printJson, progress } from "../terminal.js";

export async function examplesCommand(flags: AgentFlags & ModelFlags & { concurrency: number }): Promise<number> {
  const chat = await chatFor(flags);
  progress("Asking…");
  await finishKilledEdit(flags);
  const { plan, project } = await compileToUse(flags);
  const chosen = agentAt(plan.manifest, flags.subagent);
  if (!chosen) throw new UsageError("bad-call", `There is no subagent "${flags.subagent}".`);
  const file = path.join(project.agent.path, chosen.folder, EXAMPLES_FILE);
  const { added, failed } = await writeExamples(chosen.agent.skills, chat, {
    file,
    root: project.root,
    model: flags.model as string,
    concurrency: flags.concurrency,
    // A run can take an hour, so a log gets the progress too.
    onSaved: (count, total) => (process.stderr.isTTY ? progress : note)(`Saved ${count} of ${plural(total, "skill")}`),
  });
  for (const [problem, same] of groupBy(failed, (each) => each.problem))
    note(`error: ${someOf(same.map(({ skill }) => skill))}: ${problem}.`);
  const shown = visibleLine(relativeTo(process.cwd(), file));
  if (flags.format === "json")
    printJson({ ok: failed.length === 0, file: relativeTo(project.root, file), added, failed });
  else if (added.length > 0)
    print(`Added requests for ${plural(added.length, "skill")} to ${shown}. Read them, and commit it.`);
  else if (failed.length === 0) print("Every skill has examples already.");
  if (failed.length > 0) note(`Run this again for the ${plural(failed.length, "skill")} without requests.`);
  return failed.length > 0 ? 2 : 0;
}
