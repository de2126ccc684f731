import type { Dirent, Stats } from "node:fs";
import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { attempt } from "./attempt.js";
import { isRunning } from "./processes.js";
import { reasonOf } from "./text.js";

/** How the compiler looks at sources. */
export interface Disk {
  list(folder: string): readonly Dirent[];
  stat(file: string): Stats | undefined;
}

export const realDisk: Disk = {
  list: (folder) => fs.readdirSync(folder, { withFileTypes: true }),
  stat: (file) => attempt(() => fs.statSync(file, { throwIfNoEntry: false })),
};

/** The real disk, which adds each path that it is asked about to `seen`. */
export function recordingDisk(seen: Set<string>): Disk {
  const recording =
    <Result>(look: (file: string) => Result) =>
    (file: string): Result => {
      seen.add(file);
      return look(file);
    };
  return { list: recording(realDisk.list), stat: recording(realDisk.stat) };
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

/** The folder and those above it, as far as `top`. */
export const foldersUpTo = (folder: string, top: string): string[] =>
  isInside(folder, top) ? [folder, ...(folder === top ? [] : foldersUpTo(path.dirname(folder), top))] : [];

export const repositoryOf = (folder: string): string | undefined =>
  findUp(folder, (each) => fs.existsSync(path.join(each, ".git")));

/** The nearest folder, from this one up, that has a package.json. */
export const packageFolderOf = (folder: string): string | undefined =>
  findUp(folder, (each) => fs.existsSync(path.join(each, "package.json")));

/** Resolves links in as much of the path as exists. */
export function realPath(file: string): string {
  const parent = path.dirname(file);
  const real = attempt(() => fs.realpathSync.native(file));
  return real ?? (parent === file ? file : path.join(realPath(parent), path.basename(file)));
}

/** As `realPath`, but also follows a link to a place that does not exist yet. */
export function destinationOf(file: string, linksLeft = 8): string {
  const parent = path.dirname(file);
  const place = parent === file ? file : path.join(destinationOf(parent, linksLeft), path.basename(file));
  const link = linksLeft > 0 && !fs.existsSync(place) && attempt(() => fs.readlinkSync(place));
  return link ? destinationOf(path.resolve(place, "..", link), linksLeft - 1) : realPath(place);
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

/** The first bytes of a file, which may be large. */
export function headOf(file: string, length: number): Buffer {
  const descriptor = fs.openSync(file, "r");
  try {
    const head = Buffer.alloc(length);
    return head.subarray(0, fs.readSync(descriptor, head));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Windows refuses to rename or remove a file for a moment while a virus scanner or an indexer has it open. */
export function withRetries(change: () => void, waitMs = 5): void {
  try {
    change();
  } catch (error) {
    if (waitMs > 1000 || !/^(EPERM|EACCES|EBUSY)$/.test(reasonOf(error))) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    withRetries(change, 2 * waitMs);
  }
}

export const rename = (from: string, to: string): void => withRetries(() => fs.renameSync(from, to));

/** Readers see the old text or the new, and never a part. */
export function replaceFile(file: string, text: string): void {
  const [folder, prefix] = [path.dirname(file), `${path.basename(file)}.skillc-`];
  // What a killed process has left.
  for (const name of namesIn(folder).filter((each) => each.startsWith(prefix))) {
    const pid = Number(name.slice(prefix.length));
    if (pid > 0 && !isRunning(pid)) fs.rmSync(path.join(folder, name), { force: true });
  }
  const temporary = path.join(folder, prefix + process.pid);
  try {
    fs.writeFileSync(temporary, text, { mode: realDisk.stat(file)?.mode });
    rename(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** `undefined` for a folder, or a file that cannot be read. */
export const digestOf = (file: string): string | undefined => attempt(() => hashFile(file).sha256);

/** With its byte-order mark and line ends as they are. `undefined` for a file that cannot be read. */
export const rawTextOf = (file: string): string | undefined => attempt(() => fs.readFileSync(file, "utf8"));

/** Empty for what is no folder. */
export const namesIn = (folder: string): string[] => attempt(() => fs.readdirSync(folder)) ?? [];
