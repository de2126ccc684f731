import { CommanderError } from "commander";
import { messageOf } from "../../runtime/errors.js";
import { UsageError } from "../base/fs/errors.js";
import { visible } from "../base/text/visible.js";
import { CompileError } from "../core/diagnostics/diagnostic.js";
import { tally } from "../core/diagnostics/formats.js";
import { failureCodeOf, showDiagnostics } from "./findings.js";
import { createProgram } from "./program.js";
import { colorsFor, printError, printJson } from "./terminal.js";

/** Prints why a command failed, and returns its exit code. */
export function fail(error: unknown, args: string[]): number {
  const wantsJson = /--format[= ]json\b/.test(args.join(" ").replace(/ -- .*/s, ""));
  if (error instanceof CompileError) {
    if (wantsJson) printJson({ ok: false, diagnostics: error.diagnostics });
    else {
      showDiagnostics(error);
      printError(`${tally(error.diagnostics)}.`);
    }
    return failureCodeOf(error.diagnostics);
  }
  const isFromParser = error instanceof CommanderError;
  if (isFromParser && error.exitCode === 0) return 0;
  const code = isFromParser ? "bad-call" : (error as { code?: string }).code;
  // An error without a code is a bug in skillc, so print the stack for a bug report.
  const message = (code === undefined && (error as Error).stack) || messageOf(error);
  if (wantsJson) printJson({ ok: false, diagnostics: [], error: { code: code ?? "internal", message } });
  if (!isFromParser) printError(`${colorsFor("stderr").red("error")}: ${visible(message)}`);
  if (code === "dynamic-failed")
    printError("If it needs a caller or a `context`, `inspect` and `eval` take one with --caller.");
  return 2;
}

/** Runs a command, and returns its exit code, or `undefined` if it goes on running. */
export async function run(args: string[]): Promise<number | undefined> {
  // An error would quote the argument, and CI would log it.
  if (args[0] === "release" && args.some((each) => /PRIVATE KEY-----|MC4CAQAw/.test(each))) {
    const message = "Give --key the path of a file, or --key-env the name of a variable, and not the key itself.";
    return fail(new UsageError("bad-call", message), args);
  }
  let code: number | undefined;
  const program = createProgram(args[0], (result) => {
    code = result;
  });
  return program.parseAsync(args, { from: "user" }).then(
    () => code,
    (error: unknown) => fail(error, args),
  );
}
