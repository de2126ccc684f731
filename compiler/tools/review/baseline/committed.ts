/** Reads the output that a commit has. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { digestOf, lstatOf } from "../../../base/fs/disk.js";
import { relativeTo } from "../../../base/fs/paths.js";
import { blobId, copyFiles, type TreeEntry } from "../../../base/git/git-tree.js";
import { someOf } from "../../../base/text/text.js";
import type { Compiled } from "../../../build/compile.js";
import { TOP_FILES } from "../../../core/model/output-files.js";
import type { PlannedFile } from "../../../core/model/plan.js";
import type { Baseline, Fact } from "../change.js";
import { readOutput } from "../read-output.js";
import type { Revision } from "./revision.js";
import { gapUncertainty } from "./uncertain.js";

/** Only the files that differ from today's plan are taken from git. Git's own ids decide that, and not the manifest. */
export function committedOutput(
  revision: Revision,
  out: string,
  root: string,
  head: Compiled,
  scratch: string,
): Baseline {
  const planned = new Map(head.plan.files.map((file) => [file.path, file]));
  const same = new Map<string, PlannedFile>();
  const differing = new Map<string, TreeEntry>();
  for (const [name, entry] of revision.entriesIn(out)) {
    const file = TOP_FILES.includes(name) || !entry.mode.startsWith("100") ? undefined : planned.get(name);
    if (file && blobId(file.read(), entry.id.length) === entry.id) same.set(name, file);
    else differing.set(name, entry);
  }
  const gaps = copyFiles(revision.repository, differing, scratch, (name) => planned.get(name)?.copyOf ?? "");
  const uncertain = gaps.flatMap((gap) => {
    const name = relativeTo(scratch, gap.file);
    // An LFS pointer holds the digest of its content. If the current build has a file with that digest, use it.
    const file = planned.get(name);
    if (file?.sha256 !== gap.was) return gapUncertainty(gap, relativeTo(root, path.join(out, name)), revision.label);
    same.set(name, file as PlannedFile);
    return [];
  });
  return { side: readOutput(scratch, same), uncertain };
}

/** Reports edits in a folder that is no longer an output. No build checks it, and an application may still import it. */
export function abandonedOutput(revision: Revision, out: string, root: string): Fact[] {
  const prefix = `${revision.nameOf(out)}/`;
  const names = revision.changed().flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  const edited = names.filter((name) => lstatOf(path.join(out, name))).sort();
  if (edited.length === 0) return [];
  const reasons = [`no longer an output, yet edited: ${someOf(edited)}`];
  const content = edited.map((name) => [name, digestOf(path.join(out, name))]);
  return [{ kind: "output-changed", exposure: "none", path: relativeTo(root, out), reasons, content }];
}
