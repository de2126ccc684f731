import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { reasonOf } from "./errors.js";

/** Renames, with retries, because Windows refuses while a virus scanner or an indexer has the file open. */
export function rename(from: string, to: string, waitMs = 5): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (waitMs > 1000 || !/^(EPERM|EACCES|EBUSY)$/.test(reasonOf(error))) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    rename(from, to, 2 * waitMs);
  }
}

/** Replaces a file of a cache, so that readers see the old content or the new. Users' files go through the writer. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const temporary = `${file}.${process.pid}.tmp`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    fs.writeFileSync(temporary, content);
    rename(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
