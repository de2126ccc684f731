import { fs } from "../../runtime/adapters/node-builtins.js";
import { everyAgent, type Manifest } from "../../runtime/manifest.js";
import { relativeTo } from "../base/fs/paths.js";
import { plural } from "../base/text/text.js";
import { visibleLine } from "../base/text/visible.js";
import type { BuildOptions, BuildResult } from "../build/build.js";
import { tally } from "../core/diagnostics/formats.js";
import type { Written } from "../stages/output/change.js";
import { type Format, showBriefly } from "./findings.js";
import { colorsFor, printError, printTo, type Stream } from "./terminal.js";

export interface BuildFlags extends BuildOptions {
  format: Format;
  all?: boolean;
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

export function showBuild(run: BuildResult, flags: BuildFlags, milliseconds: number, stream: Stream = "stdout"): void {
  showBriefly(run, flags.format);
  showVerdict(run, flags, milliseconds, stream);
}

export function showVerdict(
  run: BuildResult,
  { check, strict, all }: BuildFlags,
  milliseconds: number,
  stream: Stream,
): void {
  const out = visibleLine(relativeTo(process.cwd(), run.out));
  const found = tally(run.diagnostics);
  if (!run.manifest) {
    const verdict = colorsFor("stderr").red(check ? "Check failed" : "Build failed");
    const outcome = check ? (all ? ` See ${out}.` : "") : ` ${out} is untouched.`;
    printError(`${verdict}: ${found}${strict ? " (--strict)" : ""}.${outcome}`);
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
  const checked = fs.existsSync(run.out)
    ? `${out} is ${green("up to date")}`
    : all
      ? `${out} is ignored by git, and its agent compiles`
      : `The targets are ${green("up to date")}`;
  printTo(stream, check ? `${checked}: ${what} ${notes}` : `${green("Built")} ${what} into ${out} ${notes}`);
  for (const target of run.targets ?? []) {
    if (target.written.length + target.removed.length > 0)
      printTo(stream, `  ${visibleLine(target.path)} ${dim(`(${writeSummary(target)})`)}`);
  }
}
