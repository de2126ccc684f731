import { UsageError } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { type BuildResult, build, checkMember } from "../../build/build.js";
import { loadProfiles } from "../../core/project/load.js";
import { failureCodeOf, showBriefly } from "../findings.js";
import { joinDiagnostics, type Workspace } from "../projects.js";
import { type BuildFlags, buildDocument, showVerdict } from "../show-build.js";
import { printJson, progress } from "../terminal.js";

/** Two projects with one output would overwrite each other. */
async function guardOutputs({ projects }: Workspace): Promise<void> {
  const owners = new Map<string, string>();
  for (const { name, cwd } of projects) {
    for (const { out } of await loadProfiles({ cwd }, () => {})) {
      const other = owners.get(realPath(out));
      if (other)
        throw new UsageError("unsafe-output", `${other} and ${name} have the same \`out\`. Give each its own.`);
      owners.set(realPath(out), name);
    }
  }
}

/** Builds or checks every project. One that fails does not stop the others. */
export async function buildAll(workspace: Workspace, flags: BuildFlags): Promise<number> {
  const { root, projects } = workspace;
  await guardOutputs(workspace);
  const runs: (BuildResult & { project: string; milliseconds: number })[] = [];
  for (const { name, cwd } of projects) {
    progress(`${flags.check ? "Checking" : "Building"} ${name}…`);
    const start = Date.now();
    const run = await (flags.check ? checkMember : build)({ ...flags, cwd });
    runs.push({ ...run, project: name, milliseconds: Date.now() - start });
  }
  const [ok, diagnostics] = [runs.every((run) => run.ok), joinDiagnostics(root, runs)];
  if (flags.format === "json") {
    printJson({ ok, diagnostics, projects: runs.map((run) => ({ project: run.project, ...buildDocument(run) })) });
  } else {
    showBriefly({ diagnostics, root }, flags.format);
    for (const run of runs) showVerdict(run, { ...flags, all: true }, run.milliseconds, "stdout");
  }
  return ok ? 0 : failureCodeOf(diagnostics);
}
