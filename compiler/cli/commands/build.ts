import { fs } from "../../../runtime/adapters/node-builtins.js";
import { everyAgent, type Manifest } from "../../../runtime/manifest.js";
import { relativeTo } from "../../base/fs/paths.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { type BuildOptions, type BuildResult, build } from "../../build/build.js";
import { tally } from "../../core/diagnostics/formats.js";
import type { Written } from "../../stages/output/change.js";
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

const writeCounts = ({ written, removed }: Written): object => ({ written: written.length, removed: removed.length });

const writeSummary = ({ written, removed }: Written): string =>
  `${plural(written.length, "file")} written${removed.length > 0 ? `, ${removed.length} removed` : ""}`;

export function buildDocument(run: BuildResult): object {
  const { ok, diagnostics, root, out, manifest } = run;
  const targets = run.targets?.map((target) => ({ path: target.path, ...writeCounts(target) }));
  const counts = { ...(manifest && countsOf(manifest)), ...writeCounts(run) };
  return { ok, diagnostics, out: relativeTo(root, out), ...counts, targets };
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
  const { green, dim } = colorsFor(stream);
  const notes = dim(
    `(${[!check && writeSummary(run), found, `${Math.round(milliseconds)} ms`].filter(Boolean).join(", ")})`,
  );
  printTo(
    stream,
    check
      ? `${fs.existsSync(run.out) ? `${out} is` : "The targets are"} ${green("up to date")}: ${what} ${notes}`
      : `${green("Built")} ${what} into ${out} ${notes}`,
  );
  for (const target of run.targets ?? []) {
    if (target.written.length + target.removed.length > 0)
      printTo(stream, `  ${visibleLine(target.path)} ${dim(`(${writeSummary(target)})`)}`);
  }
}

export async function buildCommand(flags: BuildFlags): Promise<number> {
  progress(flags.check ? "Checking…" : "Building…");
  const start = Date.now();
  const run = await build(flags);
  if (flags.format === "json") printJson(buildDocument(run));
  else showBuild(run, flags, Date.now() - start);
  return run.ok ? 0 : failureCodeOf(run.diagnostics);
}
