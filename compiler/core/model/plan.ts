import { fs, sha256 } from "../../../runtime/adapters/node-builtins.js";
import type { FileEntry, Manifest } from "../../../runtime/manifest.js";
import { attempt, sourceChanged } from "../../base/fs/errors.js";
import type { Expansion } from "./expansion.js";
import type { OpenedSource } from "./source.js";

export interface Located {
  /** The absolute path by which the author knows it. */
  file: string;
  /** The same path with symlinks resolved. */
  real: string;
}

/** A file to be written. Its content may still be on disk. */
export interface PlannedFile extends FileEntry {
  read(): Uint8Array;
  /** The content, while it is still in memory. Unsetting this frees it, and `read` then gets it again. */
  held?: Uint8Array;
  /** The author's file that this comes from. */
  origin?: string;
  /** The real path of a file with the same bytes, so that it can be copied without being held in memory. */
  copyOf?: string;
  /** Set for a file that was expanded or carried. The lines of a SKILL.md count from its body. A cache keeps none. */
  expansion?: Expansion;
}

/** The inputs that modules use from outside their bundle. Paths are absolute. */
export interface ModuleReads {
  /** The installed files that static modules import and, in a traced build, all other files that they read. */
  files: string[];
  /** In a traced build, the inputs that are not files, such as "the network" or "$NAME". */
  others: string[];
  /** The installed files that dynamic modules import where they are deployed. */
  deployed: string[];
  /** In a traced build, each static module with the files of its bundle, itself among them, and what it read. */
  statics: { file: string; imports: string[]; files: string[]; others: string[] }[];
}

/** Everything that a build writes. Paths are relative to the output folder. */
export interface Plan {
  manifest: Manifest;
  files: PlannedFile[];
  /** The modules and all that they import, as absolute paths. */
  moduleInputs: string[];
  moduleReads?: ModuleReads;
  /** The files that were included or carried, as absolute paths. */
  included: string[];
  /** The parts of the instructions that were expanded, by their `source`. */
  expansions: Map<string, Expansion>;
  sources: OpenedSource[];
}

/** What a record says: the generated files, and the relative path to the agent folder that they came from. */
export interface Recorded {
  files: { path: string; digest?: string }[];
  agent?: string;
}

/** The one file in a folder that lists the others that skillc wrote there. */
export interface OwnershipRecord {
  path: string;
  /** Files whose first line says that they are generated. They count as skillc's even if the record is lost. */
  marked: readonly string[];
  /** Throws if the text is not such a record. */
  read(text: string): Recorded;
  /** Returns what `read` would for the text of this file, if that can be told without parsing it. */
  recall?(file: string): Recorded | undefined;
  /** Makes the digests that the record has, by which a hand edit is told. Absent if such an edit is overwritten. */
  digestOf?(file: Pick<PlannedFile, "size" | "sha256" | "read">): string;
}

/** Everything that skillc writes to one folder. `files` includes the record. */
export interface Tree {
  files: readonly PlannedFile[];
  record: OwnershipRecord;
}

export function plannedContent(path: string, content: Uint8Array | string, origin?: string): PlannedFile {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  return { path, size: bytes.length, sha256: sha256(bytes), executable: false, read: () => bytes, origin };
}

export function plannedCopy(
  { path, size, sha256: digest, executable }: FileEntry,
  from: Located,
  held?: Uint8Array,
): PlannedFile {
  function read(): Uint8Array {
    const bytes = attempt(() => fs.readFileSync(from.real));
    if (!bytes || sha256(bytes) !== digest) throw sourceChanged(from.file);
    return bytes;
  }
  return { path, size, sha256: digest, executable, read, origin: from.file, copyOf: from.real, held };
}

export const fileAt = ({ files }: Pick<Plan, "files">, path: string): PlannedFile | undefined =>
  files.find((file) => file.path === path);

/** The text of a generated file, however large. */
export function textAt(plan: Pick<Plan, "files">, path: string): string | undefined {
  const bytes = fileAt(plan, path)?.read();
  return bytes && Buffer.from(bytes).toString();
}

/** Returns a `read` function for `createAgent` that serves planned files without writing them. */
export function readerOf(files: readonly PlannedFile[]): (path: string) => Uint8Array {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return (path) => {
    const file = byPath.get(path);
    if (!file) throw new Error(`${path} is not part of the build`);
    return file.read();
  };
}
