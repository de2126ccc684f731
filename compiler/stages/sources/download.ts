import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, namesIn, removeTree, withScratch } from "../../base/fs/disk.js";
import { rename } from "../../base/fs/replace-file.js";
import type { CachedCommit } from "./commit-cache.js";
import { extract } from "./extract.js";
import { fetchCommits, type Remote } from "./remote.js";

const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

/** Downloads a commit into the cache. It arrives by one rename, so no build ever sees half of it. */
export async function download(remote: Remote, commit: string, ref: string, target: CachedCommit): Promise<void> {
  const cache = path.dirname(target.folder);
  for (const folder of namesIn(cache).flatMap((name) => (name.includes("partial-") ? path.join(cache, name) : []))) {
    if (Date.now() - (lstatOf(folder)?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) removeTree(folder);
  }
  const isDamaged = fs.existsSync(target.folder);
  await withScratch(async (gitDir) => {
    const staged = path.join(gitDir, "commit");
    await fetchCommits(remote, [commit], ref, gitDir);
    remote.onProgress("Unpacking");
    const rows = extract(gitDir, commit, path.join(staged, path.basename(target.files)));
    fs.writeFileSync(path.join(staged, path.basename(target.listing)), JSON.stringify(rows));
    try {
      if (isDamaged) rename(target.folder, path.join(gitDir, "damaged"));
      rename(staged, target.folder);
    } catch (error) {
      // Another build got there first.
      if (!fs.existsSync(target.listing)) throw error;
    }
  }, cache);
}
