import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import type { FileEntry } from "../../runtime/manifest.js";
import { hashFile } from "../util/disk.js";
import { sourceChanged } from "../util/errors.js";

/** Some files to write, in a form that can be sent to another thread. */
export interface Batch {
  /** Batches are numbered from 0, and taken in that order. */
  number: number;
  /** `content` is the bytes, or the path of a file that holds them. */
  files: (FileEntry & { content: Uint8Array | string })[];
}

export interface Staging {
  folder: string;
  /** Shared between the threads: the number of the first batch that neither has taken. */
  next: Int32Array;
}

/** Above this, the system copies a file. Below it, reading and writing is quicker. */
const LARGE = 1 << 20;

/** A copy is checked against its digest, since its source may have been edited since it was hashed. */
function writeFile(target: string, { content, size, executable, sha256: digest }: Batch["files"][number]): void {
  const mode = executable ? 0o755 : 0o644;
  if (typeof content !== "string") fs.writeFileSync(target, content, { mode });
  else if (size > LARGE) {
    fs.copyFileSync(content, target);
    fs.chmodSync(target, mode);
    if (hashFile(target).sha256 !== digest) throw sourceChanged(content);
  } else {
    const bytes = fs.readFileSync(content);
    if (sha256(bytes) !== digest) throw sourceChanged(content);
    fs.writeFileSync(target, bytes, { mode });
  }
}

/** Gives the function that writes a batch, unless the other thread has taken it. */
export function batchWriter({ folder, next }: Staging): (batch: Batch) => boolean {
  const made = new Set([""]);
  function makeFolderOf(file: string): void {
    const parent = file.slice(0, Math.max(0, file.lastIndexOf("/")));
    if (made.has(parent)) return;
    makeFolderOf(parent);
    try {
      fs.mkdirSync(folder + path.sep + parent);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    made.add(parent);
  }
  return ({ number, files }) => {
    if (Atomics.compareExchange(next, 0, number, number + 1) !== number) return false;
    for (const file of files) {
      makeFolderOf(file.path);
      writeFile(folder + path.sep + file.path, file);
    }
    return true;
  };
}
