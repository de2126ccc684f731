import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import type { SkillEntry } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { distFile } from "../../base/fs/package-files.js";
import { replaceFile } from "../../base/fs/replace-file.js";
import type { StampAhead } from "../../base/fs/stamp-ahead.js";
import type { Finding } from "../diagnostics/report.js";
import type { Lookup } from "../model/expansion.js";
import type { Located } from "../model/plan.js";
import type { Project } from "./project.js";

export interface CachedSkill {
  /** The stamp of every input that the entry was compiled from. */
  stamp: number;
  entry: SkillEntry;
  findings: Finding[];
  /** For a skill that was expanded: what else it depends on, the files that links brought, and those that are no copies. */
  expanded?: { lookups: Lookup[]; carried: (Located & { path: string })[]; generated: string[] };
}

/** One build's view of a cache table. `before` is what the last build kept. Only what is set in `after` is kept. */
export interface Table<Value> {
  before: ReadonlyMap<string, Value>;
  after: Map<string, Value>;
  /** The stamps of the files behind the entries of `before`, if a second thread takes them. */
  ahead?: StampAhead;
}

/** The results that a build keeps for the next. They only save work: every entry is checked against the disk. */
export interface Cache {
  skills: Table<CachedSkill>;
  /** For each path in the output, a stamp of the file's metadata and content. */
  outputs: Table<number>;
  /** The search terms for `indexBodies`, keyed by the digest of a SKILL.md. */
  terms: Table<string>;
}

/** A smaller output is not cached, because building it is faster than reading a cache. */
const MIN_FILES_TO_CACHE = 100;

const table = <Value>(before: ReadonlyMap<string, Value> = new Map()): Table<Value> => ({ before, after: new Map() });

export const nextCache = (last?: Cache): Cache => ({
  skills: table(last?.skills.after),
  outputs: table(last?.outputs.after),
  terms: table(last?.terms.after),
});

function userCacheFolder(): string {
  const { SKILLC_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (SKILLC_CACHE_DIR) return path.resolve(SKILLC_CACHE_DIR);
  return path.resolve(XDG_CACHE_HOME || path.join(process.getBuiltinModule("node:os").homedir(), ".cache"), "skillc");
}

export const commitCacheFolder = (): string => path.join(userCacheFolder(), "git");

function cacheFile(root: string, key: string): string {
  const modules = path.join(root, "node_modules");
  const isLocal = !process.env.SKILLC_CACHE_DIR && fs.existsSync(modules);
  const folder = isLocal ? path.join(modules, ".cache", "skillc") : userCacheFolder();
  return path.join(folder, sha256(`${root}\0${key}`).slice(0, 16));
}

/** The targets that this machine last wrote for an agent. With them, a build need not search for former ones. */
export function targetMemory({ root, agent }: Project): { labels?: string[]; save(labels: string[]): void } {
  const file = cacheFile(root, `targets of ${agent.path}`);
  const labels = attempt(() => JSON.parse(fs.readFileSync(file, "utf8")).map(String));
  return {
    labels,
    save: (next) => String(next) === String(labels) || attempt(() => replaceFile(file, JSON.stringify(next))),
  };
}

/** The cache file is split into lines of this many entries, so that it is never in memory twice. */
const ENTRIES_PER_LINE = 100;

/** Returns the checksum function for cache lines. It includes the installed compiler, so an upgrade drops the cache. */
function createChecksum(): (json: string) => string {
  const { ino, ctimeMs } = fs.statSync(distFile("cli.cjs"));
  return (json) => sha256(`${ino} ${ctimeMs} ${sha256(json)}`);
}

export function loadCache(project: Project): Cache {
  const checksum = createChecksum();
  const last = nextCache();
  for (const line of attempt(() => fs.readFileSync(cacheFile(project.root, project.out), "utf8").split("\n")) ?? []) {
    const json = line.slice(64);
    if (!line.startsWith(checksum(json))) continue;
    const [name, entries]: [keyof Cache, [string, never][]] = JSON.parse(json);
    for (const [key, value] of entries) last[name].after.set(key, value);
  }
  return nextCache(last);
}

const countChanged = <Value>({ before, after }: Table<Value>): number =>
  [...after.keys()].filter((key) => before.get(key) !== after.get(key)).length;

/** Saves the cache without a lock. A line that is cut, or that two builds wrote at once, fails its checksum. */
export function saveCache(project: Project, cache: Cache): void {
  const { skills, outputs, terms } = cache;
  // Compiling a few skills again costs less than rewriting the whole cache.
  const hasEnoughChanges = countChanged(skills) + countChanged(outputs) + countChanged(terms) > outputs.after.size / 50;
  if (outputs.after.size < MIN_FILES_TO_CACHE || !hasEnoughChanges) return;
  attempt(() => {
    const file = cacheFile(project.root, project.out);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const checksum = createChecksum();
    fs.writeFileSync(file, "");
    for (const name of ["skills", "outputs", "terms"] as const) {
      const entries = [...cache[name].after];
      for (let start = 0; start < entries.length; start += ENTRIES_PER_LINE) {
        const json = JSON.stringify([name, entries.slice(start, start + ENTRIES_PER_LINE)]);
        fs.appendFileSync(file, `${checksum(json)}${json}\n`);
      }
    }
  });
}
