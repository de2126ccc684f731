/** Gets the baseline of `diff --against`: the agent as it was at a git ref. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../../../runtime/manifest.js";
import { realPath, relativeTo } from "../../../base/fs/paths.js";
import { copyCommit } from "../../../base/git/git-tree.js";
import type { Compiled } from "../../../build/compile.js";
import { type Baseline, NO_BUILD } from "../change.js";
import { readOutput } from "../read-output.js";
import { deployedInputs } from "./deployed.js";
import { findFormerLocation } from "./moved.js";
import { rebuild } from "./rebuild.js";
import type { Revision } from "./revision.js";
import { gapUncertainty } from "./uncertain.js";

function committedOutput(revision: Revision, out: string, root: string, head: Compiled, scratch: string): Baseline {
  const { repository, commit, label } = revision;
  const planned = new Map(head.plan.files.map((file) => [file.path, file]));
  const sourceOf = (name: string): string => planned.get(name)?.copyOf ?? "";
  const { gaps } = copyCommit(repository, commit, revision.nameOf(out), scratch, sourceOf);
  const side = readOutput(scratch);
  const uncertain = gaps.flatMap((gap) => {
    const name = relativeTo(scratch, gap.file);
    // An LFS pointer holds the digest of its content. If the current build has a file with that digest, use it.
    const same = planned.get(name)?.sha256 === gap.was && planned.get(name);
    if (same)
      side.files = side.files.map((file) => (file.path === name ? { ...same, executable: file.executable } : file));
    return same ? [] : gapUncertainty(gap, relativeTo(root, path.join(out, name)), label);
  });
  return { side, uncertain };
}

/**
 * Reads a revision's committed output, or builds the revision if it has none. The files go in `scratch`, which must
 * outlive the result. The result's `root` is where the project folder was. `isAgentExplicit` says that the command line
 * named the agent folder.
 */
export async function baselineAt(
  revision: Revision,
  head: Compiled,
  { scratch, isAgentExplicit, note }: { scratch: string; isAgentExplicit: boolean; note(text: string): void },
): Promise<Baseline & { root: string }> {
  const [root, out] = [realPath(head.project.root), realPath(head.project.out)];
  const hasOutput = (folder: string): boolean => revision.has(path.join(folder, MANIFEST_FILE));
  const found = hasOutput(out)
    ? { former: { root }, uncertain: [] }
    : findFormerLocation(revision, head.project, isAgentExplicit, note);
  const { former } = found;
  if (!former) return { side: NO_BUILD, uncertain: found.uncertain, root };

  const formerOut = path.join(former.root, path.relative(root, out));
  const isCommitted = hasOutput(formerOut);
  if (!isCommitted)
    note(`${revision.label} has no committed output, so it is built in a temporary folder. That runs its modules.`);
  const { side, uncertain } = isCommitted
    ? committedOutput(revision, formerOut, former.root, head, scratch)
    : await rebuild(revision, former, head, scratch);
  const all = [...found.uncertain, ...uncertain, ...deployedInputs(revision, former.root, head)];
  // A static and a dynamic module may import the same package.
  const distinct = new Map(all.map((each) => [`${each.input} ${each.cause}`, each]));
  return { side, uncertain: [...distinct.values()], root: former.root };
}
