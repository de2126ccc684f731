import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, namesIn } from "../../base/fs/disk.js";
import { attempt, withCleanUp, writingTo } from "../../base/fs/errors.js";
import { rename } from "../../base/fs/replace-file.js";
import type { CachedCommit } from "./commit-cache.js";
import { extract } from "./extract.js";
import { fetchCommit, type Remote, SourceError } from "./remote.js";

const SCRATCH = "partial-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

const remove = (folder: string): unknown =>
  attempt(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));

/**
 * Downloads a commit into the cache. It arrives by one rename, so a concurrent or killed build never leaves half of it.
 */
export async function download(remote: Remote, commit: string, ref: string, target: CachedCommit): Promise<void> {
  const cache = path.dirname(target.folder);
  for (const folder of namesIn(cache).flatMap((name) => (name.startsWith(SCRATCH) ? path.join(cache, name) : []))) {
    if (Date.now() - (lstatOf(folder)?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) remove(folder);
  }
  const scratch = await writingTo(cache, () => {
    fs.mkdirSync(cache, { recursive: true });
    return fs.mkdtempSync(path.join(cache, SCRATCH));
  });
  const cleanUp = (): unknown => remove(scratch);
  await withCleanUp(cleanUp, async () => {
    const [gitDir, staged] = [path.join(scratch, "repository"), path.join(scratch, "commit")];
    if (!(await fetchCommit(remote, commit, ref, gitDir))) {
      const remedy = "If its history was rewritten, run `skillc update` to review and pin what it has now.";
      throw new SourceError(`${remote.url} has no commit ${commit}.`, remedy);
    }
    remote.onProgress("Unpacking");
    const rows = extract(gitDir, commit, path.join(staged, path.basename(target.files)));
    fs.writeFileSync(path.join(staged, path.basename(target.listing)), JSON.stringify(rows));
    try {
      rename(staged, target.folder);
    } catch (error) {
      // Another build got there first.
      if (!fs.existsSync(target.listing)) throw error;
    }
  });
}
