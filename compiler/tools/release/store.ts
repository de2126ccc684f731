/** Reads a store on disk. Others may have been able to write to it, so each file is checked against its name. */

import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import {
  buildPath,
  filePath,
  isDigest,
  type Pointer,
  parsePointer,
  pointerPath,
} from "../../../runtime/live/pointer.js";
import { checkManifest, type FileEntry, type Manifest, skillFilesIn } from "../../../runtime/manifest.js";
import { compareText } from "../../../runtime/paths.js";
import { isFolder, namesIn } from "../../base/fs/disk.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import type { PlannedFile } from "../../core/model/plan.js";

/** What a release is made of: a manifest, and the files of its skills by their paths in the output. */
export interface Releasable {
  manifest: Manifest;
  files: PlannedFile[];
}

export interface Listed {
  build: string;
  profile?: string;
  /** When it was last released, to any channel. */
  time: string;
  /** The channels that point to it now. */
  channels: string[];
}

/** A copy of each pointer is kept here, named by its digest, for `--list`. */
export const HISTORY = "history";

export const isStore = (folder: string): boolean =>
  ["channels", "builds"].every((name) => isFolder(path.join(folder, name)));

function readStored(store: string, name: string, digest: string): Buffer {
  const file = path.join(store, name);
  const bytes = attempt(() => fs.readFileSync(file));
  if (bytes && sha256(bytes) === digest) return bytes;
  const problem = bytes ? "does not match its name" : "is missing";
  throw new UsageError("bad-call", `${file} ${problem}. Copy the whole store here first.`);
}

/** Returns a channel's pointer, or `undefined` if the store has none. */
export function readPointer(store: string, channel: string): Pointer | undefined {
  const file = path.join(store, pointerPath(channel));
  return fs.existsSync(file) ? parsePointer(fs.readFileSync(file), file) : undefined;
}

/** Reads a build. `known` has files that need not come from the store. */
export function readBuild(store: string, id: string, known: readonly PlannedFile[] = []): Releasable {
  const manifest = checkManifest(readStored(store, buildPath(id), id).toString(), path.join(store, buildPath(id)));
  const readers = new Map(known.map((file) => [file.sha256, file.read]));
  function fileOf(entry: FileEntry): PlannedFile {
    if (!isDigest(entry.sha256)) throw new UsageError("bad-call", `The build ${id} is damaged.`);
    const fromStore = (): Buffer => readStored(store, filePath(entry.sha256), entry.sha256);
    if (!readers.has(entry.sha256)) fromStore();
    return { ...entry, read: readers.get(entry.sha256) ?? fromStore };
  }
  return { manifest, files: skillFilesIn(manifest).map(fileOf) };
}

/** Lists the builds that have been released, the newest first. */
export function listBuilds(store: string): Listed[] {
  if (!isStore(store)) throw new UsageError("bad-call", `${store} is not a store that \`skillc release\` wrote.`);
  const releasesIn = (folder: string) =>
    namesIn(path.join(store, folder))
      .map((name) => path.join(store, folder, name))
      .flatMap((file) => attempt(() => parsePointer(fs.readFileSync(file), file).release) ?? []);
  const current = releasesIn("channels");
  const builds = new Map<string, Listed>();
  for (const { build, profile, time } of [...current, ...releasesIn(HISTORY)].sort((a, b) =>
    compareText(b.time, a.time),
  )) {
    const channels = current.filter((each) => each.build.sha256 === build.sha256).map(({ channel }) => channel);
    if (!builds.has(build.sha256))
      builds.set(build.sha256, { build: build.sha256, profile, time, channels: channels.sort() });
  }
  return [...builds.values()];
}
