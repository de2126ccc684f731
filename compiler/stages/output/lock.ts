import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, realDisk, removeTree } from "../../base/fs/disk.js";
import { attempt, reasonOf } from "../../base/fs/errors.js";
import { rename } from "../../base/fs/replace-file.js";
import { inTheWay } from "./guard.js";
import { finishJournal } from "./journal.js";
import { WORK_FOLDER } from "./ownership.js";

/** Longer than any write. This frees a lock whose process is on another host, or whose pid has been reused. */
const ABANDONED_AFTER_MS = 120_000;

const heldHere = new Set<string>();
const host = (): string => sha256(process.getBuiltinModule("node:os").hostname()).slice(0, 8);

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return reasonOf(error) === "EPERM";
  }
}

function isLive(folder: string, claim: string): boolean {
  const [, claimHost, pid] = claim.split("-");
  if (heldHere.has(claim)) return true;
  if (Date.now() - (realDisk.stat(path.join(folder, claim))?.mtimeMs ?? 0) > ABANDONED_AFTER_MS) return false;
  return claimHost !== host() || (Number(pid) !== process.pid && isRunning(Number(pid)));
}

export interface Claim {
  /** A folder that git ignores, for staged files. */
  scratch: string;
  release(): void;
}

/** The name, in a claim, of the staged files that may have a journal. */
export const MAIN_STAGE = "files";

/**
 * Locks a folder, or returns `undefined` if another command is writing there. Each command first makes its own claim
 * and then looks for others, so there is no race to take over a killed command's lock.
 */
export function tryLock(folder: string): Claim | undefined {
  const work = path.join(folder, WORK_FOLDER);
  const claim = `build-${host()}-${process.pid}-${Math.random().toString(36).slice(2)}`;
  const scratch = path.join(work, claim);
  const remove = (name: string): void => {
    // Rename the folder first, so that a thread that is still writing cannot add to it, and no half journal is left.
    const gone = `${name}-done`;
    attempt(() => rename(name, gone));
    for (const each of [gone, name]) removeTree(each);
  };
  const release = (): void => {
    remove(scratch);
    attempt(() => fs.rmdirSync(work));
    heldHere.delete(claim);
  };
  if (lstatOf(work)?.isDirectory() === false) throw inTheWay(work);
  try {
    fs.mkdirSync(scratch, { recursive: true });
    heldHere.add(claim);
    fs.writeFileSync(path.join(scratch, ".gitignore"), "*\n");
    const others = fs.readdirSync(work).filter((name) => name.startsWith("build-") && name !== claim);
    if (others.some((other) => isLive(work, other))) return void release();
    for (const other of others) {
      if (!other.endsWith("-done")) finishJournal(folder, path.join(work, other, MAIN_STAGE));
      remove(path.join(work, other));
    }
    return { scratch, release };
  } catch (error) {
    release();
    // Another command released its lock, and removed the work folder in the middle of the recursive mkdir.
    if (reasonOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
