/** Finds changes to the packages and files that dynamic modules load at run time. Neither build contains those. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { digestOf } from "../../../base/fs/disk.js";
import { foldersUpTo, isInside, realPath, relativeTo } from "../../../base/fs/paths.js";
import type { Compiled } from "../../../build/compile.js";
import type { Uncertainty } from "../change.js";
import { dynamicCodeOf } from "../generated.js";
import { checkPackages } from "./packages.js";
import type { FolderPair, Revision } from "./revision.js";

const REMEDY = "Review the change by hand: dynamic modules load it where they are deployed.";

/** If the code imports `fs`, lists the changed files whose name or folder appears in one of its strings. */
function namedFiles(code: string, { repository, changed, label }: Revision, head: Compiled): Uncertainty[] {
  if (!/"(node:)?fs(\/promises)?"/.test(code)) return [];
  const paths = new Set(
    [...code.matchAll(/["'`}](?:\.{0,2}\/)*([\w@.-]+(?:\/[\w@.-]+)*)/g)].map(([, written]) => `/${written}/`),
  );
  const root = realPath(head.project.root);
  const outs = head.project.outs.map(realPath);
  const isCompiled = (file: string): boolean =>
    head.plan.moduleInputs.includes(file) || outs.some((each) => isInside(file, each));
  return changed().flatMap((name) => {
    const file = path.join(repository.top, name);
    if (isCompiled(file) || ![...paths].some((written) => `/${name}/`.includes(written))) return [];
    const cause = `This has changed since ${label}, and a dynamic module that reads files names it.`;
    return { input: relativeTo(root, file), cause, remedy: REMEDY, state: digestOf(file) };
  });
}

/** `root` is where the project folder was at the revision. */
export function deployedInputs(revision: Revision, root: string, head: Compiled): Uncertainty[] {
  const code = dynamicCodeOf(head.plan);
  if (code === undefined) return [];
  const project: FolderPair = [root, realPath(head.project.root)];
  const above = foldersUpTo(path.dirname(root), revision.repository.top).map((each): FolderPair => [each, each]);
  const mayLoadAny = /\bimport\((?!"[^"]*"\))|"(node:)?module";/.test(code);
  const installed = [
    ...(head.plan.moduleReads?.deployed ?? []),
    ...(mayLoadAny ? [path.join(project[1], "node_modules")] : []),
  ];
  const packages =
    installed.length > 0 ? checkPackages(revision, [project, ...above], REMEDY).installed(installed) : [];
  return [...packages, ...namedFiles(code, revision, head)];
}
