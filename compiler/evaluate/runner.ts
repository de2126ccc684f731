import type { ChildProcess } from "node:child_process";
import type { Project } from "../project/project.js";
import { distFile } from "../util/package-files.js";
import type { Job, Message, Traced } from "./protocol.js";

/** For the child to start and read the bundle. No module's time counts against it. */
const START_TIMEOUT_MS = 60_000;

export interface Runner {
  /** One outcome per module. A module that kills or blocks the child costs a new child for the rest. */
  run(code: string, count: number): Promise<Traced[]>;
  stop(): void;
}

/** Starts the child at once, so that it boots while esbuild works. */
export function startRunner({ root, moduleTimeoutMs }: Project, trace: boolean): Runner {
  const fork = (): ChildProcess =>
    process.getBuiltinModule("node:child_process").fork(distFile("child.js"), {
      cwd: root,
      execArgv: [],
      serialization: "advanced",
      // What modules print goes to stderr, since stdout may be a JSON document.
      stdio: ["ignore", 2, 2, "ipc"],
    });
  let child = fork();
  const kill = (): void => void child.kill("SIGKILL");
  process.on("exit", kill);

  function runFrom(job: Job, count: number): Promise<Traced[]> {
    return new Promise((resolve, reject) => {
      const outcomes: Traced[] = [];
      const end = (what?: string): void => {
        clearTimeout(timer);
        child.removeAllListeners("message").removeAllListeners("close");
        kill();
        resolve(what ? [...outcomes, { type: "stalled", what }] : outcomes);
      };
      let timer = setTimeout(end, START_TIMEOUT_MS, "could not be started");
      child.on("error", reject);
      child.on("close", (code, signal) => end(signal ? `was ended by ${signal}` : `called process.exit(${code})`));
      child.on("message", (message: Message) => {
        clearTimeout(timer);
        timer = setTimeout(end, moduleTimeoutMs, `did not finish within ${moduleTimeoutMs} ms`);
        if (message !== "ready" && outcomes.push(message) === count - job.first) end();
      });
      child.send(job);
    });
  }

  return {
    async run(code, count) {
      let outcomes: Traced[] = [];
      while (outcomes.length < count) {
        if (outcomes.length > 0) child = fork();
        outcomes = outcomes.concat(await runFrom({ code, first: outcomes.length, trace }, count));
      }
      return outcomes;
    },
    stop() {
      kill();
      process.off("exit", kill);
    },
  };
}
