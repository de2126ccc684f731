import type { ChildProcess } from "node:child_process";
import { distFile } from "../../base/fs/package-files.js";
import type { Job, Message, Traced } from "./protocol.js";

/** How long the child may take to start and import the bundle. Each module then has its own time limit. */
const START_TIMEOUT_MS = 60_000;

export interface Runner {
  /**
   * Returns one outcome per module. If a module kills or blocks the child, a new child runs the rest. If the bundle
   * cannot be imported, no module runs, and all get the same outcome.
   */
  run(code: string, count: number, mayBeDynamic: boolean): Promise<{ outcomes: Traced[]; hasStarted: boolean }>;
  stop(): void;
}

/** Starts the child at once, so that it boots while esbuild works. */
export function startRunner(root: string, moduleTimeoutMs: number, trace: boolean): Runner {
  const fork = (): ChildProcess =>
    process.getBuiltinModule("node:child_process").fork(distFile("child.cjs"), {
      cwd: root,
      execArgv: [],
      serialization: "advanced",
      // What modules print goes to stderr, since stdout may be a JSON document.
      stdio: ["ignore", 2, 2, "ipc"],
    });
  let child = fork();
  let isUsed = false;
  const kill = (): void => void child.kill("SIGKILL");
  process.on("exit", kill);

  function runFrom(job: Job, count: number): ReturnType<Runner["run"]> {
    if (isUsed) child = fork();
    isUsed = true;
    return new Promise((resolve, reject) => {
      const outcomes: Traced[] = [];
      let hasStarted = false;
      const end = (what?: string, isEnvironmental = false): void => {
        clearTimeout(timer);
        child.removeAllListeners("message").removeAllListeners("close");
        kill();
        if (what) outcomes.push({ type: "stalled", what, isEnvironmental });
        resolve({ outcomes: hasStarted ? outcomes : Array(count - job.first).fill(outcomes[0]), hasStarted });
      };
      let timer = setTimeout(end, START_TIMEOUT_MS, "could not be started");
      child.on("error", reject);
      // Libraries that validate environment variables often exit with a non-zero code.
      child.on("close", (code, signal) =>
        end(signal ? `was ended by ${signal}` : `called process.exit(${code})`, Boolean(code)),
      );
      child.on("message", (message: Message) => {
        clearTimeout(timer);
        timer = setTimeout(end, moduleTimeoutMs, `did not finish within ${moduleTimeoutMs} ms`);
        if (message === "ready") hasStarted = true;
        else if (outcomes.push(message) === count - job.first || !hasStarted) end();
      });
      child.send(job);
    });
  }

  return {
    async run(code, count, mayBeDynamic) {
      let [outcomes, hasStarted] = [[] as Traced[], false];
      while (outcomes.length < count) {
        const part = await runFrom({ code, first: outcomes.length, trace, mayBeDynamic }, count);
        outcomes = outcomes.concat(part.outcomes);
        hasStarted ||= part.hasStarted;
      }
      return { outcomes, hasStarted };
    },
    stop() {
      kill();
      process.off("exit", kill);
    },
  };
}
