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

/** Kills a process group, and whatever left it with `mark` in its environment. Returns whether anything ran. */
export function killTree(leader: number, mark: string): boolean {
  let wasRunning = kill(process.platform === "win32" ? leader : -leader);
  // Repeat, because a process can spawn another between being listed and being killed.
  for (let round = 0; round < 5 && processesWith(mark).filter(kill).length > 0; round++) wasRunning = true;
  return wasRunning;
}

/** Reads the leader's id, waits for its input to close, and then does what `killTree` does. */
const WATCHER = `trap '' HUP INT TERM
read -r leader; read -r _
[ -z "$leader" ] || kill -s KILL -- "-$leader"
for round in 1 2 3; do kill -s KILL $(grep -lF -e "$1" /proc/[0-9]*/environ | cut -d/ -f3) || break; done
rm -rf -- "$1"`;

/**
 * Kills a script's processes and removes its folder if this process ends first. A shell waits on a pipe that closes
 * however the host ends, even by SIGKILL, so the host's own handling of signals is left as it is.
 */
export function endWithHost(folder: string): { watch(leader: number): void; release(): void } {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const env = { PATH: process.env.PATH };
  const watcher = spawn("/bin/sh", ["-c", WATCHER, "sh", folder], {
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Windows has no such shell, but it ends a process's children by itself.
  for (const each of [watcher, watcher.stdin]) each?.on("error", () => {});
  return {
    watch: (leader) => void watcher.stdin?.write(`${leader}\n`),
    release: () => void watcher.kill("SIGKILL"),
  };
}
