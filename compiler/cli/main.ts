import { UsageError } from "../base/fs/errors.js";
import { fail, run } from "./run.js";
import { exit, printError } from "./terminal.js";

// Exit on a signal, so that the exit handlers stop the child process and remove temporary files.
for (const [signal, code] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
  process.on(signal, () => process.exit(code));
}

// `skillc … | head` closes the pipe, which is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") printError(`error: Cannot write to standard output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? undefined : 2);
});

const args = process.argv.slice(2);
// Without this, a resolver that never settles would end the command silently, with exit code 0.
const stalled = (): void =>
  exit(fail(new UsageError("bad-call", "A dynamic module awaits something that never settles."), args));
process.once("beforeExit", stalled);

run(args).then((code) => {
  process.off("beforeExit", stalled);
  if (code !== undefined) exit(code);
});
