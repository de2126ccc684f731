import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import type { SkillEntry } from "../../runtime/manifest.js";
import type { Finding } from "../diagnostics/codes.js";
import { attempt } from "../util/attempt.js";
import { distFile } from "../util/package-files.js";
import type { Project } from "./project.js";

export interface CachedSkill {
  /** Covers all that the entry was made from. */
  stamp: number;
  entry: SkillEntry;
  findings: Finding[];
}

/** One build's view of a table: it reads what the last build kept, and keeps only what it sets. */
export interface Table<Value> {
  before: ReadonlyMap<string, Value>;
  after: Map<string, Value>;
}

/** What a build remembers for the next. It only ever saves work; every entry is checked against the disk. */
export interface Cache {
  skills: Table<CachedSkill>;
  /** By path in the output: a stamp of the file together with the content that it has. */
  outputs: Table<number>;
  /** For `indexBodies`, by the digest of a SKILL.md. */
  terms: Table<string>;
}

/** Below this many files, a build is over before a cache is read. */
const FEWEST_FILES = 100;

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

function cacheFile({ root, out }: Project): string {
  const modules = path.join(root, "node_modules");
  const isLocal = !process.env.SKILLC_CACHE_DIR && fs.existsSync(modules);
  const folder = isLocal ? path.join(modules, ".cache", "skillc") : userCacheFolder();
  return path.join(folder, sha256(`${root}\0${out}`).slice(0, 16));
}

/** The file has a line for each so many entries, so that it is never in memory twice over. */
const ENTRIES_PER_LINE = 100;

/** Also covers this very copy of the compiler, so that an upgrade starts afresh. */
function checksummer(): (json: string) => string {
  const { ino, ctimeMs } = fs.statSync(distFile("cli.js"));
  return (json) => sha256(`${ino} ${ctimeMs} ${sha256(json)}`);
}

export function loadCache(project: Project): Cache {
  const checksum = checksummer();
  const tables = {
    skills: new Map<string, CachedSkill>(),
    outputs: new Map<string, number>(),
    terms: new Map<string, string>(),
  };
  for (const line of attempt(() => fs.readFileSync(cacheFile(project), "utf8").split("\n")) ?? []) {
    const json = line.slice(64);
    if (!line.startsWith(checksum(json))) continue;
    const [name, entries]: [keyof Cache, [string, never][]] = JSON.parse(json);
    for (const [key, value] of entries) tables[name].set(key, value);
  }
  return { skills: table(tables.skills), outputs: table(tables.outputs), terms: table(tables.terms) };
}

const freshEntries = <Value>({ before, after }: Table<Value>): number =>
  [...after.keys()].filter((key) => before.get(key) !== after.get(key)).length;

/** A line that is cut short, or that two builds wrote at once, fails its checksum and is no loss. */
export function saveCache(project: Project, cache: Cache): void {
  const { skills, outputs, terms } = cache;
  // Redoing a few skills costs less than writing all of them down again.
  const isWorthIt = freshEntries(skills) + freshEntries(outputs) + freshEntries(terms) > outputs.after.size / 50;
  if (outputs.after.size < FEWEST_FILES || !isWorthIt) return;
  attempt(() => {
    const file = cacheFile(project);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const checksum = checksummer();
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
