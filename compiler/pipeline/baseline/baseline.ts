import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { FORMAT_VERSION, MANIFEST_FILE } from "../../../runtime/manifest.js";
import { planProject } from "../plan.js";
import { type Finding, reportTo } from "../../diagnostics/codes.js";
import { toDiagnostics } from "../../diagnostics/diagnostic.js";
import type { Side } from "../../diff/change.js";
import { lendPackages, openRevision } from "../../util/git.js";
import { readOutput } from "../../diff/read-output.js";
import { isInside, realPath, relativeTo } from "../../util/disk.js";
import { DISK_INDEX } from "../../model/output-files.js";
import { UsageError } from "../../model/skill.js";
import { plannedContent } from "../../model/plan.js";
import { CONFIG_FILE, type Folder, hasSources, loadProject, type Project } from "../../project/project.js";

const NOTHING: Side = {
  manifest: { version: FORMAT_VERSION, instructions: [], skills: [], dynamic: [], subagents: [] },
  files: [],
};

async function baselineIn(
  copy: string,
  ref: string,
  project: Project,
  agent: string | undefined,
  note: (text: string) => void,
): Promise<Side> {
  const revision = openRevision(ref, project.root);
  const inRepository = (file: string): string => relativeTo(revision.top, realPath(file)).replace(/^\.$/, "");
  const isTracked = (file: string): boolean =>
    isInside(realPath(file), revision.top) && revision.has(inRepository(file));
  if (isTracked(path.join(project.out, MANIFEST_FILE))) {
    revision.extract(inRepository(project.out), copy);
    const committed = readOutput(copy);
    if (project.bundle) return committed;
    // It may have been built with --bundle, which is no change in the sources.
    const index = plannedContent("index.js", DISK_INDEX);
    return { ...committed, files: committed.files.map((file) => (file.path === index.path ? index : file)) };
  }
  const sources = [
    project.agent.path,
    path.join(project.root, CONFIG_FILE),
    path.join(project.root, "agent"),
    ...project.skillDirs.map((folder) => folder.path),
  ];
  if (!sources.some(isTracked)) return NOTHING;

  note(`${ref} has no committed output, so it is built in a temporary folder. That runs its modules.`);
  revision.extract("", copy);
  // Marks the edge of the repository, for links.
  fs.mkdirSync(path.join(copy, ".git"));
  lendPackages(revision.top, copy, realPath(project.root));
  const there = (file: string): string => path.join(copy, inRepository(file));
  const findings: Finding[] = [];
  const options = {
    cwd: there(project.root),
    agent: agent && isTracked(project.agent.path) ? there(project.agent.path) : undefined,
  };
  const old = await loadProject({ ...options, bundle: project.bundle }, reportTo(findings));
  // Folders in the repository are read as they were, however they are named. The others can only be read as they are.
  const relocate = (folder: Folder): Folder => {
    if (isInside(folder.path, copy)) return folder;
    const real = folder.label.startsWith("..") ? path.resolve(project.root, folder.label) : folder.path;
    const { label } = project.skillDirs.find((each) => each.path === real) ?? folder;
    return { label, path: isInside(realPath(real), revision.top) ? there(real) : real };
  };
  const skillDirs = (old.readsOwnSkills ? old : project).skillDirs
    .map(relocate)
    .filter((each) => fs.existsSync(each.path));
  const past = { ...old, skillDirs, allowRoots: [...old.allowRoots, ...project.allowRoots] };
  if (past.isValid && !hasSources(past)) return NOTHING;
  const plan = await planProject(past, findings);
  const error = toDiagnostics(findings, past.root, past.rules).find(({ severity }) => severity === "error");
  if (plan && !error) return plan;
  throw new UsageError("bad-call", `${ref} does not build: ${error?.file}: ${error?.message}`);
}

/** Gives `use` the agent as it was at a git ref. `agent` is the folder named on the command line, if any. */
export async function withBaseline<Result>(
  ref: string,
  { project, agent, note }: { project: Project; agent: string | undefined; note(text: string): void },
  use: (baseline: Side) => Result,
): Promise<Result> {
  const scratch = realPath(fs.mkdtempSync(path.join(process.getBuiltinModule("node:os").tmpdir(), "skillc-")));
  const cleanUp = (): void => fs.rmSync(scratch, { recursive: true, force: true });
  process.on("exit", cleanUp);
  try {
    return use(await baselineIn(path.join(scratch, "tree"), ref, project, agent, note));
  } finally {
    cleanUp();
    process.off("exit", cleanUp);
  }
}
