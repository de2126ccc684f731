import type { Stats } from "node:fs";
import { fs, sha256 } from "../../runtime/adapters/node-builtins.js";
import type { FileEntry } from "../../runtime/manifest.js";
import type { Located, PlannedFile } from "./skill.js";
import { stampOf } from "../util/stamp.js";

export function plannedContent(path: string, content: Uint8Array | string, origin?: string): PlannedFile {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  return { path, size: bytes.length, sha256: sha256(bytes), executable: false, read: () => bytes, origin };
}

export const plannedCopy = (entry: FileEntry, from: Located, stats: Stats): PlannedFile => ({
  path: entry.path,
  size: entry.size,
  sha256: entry.sha256,
  executable: entry.executable,
  read: () => fs.readFileSync(from.real),
  origin: from.file,
  copy: { from: from.real, stamp: stampOf(stats) },
});

/** The files of a plan as a reader, for the runtime. */
export function readerOf(files: readonly PlannedFile[]): (path: string) => Uint8Array {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return (path) => {
    const file = byPath.get(path);
    if (!file) throw new Error(`${path} is not part of the build`);
    return file.read();
  };
}
