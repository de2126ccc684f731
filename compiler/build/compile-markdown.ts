import { CODEX_SETTINGS } from "../../runtime/definition.js";
import type { FileEntry } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { sourceChanged } from "../base/fs/errors.js";
import type { Stamp } from "../base/fs/stamp.js";
import type { Code } from "../core/diagnostics/codes.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import { type Located, type PlannedFile, plannedCopy } from "../core/model/plan.js";
import type { SkillSource } from "../core/model/skill.js";
import type { CachedSkill, Table } from "../core/project/cache.js";
import { type EmittedSkill, emitSkill } from "../stages/emit/skill.js";
import type { Expander } from "../stages/expand/expander.js";
import { mustExpand, readWritten, toSkill } from "../stages/parse/markdown.js";
import type { Read, Shared } from "./find-sources.js";
import { stampFor } from "./stamps.js";

/** The expander of one profile. Most builds never need it, so it is loaded on first use. */
export interface LazyExpander {
  loaded?: Expander;
  load(): Promise<Expander>;
}

export interface MarkdownContext {
  profile: string | undefined;
  disk: Disk;
  /** The profiles of one build share this. */
  cache: Table<CachedSkill>;
  findings: Finding[];
  expander: LazyExpander;
  shared: Shared | undefined;
}

function readSkill(source: SkillSource, disk: Disk): Read {
  const findings: Finding[] = [];
  return { written: readWritten(source, disk, reportTo(findings)), findings };
}

function compileRead(source: SkillSource, { written, findings: ofReading }: Read, expander: Expander | undefined) {
  const findings = [...ofReading];
  const expanding = expander?.for(source, findings);
  const skill = written && toSkill(source, written, reportTo(findings), expanding);
  return { emitted: skill && emitSkill(skill, source), findings, expanding };
}

/** The files of the skill that was last generated again, for one profile. They are read one after the other. */
let regenerated: { source: SkillSource; expander: Expander | undefined; files: PlannedFile[] | undefined } | undefined;

/** Plans a file that is generated again if it is read after it has been dropped from memory. */
function regenerable(
  { path, size, sha256, executable, expansion }: FileEntry & Partial<PlannedFile>,
  origin: string,
  source: SkillSource,
  expander: Expander | undefined,
): PlannedFile {
  function read(): Uint8Array {
    if (file.held) return file.held;
    const siblings = expander ? source.siblings : source.siblings.filter((sibling) => sibling.path === CODEX_SETTINGS);
    if (regenerated?.source !== source || regenerated.expander !== expander)
      regenerated = {
        source,
        expander,
        files: compileRead(source, readSkill({ ...source, siblings }, realDisk), expander).emitted?.files,
      };
    const found = regenerated.files?.find((each) => each.path === path);
    if (found?.sha256 === sha256) return found.read();
    throw sourceChanged(origin);
  }
  const file: PlannedFile = { path, size, sha256, executable, read, origin, held: undefined };
  if (expansion) file.expansion = expansion;
  return file;
}

function cachedFiles(
  { entry, expanded }: CachedSkill,
  source: SkillSource,
  expander: Expander | undefined,
): PlannedFile[] {
  const siblings = new Map<string, Located>();
  for (const each of expanded ? [...source.siblings, ...expanded.carried] : source.siblings)
    siblings.set(each.path, each);
  return entry.files.map((file, index) => {
    const sibling = index > 0 ? siblings.get(file.path) : undefined;
    return sibling && !expanded?.generated.includes(file.path)
      ? plannedCopy(file, sibling)
      : regenerable(file, (sibling ?? source).file, source, expanded && expander);
  });
}

/** These depend on more than the stamp and the lookups cover. */
const UNCACHED: Code[] = ["unreadable", "invalid-include"];

/** A profile has an entry of its own for a skill that it expands, or of which it ships other files. */
const ownKey = ({ file }: SkillSource, profile: string | undefined): string =>
  profile === undefined ? file : `${profile} ${file}`;

function remember(
  source: SkillSource,
  stamp: number,
  { emitted, findings, expanding }: ReturnType<typeof compileRead>,
  { cache, profile }: MarkdownContext,
): void {
  if (!emitted || findings.some(({ code }) => UNCACHED.includes(code))) return;
  const expanded = expanding && {
    lookups: expanding.lookups,
    carried: expanding.carried.map(({ path, file, real }) => ({ path, file, real })),
    generated: emitted.files.flatMap(({ path, copyOf }) => (copyOf ? [] : path)),
  };
  const key = expanded || cache.after.has(source.file) ? ownKey(source, profile) : source.file;
  cache.after.set(key, { stamp, entry: emitted.entry, findings, expanded });
}

/** Compiles what was read. `expander` is given only for a skill that needs one. */
function compileAnew(
  source: SkillSource,
  stamp: Stamp,
  asRead: Read,
  expander: Expander | undefined,
  context: MarkdownContext,
): EmittedSkill | undefined {
  const compiled = compileRead(source, asRead, expander);
  for (const finding of compiled.findings) context.findings.push(finding);
  if (stamp) remember(source, stamp, compiled, context);
  function droppable(file: PlannedFile): PlannedFile {
    if (file.copyOf) return file;
    const planned = regenerable(file, file.origin as string, source, expander);
    planned.held = file.read();
    return planned;
  }
  return compiled.emitted && { entry: compiled.emitted.entry, files: compiled.emitted.files.map(droppable) };
}

/** Keeps what was read for the other profiles, while there is room. */
function share(asRead: Read, stamp: Stamp, shared: Shared | undefined): void {
  const { written } = asRead;
  if (!written || !stamp || !shared || shared.room <= 0 || shared.reads.has(stamp)) return;
  shared.reads.set(stamp, asRead);
  shared.room -= written.own.reduce((size, { file }) => size + (file.held?.length ?? 0), written.text.length);
}

/** Parses and emits a Markdown skill, or reuses the cached result if none of its inputs has changed. */
export async function compileMarkdown(
  source: SkillSource,
  context: MarkdownContext,
): Promise<EmittedSkill | undefined> {
  const { profile, cache, expander, shared } = context;
  // A pinned commit never changes, so its files are not recorded as inputs for watch mode or a baseline.
  const stamped = shared?.stamps.get(source) ?? stampFor(source, source.pinned ? realDisk : context.disk, cache);
  shared?.stamps.set(source, stamped);
  const { stamp, disk } = stamped;
  for (const key of profile === undefined ? [source.file] : [ownKey(source, profile), source.file]) {
    const cached = cache.after.get(key) ?? cache.before.get(key);
    if (!cached || cached.stamp !== stamp) continue;
    // An entry of this same build lacks the `expansion` that lint and diff need.
    if (cached.expanded && (!cache.before.has(key) || !(await expander.load()).holds(cached.expanded.lookups, source)))
      continue;
    cache.after.set(key, cached);
    context.findings.push(...cached.findings);
    return { entry: cached.entry, files: cachedFiles(cached, source, expander.loaded) };
  }
  const asRead = shared?.reads.get(stamp) ?? readSkill(source, disk);
  if (!asRead.written || !mustExpand(asRead.written)) return compileAnew(source, stamp, asRead, undefined, context);
  share(asRead, stamp, shared);
  return compileAnew(source, stamp, asRead, await expander.load(), context);
}
