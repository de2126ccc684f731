import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, MANIFEST_FILE, TERMS_FILE } from "../../runtime/manifest.js";
import { ACCEPTED_FILE } from "../diff/accepted.js";
import type { DiffReport, Side } from "../diff/change.js";
import { compareBuilds } from "../diff/compare.js";
import { indexDeviation } from "../diff/generated.js";
import { readOutput } from "../diff/read-output.js";
import type { Requests } from "../diff/routing.js";
import { DISK_INDEX, TOP_FILES } from "../model/output-files.js";
import { fileAt, type PlannedFile, plannedContent, textAt } from "../model/plan.js";
import { evalsFile, type Project } from "../project/project.js";
import { attempt } from "../util/attempt.js";
import { withCleanUp } from "../util/clean-up.js";
import { digestOf, isInside, realPath } from "../util/disk.js";
import { baselineAt } from "./baseline/baseline.js";
import { type Against, openRevision, type Revision } from "./baseline/revision.js";
import { type Compiled, type CompileOptions, compileOrThrow } from "./compile.js";
import { bundledIndex } from "./plan.js";

const indexOf = (side: Side): PlannedFile | undefined => fileAt(side, "index.js");
const withIndex = (side: Side, index: PlannedFile): Side => ({
  ...side,
  files: side.files.map((file) => (file.path === index.path ? index : file)),
});

/** Adds what index.js would be if nobody had edited it, where that is not the same text for every agent. */
async function withExpectedIndex(side: Side): Promise<Side> {
  const index = textAt(side, "index.js");
  if (index === undefined || index === DISK_INDEX) return side;
  if (!index.includes("createAgent")) return { ...side, expectedIndex: DISK_INDEX };
  const skillFiles = side.files.filter((file) => !TOP_FILES.includes(file.path)).concat(fileAt(side, TERMS_FILE) ?? []);
  // A dynamic.js that is missing or broken is a change of its own.
  const expected = await bundledIndex(textAt(side, MANIFEST_FILE) ?? "", skillFiles, textAt(side, DYNAMIC_FILE)).catch(
    () => DISK_INDEX,
  );
  return { ...side, expectedIndex: expected };
}

const evalRequests =
  (project: Project): Requests =>
  async (names) => {
    const file = evalsFile(project, names);
    return fs.existsSync(file) ? (await import("../evals/cases.js")).requestsIn(file) : [];
  };

/** `project` adds the requests of its evals.yaml to those whose routing is compared. */
export async function diffOutputs(before: string, after: string, project?: Project): Promise<DiffReport> {
  const [old, now] = [readOutput(before), readOutput(after)];
  const requests = project && evalRequests(project);
  if (indexOf(old)?.sha256 === indexOf(now)?.sha256) return compareBuilds(old, now, [], requests);
  return compareBuilds(await withExpectedIndex(old), await withExpectedIndex(now), [], requests);
}

/** The two sides to compare. The working tree's is its plan, with its index.js from disk if that was edited by hand. */
async function sidesOf(base: Side, { plan, project }: Compiled, { repository }: Revision): Promise<[Side, Side]> {
  const file = realPath(path.join(project.out, "index.js"));
  const isForGit = isInside(file, repository.top) && repository.ask("check-ignore", "--", file) === undefined;
  const onDisk = isForGit ? digestOf(file) : undefined;
  const isExplained = onDisk === undefined || [base, plan].some((side) => indexOf(side)?.sha256 === onDisk);
  const output = isExplained ? undefined : attempt(() => readOutput(project.out));
  const written = output && (await withExpectedIndex(output));
  if (written && indexDeviation(written).length > 0) {
    const head = { ...withIndex(plan, indexOf(written) as PlannedFile), expectedIndex: written.expectedIndex };
    return [await withExpectedIndex(base), head];
  }
  // The base may have been built with --bundle, which is no change in the sources.
  return [project.bundle ? base : withIndex(base, plannedContent("index.js", DISK_INDEX)), plan];
}

/** Compares the working tree's sources with a git ref. Also gives skillc.accepted as it was there. */
export async function diffAgainst(
  options: CompileOptions & Against,
  note: (text: string) => void,
): Promise<{ report: DiffReport; acceptedAtBase: string | undefined }> {
  // A review job may check out no LFS content. A pointer that has changed makes the baseline uncertain.
  const head = await compileOrThrow(options, { "lfs-pointer": "off" });
  const revision = openRevision(head.project.root, options, note);
  const scratch = realPath(fs.mkdtempSync(path.join(process.getBuiltinModule("node:os").tmpdir(), "skillc-")));
  const cleanUp = (): void => fs.rmSync(scratch, { recursive: true, force: true });
  return withCleanUp(cleanUp, async () => {
    const { side, uncertain, root } = await baselineAt(revision, head, {
      scratch,
      // Of a project folder, the ref's own config says where the agent was.
      namesAgent:
        options.agent !== undefined && path.resolve(options.cwd ?? ".", options.agent) === head.project.agent.path,
      note,
    });
    const report = await compareBuilds(...(await sidesOf(side, head, revision)), uncertain, evalRequests(head.project));
    return { report, acceptedAtBase: revision.read(path.join(root, ACCEPTED_FILE)) };
  });
}
