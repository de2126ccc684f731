import { everyAgent, type Manifest } from "../../../runtime/manifest.js";
import { tally } from "../../diagnostics/formats.js";
import { type BuildOptions, type BuildResult, build } from "../../pipeline/build.js";
import { relativeTo } from "../../util/disk.js";
import { plural } from "../../util/text.js";
import { visibleLine } from "../../util/visible.js";
import { type Format, failureCodeOf, showBriefly } from "../findings.js";
import { colorsFor, printError, printJson, printTo, progress, type Stream } from "../terminal.js";

export interface BuildFlags extends BuildOptions {
  format: Format;
}

function countsOf(manifest: Manifest): { skills: number; dynamic: number; subagents: number } {
  const agents = everyAgent(manifest).map(({ agent }) => agent);
  const sum = (key: "skills" | "dynamic"): number => agents.reduce((all, agent) => all + agent[key].length, 0);
  return { skills: sum("skills"), dynamic: sum("dynamic"), subagents: agents.length - 1 };
}

export function buildDocument({ ok, diagnostics, root, out, manifest, written, removed }: BuildResult): object {
  const counts = { ...(manifest && countsOf(manifest)), written: written.length, removed: removed.length };
  return { ok, diagnostics, out: relativeTo(root, out), ...counts };
}

export function showBuild(
  run: BuildResult,
  { format, check, strict }: BuildFlags,
  milliseconds: number,
  stream: Stream = "stdout",
): void {
  showBriefly(run, format);
  const out = visibleLine(relativeTo(process.cwd(), run.out));
  const found = tally(run.diagnostics);
  if (!run.manifest) {
    const verdict = colorsFor("stderr").red(check ? "Check failed" : "Build failed");
    printError(`${verdict}: ${found}${strict ? " (--strict)" : ""}.${check ? "" : ` ${out} is untouched.`}`);
    return;
  }
  const { skills, dynamic, subagents } = countsOf(run.manifest);
  const parts = [
    plural(skills, "skill"),
    dynamic && plural(dynamic, "dynamic module"),
    subagents && plural(subagents, "subagent"),
  ];
  const what = parts.filter(Boolean).join(", ");
  const work = `${plural(run.written.length, "file")} written${run.removed.length > 0 ? `, ${run.removed.length} removed` : ""}`;
  const { green, dim } = colorsFor(stream);
  const notes = dim(`(${[!check && work, found, `${Math.round(milliseconds)} ms`].filter(Boolean).join(", ")})`);
  printTo(
    stream,
    check ? `${out} is ${green("up to date")}: ${what} ${notes}` : `${green("Built")} ${what} into ${out} ${notes}`,
  );
}

export async function buildCommand(flags: BuildFlags): Promise<number> {
  progress(flags.check ? "Checking…" : "Building…");
  const start = Date.now();
  const run = await build(flags);
  if (flags.format === "json") printJson(buildDocument(run));
  else showBuild(run, flags, Date.now() - start);
  return run.ok ? 0 : failureCodeOf(run.diagnostics);
}
