import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { namesIn, realDisk } from "./disk.js";
import { reasonOf } from "./errors.js";

/** Retries a rename or a removal, which Windows refuses while a virus scanner or an indexer has the file open. */
export function withRetries(change: () => void, waitMs = 5): void {
  try {
    change();
  } catch (error) {
    if (waitMs > 1000 || !/^(EPERM|EACCES|EBUSY)$/.test(reasonOf(error))) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    withRetries(change, 2 * waitMs);
  }
}

export const rename = (from: string, to: string): void => withRetries(() => fs.renameSync(from, to));

/** Replaces a file atomically, so that readers see either the old content or the new. */
export function replaceFile(file: string, content: string | Uint8Array): void {
  const [folder, prefix] = [path.dirname(file), `${path.basename(file)}.skillc-`];
  // Remove the temporary files of killed processes.
  for (const name of namesIn(folder).filter((each) => each.startsWith(prefix))) {
    const pid = Number(name.slice(prefix.length));
    if (pid > 0 && !isRunning(pid)) fs.rmSync(path.join(folder, name), { force: true });
  }
  const temporary = path.join(folder, prefix + process.pid);
  try {
    fs.writeFileSync(temporary, content, { mode: realDisk.stat(file)?.mode });
    rename(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
