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

type Output = Pick<BuildResult, "out" | "manifest" | "written" | "removed">;

export function buildDocument(run: BuildResult): object {
  const { ok, diagnostics, root } = run;
  const describe = (output: Output): object => ({
    out: relativeTo(root, output.out),
    ...(output.manifest && countsOf(output.manifest)),
    ...writeCounts(output),
  });
  const profiles = run.profiles?.map((profile) => ({ name: profile.name, ...describe(profile) }));
  const targets = run.targets?.map((target) => ({ path: target.path, ...writeCounts(target) }));
  return { ok, diagnostics, ...describe(run), profiles, targets };
}

export function showBuild(run: BuildResult, flags: BuildFlags, milliseconds: number, stream: Stream = "stdout"): void {
  showBriefly(run, flags.format);
  showVerdict(run, flags, milliseconds, stream);
}

function contentsOf(manifest: Manifest): string {
  const { skills, dynamic, subagents } = countsOf(manifest);
  const parts = [
    plural(skills, "skill"),
    dynamic && plural(dynamic, "dynamic module"),
    subagents && plural(subagents, "subagent"),
  ];
  return parts.filter(Boolean).join(", ");
}

export function showVerdict(
  run: BuildResult,
  { check, strict, all }: BuildFlags,
  milliseconds: number,
  stream: Stream,
): void {
  const shown = ({ out }: Output): string => visibleLine(relativeTo(process.cwd(), out));
  const found = tally(run.diagnostics);
  if (!run.manifest) {
    const verdict = colorsFor("stderr").red(check ? "Check failed" : "Build failed");
    const untouched = run.profiles ? `${shown(run)} and its profiles are` : `${shown(run)} is`;
    const outcome = check ? (all ? ` See ${shown(run)}.` : "") : ` ${untouched} untouched.`;
    printError(`${verdict}: ${found}${strict ? " (--strict)" : ""}.${outcome}`);
    return;
  }
  const { green, dim } = colorsFor(stream);
  for (const output of [run, ...(run.profiles ?? [])]) {
    const [out, what] = [shown(output), contentsOf(output.manifest as Manifest)];
    const notes = [
      !check && writeSummary(output),
      ...(output === run ? [found, `${Math.round(milliseconds)} ms`] : []),
    ];
    const end = notes.some(Boolean) ? ` ${dim(`(${notes.filter(Boolean).join(", ")})`)}` : "";
    const checked = fs.existsSync(output.out)
      ? `${out} is ${green("up to date")}`
      : all || output !== run
        ? `${out} is ignored by git, and its agent compiles`
        : `The targets are ${green("up to date")}`;
    printTo(stream, (check ? `${checked}: ${what}` : `${green("Built")} ${what} into ${out}`) + end);
  }
  for (const target of run.targets ?? []) {
    if (target.written.length + target.removed.length > 0)
      printTo(stream, `  ${visibleLine(target.path)} ${dim(`(${writeSummary(target)})`)}`);
  }
}
