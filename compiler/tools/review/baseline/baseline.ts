/** Gets the baseline of `diff --against`: the agent as it was at a git ref. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../../../runtime/manifest.js";
import { realPath } from "../../../base/fs/paths.js";
import type { Compiled } from "../../../build/compile.js";
import { defaultProject, folderAt } from "../../../core/project/project.js";
import { settingsAt } from "../../../core/project/workspace.js";
import { type Baseline, NO_BUILD } from "../change.js";
import { committedOutput } from "./committed.js";
import { deployedInputs } from "./deployed.js";
import { findFormerLocation } from "./moved.js";
import { rebuild } from "./rebuild.js";
import type { Revision } from "./revision.js";
import { varyingModules } from "./varying.js";

/** The output folder of the project at `root`, as the revision's own config has it. */
export function outputAt(root: string, revision: Revision): string {
  const { out } = settingsAt(root, revision);
  return realPath(typeof out === "string" ? folderAt(out.trim(), root, root).path : defaultProject(root).out);
}

interface BaselineOptions {
  /** The folder for the baseline's files. It must outlive the result. */
  scratch: string;
  /** Whether the command line named the agent folder, and the output folder. */
  isAgentExplicit: boolean;
  isOutExplicit: boolean;
  note(text: string): void;
}

/** Reads a revision's committed output, or builds the revision if it has none. `former` is where the project was. */
export async function baselineAt(
  revision: Revision,
  head: Compiled,
  { scratch, isAgentExplicit, isOutExplicit, note }: BaselineOptions,
): Promise<Baseline & { former?: { root: string; out: string } }> {
  const root = realPath(head.project.root);
  const outOf = (folder: string): string =>
    isOutExplicit ? path.join(folder, path.relative(root, realPath(head.project.out))) : outputAt(folder, revision);
  const hasOutput = (folder: string): boolean => revision.has(path.join(outOf(folder), MANIFEST_FILE));
  const found = hasOutput(root)
    ? { former: { root }, uncertain: [] }
    : findFormerLocation(revision, head.project, isAgentExplicit, note);
  const { former } = found;
  const varying = varyingModules(revision, head);
  if (!former) return { side: NO_BUILD, uncertain: [...found.uncertain, ...varying] };

  const isCommitted = hasOutput(former.root);
  if (!isCommitted)
    note(`${revision.label} has no committed output, so it is built in a temporary folder. That runs its modules.`);
  const { side, uncertain } = isCommitted
    ? committedOutput(revision, outOf(former.root), former.root, head, scratch)
    : await rebuild(revision, former, head, scratch);
  const all = [...found.uncertain, ...uncertain, ...varying, ...deployedInputs(revision, former.root, head)];
  // A static and a dynamic module may import the same package.
  const distinct = new Map(all.map((each) => [`${each.input} ${each.cause}`, each]));
  return { side, uncertain: [...distinct.values()], former: { root: former.root, out: outOf(former.root) } };
}
