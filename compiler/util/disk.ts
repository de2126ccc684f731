import type { Dirent, Stats } from "node:fs";
import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";

/** How the compiler looks at sources. Watch mode puts a memory in front of it. */
export interface Disk {
  list(folder: string): readonly Dirent[];
  stat(file: string): Stats | undefined;
}

export const realDisk: Disk = {
  list: (folder) => fs.readdirSync(folder, { withFileTypes: true }),
  stat: (file) => attempt(() => fs.statSync(file, { throwIfNoEntry: false })),
};

/** For looks at the file system whose failure only means "not there". */
export function attempt<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** Unlike `stat`, sees a link as a link. */
export const lookAt = (file: string): Stats | undefined => attempt(() => fs.lstatSync(file, { throwIfNoEntry: false }));

export const toPosix = (file: string): string => file.split(path.sep).join("/");

export const relativeTo = (folder: string, file: string): string => toPosix(path.relative(folder, file)) || ".";

/** True for the folder itself too. */
export const isInside = (file: string, folder: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);

export function findUp(start: string, isFound: (folder: string) => boolean): string | undefined {
  if (isFound(start)) return start;
  const parent = path.dirname(start);
  return parent === start ? undefined : findUp(parent, isFound);
}

export const repositoryOf = (folder: string): string | undefined =>
  findUp(folder, (each) => fs.existsSync(path.join(each, ".git")));

/** Resolves links in as much of the path as exists. */
export function realPath(file: string): string {
  const parent = path.dirname(file);
  const real = attempt(() => fs.realpathSync.native(file));
  return real ?? (parent === file ? file : path.join(realPath(parent), path.basename(file)));
}

export const isExecutable = (mode: number): boolean => (mode & 0o100) !== 0;

const chunk = Buffer.allocUnsafeSlow(1 << 20);

/**
 * Hashes a file of any size in constant memory. `peek` sees the first chunk, and must not keep it. Knowing the size
 * from `stat` saves the read that finds the end.
 */
export function hashFile(
  file: string,
  knownSize?: number,
  peek?: (head: Buffer) => void,
): { size: number; sha256: string } {
  const handle = fs.openSync(file, "r");
  try {
    const next = (): Buffer => chunk.subarray(0, fs.readSync(handle, chunk, 0, chunk.length, null));
    let part = next();
    peek?.(part);
    if (part.length === knownSize) return { size: knownSize, sha256: sha256(part) };
    const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
    let size = 0;
    for (; part.length > 0; part = next()) {
      hash.update(part);
      size += part.length;
    }
    return { size, sha256: hash.digest("hex") };
  } finally {
    fs.closeSync(handle);
  }
}
