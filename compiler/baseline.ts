import { fs, path } from "../runtime/adapters/node-builtins.js";
import { FORMAT_VERSION, MANIFEST_FILE } from "../runtime/manifest.js";
import { runCompiler } from "./build.js";
import type { Side } from "./diff/change.js";
import { lendPackages, openRevision } from "./diff/git.js";
import { readOutput } from "./diff/read-output.js";
import { isInside, realPath, relativeTo } from "./disk.js";
import { UsageError } from "./model.js";
import { CONFIG_FILE, type Project } from "./project.js";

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
    return readOutput(copy);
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
  const options = { cwd: there(project.root), agent: agent && there(project.agent.path), bundle: project.bundle };
  const run = await runCompiler(options).catch((error: unknown) => {
    if (error instanceof UsageError && error.code === "no-agent") return undefined;
    throw error;
  });
  if (!run) return NOTHING;
  if (run.plan) return run.plan;
  const first = run.diagnostics.find(({ severity }) => severity === "error");
  throw new UsageError("bad-call", `${ref} does not build: ${first?.file}: ${first?.message}`);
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
