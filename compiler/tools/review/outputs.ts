/** Compares two output folders. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, MANIFEST_FILE, TERMS_FILE } from "../../../runtime/manifest.js";
import { bundledIndex } from "../../build/plan.js";
import { DISK_INDEX, TOP_FILES } from "../../core/model/output-files.js";
import { fileAt, type PlannedFile, textAt } from "../../core/model/plan.js";
import type { Project } from "../../core/project/project.js";
import { evalsFile } from "../../core/project/source-places.js";
import type { DiffReport, Side } from "./change.js";
import { compareBuilds } from "./compare.js";
import { policyOf } from "./policy.js";
import { readOutput } from "./read-output.js";
import type { Requests } from "./routing.js";

export const indexOf = (side: Side): PlannedFile | undefined => fileAt(side, "index.js");

/** Sets `expectedIndex` to the index.js that skillc would generate, so that a hand edit can be detected. */
export async function withExpectedIndex(side: Side): Promise<Side> {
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

export const evalRequests =
  (project: Project): Requests =>
  async (names) => {
    const file = evalsFile(project, names);
    return fs.existsSync(file) ? (await import("../evals/cases.js")).requestsIn(file) : [];
  };

/** With `project`, its config sets the levels, and the requests in its evals.yaml are checked for routing changes. */
export async function diffOutputs(
  before: string,
  after: string,
  project?: Project,
  requireBump?: boolean,
): Promise<DiffReport> {
  const [old, now] = [readOutput(before), readOutput(after)];
  const options = project && { requests: evalRequests(project), policy: { ...policyOf(project), requireBump } };
  if (indexOf(old)?.sha256 === indexOf(now)?.sha256) return compareBuilds(old, now, options);
  return compareBuilds(await withExpectedIndex(old), await withExpectedIndex(now), options);
}
