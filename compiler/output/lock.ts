import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { attempt } from "../util/attempt.js";
import { realDisk, rename } from "../util/disk.js";
import { isRunning } from "../util/processes.js";

/** Longer than any write. It frees a lock whose process cannot be asked: one on another host, or a reused number. */
const ABANDONED_AFTER_MS = 120_000;

const heldHere = new Set<string>();
const host = (): string => sha256(process.getBuiltinModule("node:os").hostname()).slice(0, 8);

function isLive(folder: string, claim: string): boolean {
  const [, where, pid] = claim.split("-");
  if (heldHere.has(claim)) return true;
  if (Date.now() - (realDisk.stat(path.join(folder, claim))?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) return false;
  return where !== host() || (Number(pid) !== process.pid && isRunning(Number(pid)));
}

/**
 * Unless another build is writing, gives a scratch folder inside `folder` and a way to let go.
 * Each build puts down a claim and then looks for others, so a killed build's claim needs no takeover, and no race.
 */
export function tryLock(folder: string): { scratch: string; release(): void } | undefined {
  const claim = `build-${host()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const scratch = path.join(folder, claim);
  const remove = (name: string): unknown =>
    attempt(() => fs.rmSync(name, { recursive: true, force: true, maxRetries: 3 }));
  const release = (): void => {
    // Renamed first, so that a thread which is still writing cannot add to it.
    attempt(() => rename(scratch, `${scratch}-done`));
    remove(`${scratch}-done`);
    attempt(() => fs.rmdirSync(folder));
    heldHere.delete(claim);
  };
  try {
    fs.mkdirSync(scratch, { recursive: true });
  } catch (error) {
    // Another build, letting go, removed the folder between the two steps.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
  heldHere.add(claim);
  const others = fs.readdirSync(folder).filter((name) => name.startsWith("build-") && name !== claim);
  if (others.some((other) => isLive(folder, other))) return void release();
  for (const other of others) remove(path.join(folder, other));
  return { scratch, release };
}
