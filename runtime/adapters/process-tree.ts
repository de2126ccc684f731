import { fs } from "./node-builtins.js";

function kill(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}

/** Lists the processes whose environment contains this text. It finds them only on Linux. */
function processesWith(mark: string): number[] {
  const hasMark = (pid: string): boolean => {
    try {
      return fs.readFileSync(`/proc/${pid}/environ`).includes(mark);
    } catch {
      return false;
    }
  };
  const all = process.platform === "linux" && fs.existsSync("/proc") ? fs.readdirSync("/proc") : [];
  return all.filter((pid) => /^\d+$/.test(pid) && hasMark(pid)).map(Number);
}

/**
 * Kills a process group, and any process that left the group but inherited `mark` in its environment. Returns whether
 * anything was still running.
 */
export function killTree(leader: number, mark: string): boolean {
  let wasRunning = kill(process.platform === "win32" ? leader : -leader);
  // Repeat, because a process can spawn another between being listed and being killed.
  for (let round = 0; round < 5 && processesWith(mark).filter(kill).length > 0; round++) wasRunning = true;
  return wasRunning;
}
