import { fs, path, sha256, url } from "../runtime/adapters/node-builtins.js";
import type { SkillEntry } from "../runtime/manifest.js";
import type { Finding } from "./diagnostics/codes.js";
import { attempt } from "./disk.js";
import type { Project } from "./project.js";

export interface CachedSkill {
  /** Covers all that the entry was made from. */
  stamp: string;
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
  /** By path in the output: the content that was put there, and the file's stamp afterwards. */
  outputs: Table<string>;
}

/** Below this many files, a build is over before a cache is read. */
const FEWEST_FILES = 100;

const table = <Value>(before: ReadonlyMap<string, Value> = new Map()): Table<Value> => ({ before, after: new Map() });

export const nextCache = (last?: Cache): Cache => ({
  skills: table(last?.skills.after),
  outputs: table(last?.outputs.after),
});

function cacheFile({ root, out }: Project): string {
  const modules = path.join(root, "node_modules");
  const shared = (): string =>
    process.env.XDG_CACHE_HOME || path.join(process.getBuiltinModule("node:os").homedir(), ".cache");
  const folder =
    process.env.SKILLC_CACHE_DIR ||
    path.join(fs.existsSync(modules) ? path.join(modules, ".cache") : shared(), "skillc");
  return path.join(folder, sha256(`${root}\0${out}`).slice(0, 16));
}

/** Also covers this very copy of the compiler, so that an upgrade starts afresh. */
function checksum(payload: Uint8Array): string {
  const { ino, ctimeMs } = fs.statSync(url.fileURLToPath(import.meta.url));
  return sha256(`${ino} ${ctimeMs} ${sha256(payload)}`);
}

export function loadCache(project: Project): Cache {
  const loaded = attempt(() => {
    const bytes = fs.readFileSync(cacheFile(project));
    const payload = bytes.subarray(64);
    if (bytes.toString("latin1", 0, 64) !== checksum(payload)) return undefined;
    const [skills, outputs] = JSON.parse(payload.toString());
    return { skills: table<CachedSkill>(new Map(skills)), outputs: table<string>(new Map(outputs)) };
  });
  return loaded ?? nextCache();
}

const freshEntries = <Value>({ before, after }: Table<Value>): number =>
  [...after].filter(([key, value]) => before.get(key) !== value).length;

/** A cache that cannot be written, or is written by two builds at once, fails its checksum and is no loss. */
export function saveCache(project: Project, { skills, outputs }: Cache): void {
  // Redoing a few skills costs less than writing all of them down again.
  const isWorthIt = freshEntries(skills) + freshEntries(outputs) > outputs.after.size / 50;
  if (outputs.after.size < FEWEST_FILES || !isWorthIt) return;
  attempt(() => {
    const file = cacheFile(project);
    const payload = Buffer.from(JSON.stringify([[...skills.after], [...outputs.after]]));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, checksum(payload));
    fs.appendFileSync(file, payload);
  });
}
