/** Tells which skills and output files are as the cache knows them. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../runtime/manifest.js";
import { type Disk, lstatOf } from "../base/fs/disk.js";
import { mix, mixText, type Stamp, stampOfAll } from "../base/fs/stamp.js";
import { type StampRequest, stampAhead } from "../base/fs/stamp-ahead.js";
import type { SkillSource } from "../core/model/skill.js";
import type { Cache, CachedSkill, Table } from "../core/project/cache.js";
import { pendingRecords } from "../stages/output/ownership.js";

/** A skill's stamp, and a disk that answers as the real one did when it was made. */
export interface Stamped {
  stamp: Stamp;
  disk: Disk;
}

/** Covers all that a skill is compiled from, apart from what is in its files. */
function identityOf(source: SkillSource): number {
  const { name, form, category, formerName, pinned, isUntrusted, home, examples, siblings } = source;
  let text = [
    source.source,
    name,
    formerName,
    form,
    category,
    pinned?.digest,
    isUntrusted,
    home?.prefix,
    JSON.stringify(examples),
  ].join(" ");
  for (const sibling of siblings) text += `\0${sibling.path}`;
  return mixText(0, text);
}

/** Stats each file once, before it is read, so that the next build notices an edit made in between. */
export function stampFor(source: SkillSource, outer: Disk, { before, ahead }: Table<CachedSkill>): Stamped {
  const identity = identityOf(source);
  // The other thread looked at the files that the cache lists, which may not be this skill's, so it can only confirm.
  const early = ahead?.(source.file);
  if (early && mix(identity, early) === before.get(source.file)?.stamp)
    return { stamp: mix(identity, early), disk: outer };
  const files = [source.real, ...source.siblings.map(({ real }) => real)];
  const stats = files.map((file) => outer.stat(file));
  const own = stampOfAll(stats);
  const byFile = new Map(files.map((file, index) => [file, stats[index]]));
  return { stamp: own && mix(identity, own), disk: { list: outer.list, stat: (file) => byFile.get(file) } };
}

/** With fewer files in the output, the build is over before a thread has helped. */
const MIN_FILES_FOR_THREAD = 2000;

function sourceRequest({ before }: Table<CachedSkill>): StampRequest {
  const groups: string[] = [];
  before.forEach(({ entry: { files } }, file) => {
    const folder = file.slice(0, file.lastIndexOf(path.sep) + 1);
    groups.push(files.reduce((group, each, index) => (index > 0 ? `${group}\0${folder}${each.path}` : group), file));
  });
  return { keys: [...before.keys()], groups, prefix: "", call: "statSync" };
}

function outputRequest(out: string, { before }: Table<number>): StampRequest {
  // A file at the top can change while the manifest stays as it is.
  const keys = [...before.keys()].filter((name) => name.includes("/"));
  return { keys, groups: keys, prefix: out + path.sep, call: "lstatSync" };
}

/**
 * Lets a second thread take the stamps of the cached files. The skills are those of the first cache. Call the function
 * that this returns once the outputs are locked. It hands over their stamps, unless another build has written since.
 */
export function startStamping(caches: Map<string, Cache>): (() => void) | undefined {
  const [first] = caches.values();
  if (!first || first.outputs.before.size < MIN_FILES_FOR_THREAD) return undefined;
  if (process.getBuiltinModule("node:os").availableParallelism() < 2) return undefined;
  const versionOf = (out: string): Stamp =>
    pendingRecords(out).length > 0 ? undefined : stampOfAll([lstatOf(path.join(out, MANIFEST_FILE))]);
  const outputs = [...caches].map(([out, cache]) => ({ out, table: cache.outputs, version: versionOf(out) }));
  const [ofSkills, ...ofOutputs] = stampAhead([
    sourceRequest(first.skills),
    ...outputs.map(({ out, table }) => outputRequest(out, table)),
  ]);
  first.skills.ahead = ofSkills;
  return () => {
    for (const [index, { out, table, version }] of outputs.entries())
      if (version && version === versionOf(out)) table.ahead = ofOutputs[index];
  };
}
