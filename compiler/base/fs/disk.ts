/** Reads files and folders. */

import type { Dirent, Stats } from "node:fs";
import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { attempt, withCleanUp, writingTo } from "./errors.js";
import { memoized } from "./memoized.js";

/** The file system calls through which the compiler finds its sources. */
export interface Disk {
  list(folder: string): readonly Dirent[];
  stat(file: string): Stats | undefined;
}

export const realDisk: Disk = {
  list: (folder) => fs.readdirSync(folder, { withFileTypes: true }),
  stat: (file) => attempt(() => fs.statSync(file, { throwIfNoEntry: false })),
};

/** Wraps the real disk, and adds each path that it is asked about to `seen`. */
export function recordingDisk(seen: { add(file: string): unknown }): Disk {
  const recording =
    <Result>(call: (file: string) => Result) =>
    (file: string): Result => {
      seen.add(file);
      return call(file);
    };
  return { list: recording(realDisk.list), stat: recording(realDisk.stat) };
}

/** Asks `disk` about each path once, so that the profiles of one build share the answers. */
export const rememberingDisk = (disk: Disk): Disk => ({ list: memoized(disk.list), stat: memoized(disk.stat) });

/** Calls `lstat`, which does not follow a symlink. Returns `undefined` on any error. */
export const lstatOf = (file: string): Stats | undefined =>
  attempt(() => fs.lstatSync(file, { throwIfNoEntry: false }));

export const isFolder = (folder: string): boolean => realDisk.stat(folder)?.isDirectory() === true;

export const isExecutable = (mode: number): boolean => (mode & 0o100) !== 0;

const chunk = Buffer.allocUnsafeSlow(1 << 20);

/** Hashes a file in constant memory. `peek` sees each chunk, and must not keep it. `knownSize` saves one read. */
export function hashFile(
  file: string,
  knownSize?: number,
  peek?: (chunk: Buffer, offset: number) => void,
): { size: number; sha256: string } {
  const handle = fs.openSync(file, "r");
  try {
    const next = (): Buffer => chunk.subarray(0, fs.readSync(handle, chunk, 0, chunk.length, null));
    let part = next();
    peek?.(part, 0);
    if (part.length === knownSize) return { size: knownSize, sha256: sha256(part) };
    const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
    let size = 0;
    for (; part.length > 0; part = next()) {
      if (size > 0) peek?.(part, size);
      hash.update(part);
      size += part.length;
    }
    return { size, sha256: hash.digest("hex") };
  } finally {
    fs.closeSync(handle);
  }
}

/** Reads only the first `length` bytes of a file. */
export function headOf(file: string, length: number): Buffer {
  const descriptor = fs.openSync(file, "r");
  try {
    const head = Buffer.alloc(length);
    return head.subarray(0, fs.readSync(descriptor, head));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Returns a file's SHA-256, or `undefined` for a folder or an unreadable file. */
export const digestOf = (file: string): string | undefined => attempt(() => hashFile(file).sha256);

/** Reads a file, keeping its byte-order mark and line endings. Returns `undefined` if it cannot be read. */
export const rawTextOf = (file: string): string | undefined => attempt(() => fs.readFileSync(file, "utf8"));

/** Lists the names in a folder. Returns an empty list for anything that is not a readable folder. */
export const namesIn = (folder: string): string[] => attempt(() => fs.readdirSync(folder)) ?? [];

/** Runs `work` in a new folder inside `parent`, and then removes that folder. */
export async function withScratch<Result>(
  work: (folder: string) => Promise<Result>,
  parent = process.getBuiltinModule("node:os").tmpdir(),
): Promise<Result> {
  const folder = await writingTo(parent, () => {
    fs.mkdirSync(parent, { recursive: true });
    return fs.realpathSync.native(fs.mkdtempSync(path.join(parent, "skillc-partial-")));
  });
  const cleanUp = (): void => removeTree(folder);
  return withCleanUp(cleanUp, () => work(folder));
}

/** Removes a folder of skillc's own, as far as it can. */
export const removeTree = (folder: string): void =>
  attempt(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
