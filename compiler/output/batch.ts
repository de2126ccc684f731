import { fs, path } from "../../runtime/adapters/node-builtins.js";

/** Some files to write, in a form that can be sent to another thread. */
export interface Batch {
  /** Batches are numbered from 0, and taken in that order. */
  number: number;
  /** `content` is the bytes, or the path of a file that holds them. */
  files: { path: string; content: Uint8Array | string; size: number; executable: boolean }[];
}

export interface Staging {
  folder: string;
  /** Shared between the threads: the number of the first batch that neither has taken. */
  next: Int32Array;
}

/** Above this, the system copies a file. Below it, reading and writing is quicker. */
const LARGE = 1 << 20;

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
    for (const { path: name, content, size, executable } of files) {
      makeFolderOf(name);
      const target = folder + path.sep + name;
      const mode = executable ? 0o755 : 0o644;
      if (typeof content === "string" && size > LARGE) {
        fs.copyFileSync(content, target);
        fs.chmodSync(target, mode);
      } else fs.writeFileSync(target, typeof content === "string" ? fs.readFileSync(content) : content, { mode });
    }
    return true;
  };
}
