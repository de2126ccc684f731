/** Finds the outputs of profiles that the config no longer has. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../../runtime/manifest.js";
import { headOf, lstatOf, namesIn } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";

/** On a disk that ignores case, a profile that was renamed from US to us keeps its folder. */
const isSameFolder = (one: string, other: string): boolean => realPath(one) === realPath(other);

/**
 * `out` is the default build's output. A folder beside it counts only if its manifest has the profile in its name, so
 * that a backup or another project's output is left alone.
 */
export function retiredOutputs(out: string, profiles: string[]): { name: string; out: string }[] {
  const prefix = `${path.basename(out)}.`;
  const names = namesIn(path.dirname(out)).flatMap((each) =>
    each.startsWith(prefix) ? each.slice(prefix.length) : [],
  );
  return names.sort().flatMap((name) => {
    const folder = `${out}.${name}`;
    if (profiles.some((each) => each === name || isSameFolder(`${out}.${each}`, folder))) return [];
    const head =
      lstatOf(folder)?.isDirectory() && attempt(() => headOf(path.join(folder, MANIFEST_FILE), 200).toString());
    return head && /^ {2}"profile": "(.*)",\r?$/m.exec(head)?.[1] === name ? { name, out: folder } : [];
  });
}
