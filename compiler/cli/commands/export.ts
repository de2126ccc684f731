import { UsageError } from "../../base/fs/errors.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { compileOrThrow } from "../../build/compile.js";
import { finishKilledEdit } from "../../stages/output/writer.js";
import { type ExportOptions, exportAgent } from "../../tools/publish/export.js";
import type { AgentFlags } from "../open-agent.js";
import { note, print, printJson, progress } from "../terminal.js";

export async function exportCommand(dir: string, flags: AgentFlags & ExportOptions): Promise<number> {
  if (flags.name !== undefined && flags.as !== "plugin")
    throw new UsageError("bad-call", "--name can only be used with --as plugin.");
  progress("Exporting…");
  await finishKilledEdit(flags);
  const run = await compileOrThrow({ ...flags, strict: false, bundle: false, targets: false });
  const { folder, ...result } = await exportAgent(run, dir, flags);
  const { ok, skills, refusals, warnings, notes } = result;
  if (flags.format === "json") printJson(result);
  else {
    for (const { skill, reason } of refusals) note(`warning: "${skill}" is not exported: ${reason}.`);
    for (const { skill, reason } of warnings) note(`warning: "${skill}" does not suit every host: ${reason}.`);
    for (const each of notes) note(each);
    print(
      ok ? `Exported ${plural(skills.length, "skill")} to ${visibleLine(folder)}` : "Nothing was exported (--strict).",
    );
  }
  return ok ? 0 : 1;
}
