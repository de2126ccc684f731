import type { ScriptResult, ScriptRunner } from "../extensions/scripts.js";
import { need } from "../options.js";
import { fs, path } from "./node-builtins.js";
import { endWithHost, killTree } from "./process-tree.js";
import { writeSkill } from "./workspace.js";

interface RunnerOptions {
  /** The default is 30 seconds. */
  timeoutMs?: number;
  /** Variables for the script, which otherwise gets only PATH, LANG, and a HOME and TMPDIR of its own. */
  env?: Record<string, string>;
}

const MOST_OUTPUT_BYTES = 2 ** 20;
/** How long to wait for the last output. A process that could not be killed may hold the pipes open for good. */
const DRAIN_MS = 500;

const INTERPRETERS: Record<string, string> = { py: "python3", sh: "sh", bash: "bash" };

/** Returns the program and its first arguments, or an empty list if the file is not a script. */
function commandFor(file: string, bytes: Uint8Array, isExecutable: boolean): string[] {
  const extension = path.extname(file).slice(1).toLowerCase();
  // Parse the shebang here, because the system would fail on a byte-order mark, a CRLF or a missing executable bit.
  const firstLine = /^#!(.*\S)/.exec(new TextDecoder().decode(bytes.subarray(0, 256)))?.[1];
  if (/^[cm]?js$/.test(extension)) return [process.execPath, file];
  if (firstLine) return [...firstLine.trim().split(/\s+/), file];
  if (Object.hasOwn(INTERPRETERS, extension)) return [INTERPRETERS[extension] as string, file];
  return isExecutable ? [file] : [];
}

function execute(
  [program = "", ...args]: string[],
  cwd: string,
  home: string,
  options: Required<RunnerOptions> & { signal: AbortSignal | undefined; onStart(pid: number): void },
): Promise<ScriptResult> {
  const bare = { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: home, TMPDIR: home };
  const env = { ...bare, ...options.env, SKILLC_SCRIPT_HOME: home };
  const { spawn } = process.getBuiltinModule("node:child_process");
  const detached = process.platform !== "win32";
  const child = spawn(program, args, { cwd, env, detached, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
  if (child.pid) options.onStart(child.pid);
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let [room, problem] = [MOST_OUTPUT_BYTES, ""];
  const killAll = (): boolean => child.pid !== undefined && killTree(child.pid, home);
  function stop(why: string): void {
    if (!problem) killAll();
    problem ||= why;
  }
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].on("data", (chunk: Buffer) => {
      if (room > 0) output[stream].push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) stop("The script was stopped for printing more than 1 MiB.");
    });
  }
  let timer = setTimeout(stop, options.timeoutMs, `The script was stopped after ${options.timeoutMs} ms.`);
  const abort = (): void => stop("The script was stopped, because its call was aborted.");
  options.signal?.addEventListener("abort", abort);
  process.on("exit", killAll);
  return new Promise((resolve) => {
    let hasLeftovers = false;
    function finish(): void {
      clearTimeout(timer);
      options.signal?.removeEventListener("abort", abort);
      process.off("exit", killAll);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      const [stdout = "", stderr = ""] = [output.stdout, output.stderr].map((chunks) =>
        Buffer.concat(chunks).toString(),
      );
      const noted = problem || (hasLeftovers && "The script left processes running, which were stopped.");
      resolve({ exitCode: problem ? null : child.exitCode, stdout, stderr, ...(noted && { problem: noted }) });
    }
    child.on("error", (error: NodeJS.ErrnoException) => {
      problem = `${path.basename(program)} could not be started (${error.code}).`;
      finish();
    });
    child.on("exit", () => {
      clearTimeout(timer);
      hasLeftovers = killAll();
      timer = setTimeout(finish, DRAIN_MS);
    });
    child.on("close", finish);
  });
}

/** Runs scripts on this machine, with your permissions, in a temporary copy of their skill. It is not a sandbox. */
export function localRunner({ timeoutMs = 30_000, env = {} }: RunnerOptions = {}): ScriptRunner {
  need(timeoutMs > 0 && timeoutMs < 2 ** 31, "timeoutMs", "a number above 0");
  return async ({ skill, path: name, args, signal }) => {
    const script = skill.file(name);
    const home = await fs.promises.mkdtemp(path.join(process.getBuiltinModule("node:os").tmpdir(), "skillc-script-"));
    const watcher = endWithHost(home);
    try {
      const folder = path.join(home, "skill");
      const command = commandFor(path.join(folder, script.path), await script.bytes(), script.executable);
      if (command.length === 0)
        return { exitCode: null, stdout: "", stderr: "", problem: "This file is not a script." };
      await writeSkill(skill, folder);
      signal?.throwIfAborted();
      return await execute([...command, ...args], folder, home, { timeoutMs, env, signal, onStart: watcher.watch });
    } finally {
      await fs.promises.rm(home, { recursive: true, force: true, maxRetries: 3 }).finally(watcher.release);
    }
  };
}
