import { rawTextOf } from "../../base/fs/disk.js";
import { isInside, realPath, relativeTo } from "../../base/fs/paths.js";
import { groupBy } from "../../base/text/lists.js";
import { type CompileOptions, joinProfiles, type Run, runProfiles } from "../../build/compile.js";
import { ignoreMatcher } from "../../build/diagnose.js";
import { nameOfFile, type Rules } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import type { HeldCopy } from "../../core/model/expansion.js";
import type { Plan } from "../../core/model/plan.js";
import { type Project, placeInConfig } from "../../core/project/project.js";
import { ownTop } from "../../core/project/source-places.js";
import { changesFor, untilWritten } from "../../stages/output/change.js";
import { finishKilledEdit, write } from "../../stages/output/writer.js";
import { onePerCause } from "./causes.js";
import { checkCopy } from "./copies.js";
import { applyEdits } from "./fix.js";
import { lintPlan } from "./lint.js";

function reportUnusedIgnores(findings: Finding[], project: Project, plan: Plan): void {
  const used = new Set(findings.flatMap(ignoreMatcher(project, plan)));
  for (const [code, globs] of project.ignore) {
    // Only a build raises these codes, so lint cannot tell whether their entries are used.
    if (/^(ignored-output|foreign-file)$/.test(code)) continue;
    for (const { pattern } of globs.filter((glob) => !used.has(glob) && !glob.isShared))
      reportTo(findings)("unused-ignore", placeInConfig(project, pattern), code, pattern);
  }
}

/** Whether `--fix` may edit a file: Markdown that is the user's own, by its path and where it really is. */
function isFixable(file: string, { root }: Project, { sources }: Plan): boolean {
  const real = realPath(file);
  const realSources = sources.map((each) => ({
    ...each,
    folder: realPath(each.folder),
    ownPlaces: each.ownPlaces?.map(realPath),
  }));
  const top = ownTop(root);
  return (
    /\.md$/i.test(file) &&
    isInside(real, top) &&
    !relativeTo(top, real).split("/").includes("node_modules") &&
    !nameOfFile(file, root, sources).isOutside &&
    !nameOfFile(real, realPath(root), realSources).isOutside
  );
}

/** Applies the edits, and returns how many it made in each file. Paths are relative to the project folder. */
async function fix(findings: Finding[], project: Project, plan: Plan): Promise<[file: string, count: number][]> {
  // Skip a file that is symlinked into two skills, because each may need a different fix.
  const copies = groupBy(plan.files, (file) => file.copyOf);
  const isShared = (file: string): boolean =>
    copies.get(realPath(file))?.some(({ origin }) => origin !== file) === true;
  // The same goes for a file that several texts include, unless all of them need the fix.
  const includers = groupBy(
    [...plan.files.map((file) => file.expansion), ...plan.expansions.values()].flatMap((each) => each?.includes ?? []),
    String,
  );
  const keyOf = ({ file, line, column, edit }: Finding): string => JSON.stringify([file, line, column, edit]);
  const alike = groupBy(findings, keyOf);
  const suitsAll = (each: Finding): boolean =>
    each.code === "stale-copy" || (alike.get(keyOf(each))?.length ?? 0) >= (includers.get(each.file)?.length ?? 0);
  const ignoresFor = ignoreMatcher(project, plan);
  const withEdits = findings.filter(
    (each) => each.edit && suitsAll(each) && project.rules[each.code] !== "off" && ignoresFor(each).length === 0,
  );
  const fixable = [...groupBy(withEdits, (each) => each.file)].flatMap(([file, own]) =>
    !isShared(file) && isFixable(file, project, plan) ? own : [],
  );
  const edits = [...groupBy(fixable, (each) => realPath(each.file))].flatMap(([file, own]) => {
    const before = rawTextOf(file);
    const { text: after, applied } = applyEdits(before ?? "", own);
    return applied > 0 ? { file, before, after, applied } : [];
  });
  if (edits.length > 0) await write(project.root, changesFor(edits));
  return edits.map(({ file, applied }) => [relativeTo(realPath(project.root), file), applied]);
}

/** Installers copy a library's files as they are, and drop a skill whose frontmatter is not valid YAML. */
const LIBRARY_RULES: Rules = { "unquoted-value": "error", "git-file": "off" };

/** Two skills that share a SKILL.md through a symlink could otherwise undo each other's edits for ever. */
const MOST_ROUNDS = 50;

export interface LintRun extends Run {
  /** With `fix`, how many findings were fixed in each file. */
  fixed: Map<string, number>;
}

/** Compiles and lints the agent. With `fix`, it returns the diagnostics that remain after fixing. */
export async function lint(options: CompileOptions & { fix?: boolean }): Promise<LintRun> {
  if (options.fix) await finishKilledEdit(options);
  const fixed = new Map<string, number>();
  // The findings in each file are capped, so one round of fixes may reveal more.
  for (let round = 1; ; round++) {
    let counts: [string, number][] = [];
    const toFix: Parameters<typeof fix>[] = [];
    const copies = new Map<string, HeldCopy>();
    const onCopy = (copy: HeldCopy): unknown => copies.set(`${copy.file}:${copy.line}`, copy);
    async function inspect(plan: Plan, project: Project, findings: Finding[]): Promise<void> {
      if (project.isLibrary) project.rules = { ...LIBRARY_RULES, ...project.rules };
      lintPlan(plan, project, reportTo(findings));
      // A copy of a text with errors would be wrong too.
      const isSound = !findings.some(({ code }) => /^(invalid-(directive|include)|unknown-variable)$/.test(code));
      for (const copy of isSound ? copies.values() : []) checkCopy(copy, reportTo(findings));
      copies.clear();
      toFix.push([[...findings], project, plan]);
      reportUnusedIgnores(findings, project, plan);
    }
    const runs = await untilWritten(async () => {
      toFix.length = 0;
      const all = await runProfiles({ ...options, bundle: false }, { inspect, onCopy });
      // An edit moves the lines of the other profiles' findings, so those wait for the next round.
      for (const each of options.fix && round <= MOST_ROUNDS ? toFix : [])
        if (counts.length === 0) counts = await fix(...each);
      return all;
    });
    const result = {
      project: runs[0].project,
      ok: runs.every(({ ok }) => ok),
      diagnostics: onePerCause(joinProfiles(runs)),
    };
    if (counts.length === 0) return { ...result, fixed };
    for (const [file, count] of counts) fixed.set(file, count + (fixed.get(file) ?? 0));
  }
}
