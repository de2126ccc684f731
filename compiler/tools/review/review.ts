/** Orders the steps of `diff`: get the two builds, then compare them. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, MANIFEST_FILE, TERMS_FILE } from "../../../runtime/manifest.js";
import { digestOf, withScratch } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { isIgnored } from "../../base/git/git.js";
import { type Compiled, type CompileOptions, compileOrThrow } from "../../build/compile.js";
import { bundledIndex } from "../../build/plan.js";
import { DISK_INDEX, TOP_FILES } from "../../core/model/output-files.js";
import { fileAt, type PlannedFile, plannedContent, textAt } from "../../core/model/plan.js";
import type { Project } from "../../core/project/project.js";
import { evalsFile } from "../../core/project/source-places.js";
import { ACCEPTED_FILE } from "./accepted.js";
import { baselineAt } from "./baseline/baseline.js";
import { type Against, openRevision, type Revision } from "./baseline/revision.js";
import type { DiffReport, Side } from "./change.js";
import { compareBuilds } from "./compare.js";
import { indexDeviation } from "./generated.js";
import { readOutput } from "./read-output.js";
import type { Requests } from "./routing.js";

const indexOf = (side: Side): PlannedFile | undefined => fileAt(side, "index.js");
const withIndex = (side: Side, index: PlannedFile): Side => ({
  ...side,
  files: side.files.map((file) => (file.path === index.path ? index : file)),
});

/** Sets `expectedIndex` to the index.js that skillc would generate, so that a hand edit can be detected. */
async function withExpectedIndex(side: Side): Promise<Side> {
  const index = textAt(side, "index.js");
  if (index === undefined || index === DISK_INDEX) return side;
  if (!index.includes("createAgent")) return { ...side, expectedIndex: DISK_INDEX };
  const skillFiles = side.files.filter((file) => !TOP_FILES.includes(file.path)).concat(fileAt(side, TERMS_FILE) ?? []);
  // Ignore a missing or broken dynamic.js here, because the diff reports it separately.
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

/** Compares two output folders. With `project`, the requests in its evals.yaml are also checked for routing changes. */
export async function diffOutputs(before: string, after: string, project?: Project): Promise<DiffReport> {
  const [old, now] = [readOutput(before), readOutput(after)];
  const requests = project && evalRequests(project);
  if (indexOf(old)?.sha256 === indexOf(now)?.sha256) return compareBuilds(old, now, [], requests);
  return compareBuilds(await withExpectedIndex(old), await withExpectedIndex(now), [], requests);
}

/** Returns the sides to compare. The new one is the plan, but with index.js from disk if that was edited by hand. */
async function sidesOf(base: Side, { plan, project }: Compiled, { repository }: Revision): Promise<[Side, Side]> {
  const file = realPath(path.join(project.out, "index.js"));
  const isCommittable = isInside(file, repository.top) && !isIgnored(file, project.root);
  const onDisk = isCommittable ? digestOf(file) : undefined;
  const isKnownIndex = onDisk === undefined || [base, plan].some((side) => indexOf(side)?.sha256 === onDisk);
  const output = isKnownIndex ? undefined : attempt(() => readOutput(project.out));
  const written = output && (await withExpectedIndex(output));
  if (written && indexDeviation(written).length > 0) {
    const head = { ...withIndex(plan, indexOf(written) as PlannedFile), expectedIndex: written.expectedIndex };
    return [await withExpectedIndex(base), head];
  }
  // The base may have been built with --bundle, which is no change in the sources.
  return [project.bundle ? base : withIndex(base, plannedContent("index.js", DISK_INDEX)), plan];
}

/** Compares the working tree's sources with a git ref. Also returns the text of skillc.accepted at that ref. */
export async function diffAgainst(
  options: CompileOptions & Against,
  note: (text: string) => void,
): Promise<{ report: DiffReport; acceptedAtBase: string | undefined }> {
  // A review job may check out no LFS content. A pointer that has changed makes the baseline uncertain.
  const head = await compileOrThrow(options, { rules: { "lfs-pointer": "off" } });
  const revision = openRevision(head.project.root, options, note);
  return withScratch(async (scratch) => {
    const { side, uncertain, root } = await baselineAt(revision, head, {
      scratch,
      // If the argument was a project folder, the config at the ref says where the agent was.
      isAgentExplicit:
        options.agent !== undefined && path.resolve(options.cwd ?? ".", options.agent) === head.project.agent.path,
      note,
    });
    const report = await compareBuilds(...(await sidesOf(side, head, revision)), uncertain, evalRequests(head.project));
    return { report, acceptedAtBase: revision.read(path.join(root, ACCEPTED_FILE)) };
  });
}
