import { CommanderError } from "commander";
import { messageOf } from "../../runtime/errors.js";
import { UsageError } from "../base/fs/errors.js";
import { visible } from "../base/text/visible.js";
import { CompileError } from "../core/diagnostics/diagnostic.js";
import { tally } from "../core/diagnostics/formats.js";
import { failureCodeOf, showDiagnostics } from "./findings.js";
import { createProgram } from "./program.js";
import { colorsFor, exit, printError, printJson } from "./terminal.js";

// Exit on a signal, so that the exit handlers stop the child process and remove temporary files.
for (const [signal, code] of Object.entries({ SIGHUP: 129, SIGINT: 130, SIGTERM: 143 })) {
  process.on(signal, () => process.exit(code));
}

// `skillc … | head` closes the pipe, which is not a failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? undefined : 2));

const wantsJson = /--format[= ]json\b/.test(process.argv.join(" ").replace(/ -- .*/s, ""));

function failToCompile(error: CompileError): void {
  if (wantsJson) printJson({ ok: false, diagnostics: error.diagnostics });
  else {
    showDiagnostics(error);
    printError(`${tally(error.diagnostics)}.`);
  }
  exit(failureCodeOf(error.diagnostics));
}

function fail(error: unknown): void {
  const isFromParser = error instanceof CommanderError;
  if (isFromParser && error.exitCode === 0) return;
  const code = isFromParser ? "bad-call" : (error as { code?: string }).code;
  // An error without a code is a bug in skillc, so print the stack for a bug report.
  const message = (code === undefined && (error as Error).stack) || messageOf(error);
  if (wantsJson) printJson({ ok: false, diagnostics: [], error: { code: code ?? "internal", message } });
  if (!isFromParser) printError(`${colorsFor("stderr").red("error")}: ${visible(message)}`);
  if (code === "dynamic-failed")
    printError("If it needs a caller or a `context`, `inspect` and `eval` take one with --caller.");
  exit(2);
}

// Without this, a resolver that never settles would end the command silently, with exit code 0.
const stalled = (): void => fail(new UsageError("bad-call", "A dynamic module awaits something that never settles."));
process.once("beforeExit", stalled);

createProgram((code) => code !== undefined && exit(code))
  .parseAsync()
  .catch((error) => (error instanceof CompileError ? failToCompile(error) : fail(error)))
  .finally(() => process.off("beforeExit", stalled));
