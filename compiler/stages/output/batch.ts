import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { hashFile } from "../../base/fs/disk.js";
import { sourceChanged } from "../../base/fs/errors.js";

/** Some files to write, in a form that can be sent to another thread. */
export interface Batch {
  /** Batches are numbered from 0, and claimed in that order. */
  number: number;
  /** Tuples, because they are sent faster than objects. */
  files: [path: string, executable: boolean, content: Uint8Array | Copy][];
}

/** A file to copy, with the size and digest that it had when it was planned. */
interface Copy {
  from: string;
  size: number;
  sha256: string;
}

export interface Staging {
  folder: string;
  /** The number of the first batch that no thread has claimed. Both threads share this memory. */
  next: Int32Array;
}

/** The system copies files above this size. For smaller ones, reading and writing is faster. */
const LARGE_FILE_BYTES = 1 << 20;

/** Copies a file and checks its digest, because the source may have been edited since it was hashed. */
function copyFile({ from, size, sha256: digest }: Copy, target: string, mode: number): void {
  if (size > LARGE_FILE_BYTES) {
    fs.copyFileSync(from, target);
    fs.chmodSync(target, mode & 0o755);
    if (hashFile(target).sha256 !== digest) throw sourceChanged(from);
  } else {
    const bytes = fs.readFileSync(from);
    if (sha256(bytes) !== digest) throw sourceChanged(from);
    fs.writeFileSync(target, bytes, { mode });
  }
}

/** Returns a function that writes a batch. That function returns false if the other thread has claimed the batch. */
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
    for (const [name, executable, content] of files) {
      makeFolderOf(name);
      const [target, mode] = [folder + path.sep + name, executable ? 0o777 : 0o666];
      if ("from" in content) copyFile(content, target, mode);
      else fs.writeFileSync(target, content, { mode });
    }
    return true;
  };
}
