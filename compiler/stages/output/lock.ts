import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { realDisk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isRunning, rename } from "../../base/fs/replace-file.js";

/**
 * A lock expires after this time, which is longer than any write. This frees a lock whose process cannot be checked,
 * because it is on another host or its pid was reused.
 */
const ABANDONED_AFTER_MS = 120_000;

const heldHere = new Set<string>();
const host = (): string => sha256(process.getBuiltinModule("node:os").hostname()).slice(0, 8);

function isLive(folder: string, claim: string): boolean {
  const [, claimHost, pid] = claim.split("-");
  if (heldHere.has(claim)) return true;
  if (Date.now() - (realDisk.stat(path.join(folder, claim))?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) return false;
  return claimHost !== host() || (Number(pid) !== process.pid && isRunning(Number(pid)));
}

/**
 * Locks `folder`, and returns a scratch folder inside it. Returns `undefined` if another build is writing. Each build
 * first creates its own claim and then looks for others, so there is no race to take over a killed build's lock.
 */
export function tryLock(folder: string): { scratch: string; release(): void } | undefined {
  const claim = `build-${host()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const scratch = path.join(folder, claim);
  const remove = (name: string): unknown =>
    attempt(() => fs.rmSync(name, { recursive: true, force: true, maxRetries: 3 }));
  const release = (): void => {
    // Rename the folder first, so that a thread that is still writing cannot add to it.
    attempt(() => rename(scratch, `${scratch}-done`));
    remove(`${scratch}-done`);
    attempt(() => fs.rmdirSync(folder));
    heldHere.delete(claim);
  };
  try {
    fs.mkdirSync(scratch, { recursive: true });
  } catch (error) {
    // Another build released its lock, and removed `folder` in the middle of this recursive mkdir.
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
  heldHere.add(claim);
  const others = fs.readdirSync(folder).filter((name) => name.startsWith("build-") && name !== claim);
  if (others.some((other) => isLive(folder, other))) return void release();
  for (const other of others) remove(path.join(folder, other));
  return { scratch, release };
}
