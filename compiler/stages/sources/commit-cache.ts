/** The cache of fetched commits, shared by a user's projects. Each has its files and a listing of their digests. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { digestOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { commitCacheFolder } from "../../core/project/cache.js";
import type { Row } from "./extract.js";

export interface CachedCommit {
  folder: string;
  files: string;
  listing: string;
}

export function cachedCommit(commit: string): CachedCommit {
  const folder = path.join(commitCacheFolder(), commit);
  return { folder, files: path.join(folder, "files"), listing: path.join(folder, "listing.json") };
}

/** Reads a commit's listing. Returns `undefined` if it is missing or damaged. */
export function readListing({ listing }: CachedCommit): Row[] | undefined {
  const rows = attempt(() => JSON.parse(fs.readFileSync(listing, "utf8")));
  const isRow = (row: unknown): boolean =>
    Array.isArray(row) && typeof row[0] === "string" && typeof row[1] === "string";
  return Array.isArray(rows) && rows.every(isRow) ? rows : undefined;
}

export const isFileRow = ([, mark]: Row): boolean => mark.length === 64;

/** Whether the cached files match their listing. This reads every file, so a build asks only to explain a mismatch. */
export const isIntact = (cached: CachedCommit): boolean =>
  readListing(cached)?.every((row) => !isFileRow(row) || digestOf(path.join(cached.files, row[0])) === row[1]) === true;
