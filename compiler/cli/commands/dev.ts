import spawn from "cross-spawn";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../../runtime/manifest.js";
import { reasonOf, UsageError } from "../../base/fs/errors.js";
import type { CompileOptions } from "../../build/compile.js";
import { createCompiler } from "../../build/create-compiler.js";
import { watch } from "../../build/watch.js";
import { loadProject } from "../../core/project/load.js";
import { note } from "../terminal.js";
import { showBuilds } from "./watch.js";

const BUNDLE_WARNING =
  'warning: with "bundle" in the config, index.js holds one build, so the command sees an edit only when it restarts. Try `node --watch`.';

/** Runs the user's command, forwards signals to it, and returns its exit code as a shell would. */
function run([program = "", ...args]: string[]): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, SKILLC_RELOAD: "1" } });
  for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const) {
    // The terminal already sends Ctrl-C and Ctrl-\ to the command. A second signal makes many servers skip their
    // clean-up.
    const isFromKeyboard = process.stdin.isTTY && (signal === "SIGINT" || signal === "SIGQUIT");
    process.removeAllListeners(signal).on(signal, () => isFromKeyboard || child.kill(signal));
  }
  process.on("exit", () => child.kill());
  return new Promise((resolve, reject) => {
    const { signals } = process.getBuiltinModule("node:os").constants;
    child.on("error", (error) => reject(new UsageError("bad-call", `Cannot run ${program} (${reasonOf(error)}).`)));
    child.on("exit", (code, signal) => resolve(signal ? 128 + signals[signal] : (code as number)));
  });
}

/** `operands` holds an optional agent folder, followed by the command that comes after `--`. */
export async function devCommand(operands: string[], flags: CompileOptions): Promise<number> {
  const command = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : operands;
  const [agent, ...excess] = operands.slice(0, operands.length - command.length);
  if (command.length === 0 || excess.length > 0) {
    throw new UsageError("bad-call", "Put the command after --, as in `skillc dev -- node server.js`.");
  }
  const options = { ...flags, agent };
  // Builds are reported on stderr, because the command may use stdout for a protocol such as MCP.
  const { built, failed } = showBuilds({ ...options, format: "text" }, "stderr");
  await new Promise<void>((start, reject) => {
    const onBuilt: typeof built = (result, details) => {
      built(result, details);
      if (fs.existsSync(path.join(result.out, MANIFEST_FILE))) start();
      else if (!details.isRepeat) note("The command starts after the first successful build.");
    };
    watch(createCompiler(options), { built: onBuilt, failed }, true).catch(reject);
  });
  if ((await loadProject(options, () => {})).bundle) note(BUNDLE_WARNING);
  return run(command);
}
