import picocolors from "picocolors";
import type { Colors } from "picocolors/types.js";
import { visibleLine } from "../visible.js";

/** The real stdout, kept before `keepStdoutClean` takes it from everyone else. */
let writeOut: ((text: string | Uint8Array, done?: (error?: Error | null) => void) => boolean) | undefined;
let isShowingProgress = false;

export function rawOut(): NonNullable<typeof writeOut> {
  if (!writeOut) {
    writeOut = process.stdout.write.bind(process.stdout);
    // `skillc … | head` closes the pipe, which is no failure.
    process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? undefined : 2));
  }
  return writeOut;
}

/** Sends whatever authors' code prints to stderr, since stdout may be JSON or a protocol. */
export function keepStdoutClean(): void {
  rawOut();
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

export function colorsFor(stream: "stdout" | "stderr"): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isWanted = FORCE_COLOR ? FORCE_COLOR !== "0" : process[stream].isTTY === true && TERM !== "dumb";
  return picocolors.createColors(isWanted && !NO_COLOR);
}

function clearProgress(): void {
  if (isShowingProgress) process.stderr.write("\r\x1b[K");
  isShowingProgress = false;
}

/** One line that the next output replaces. A pipe gets nothing. */
export function progress(text: string): void {
  if (!process.getBuiltinModule("node:tty").isatty(2) || process.env.TERM === "dumb") return;
  clearProgress();
  process.stderr.write(visibleLine(text).slice(0, (process.stderr.columns || 80) - 1));
  isShowingProgress = true;
}

export function print(text: string): void {
  clearProgress();
  rawOut()(`${text}\n`);
}

export function printError(text: string): void {
  clearProgress();
  process.stderr.write(`${text}\n`);
}

export const printJson = (document: object): void => print(JSON.stringify(document, null, 2));

export const note = (text: string): void => printError(visibleLine(text));

/** Ends the process once its output has drained, whatever timers authors' code has left running. */
export function exit(code: number): void {
  clearProgress();
  process.exitCode = code;
  rawOut()("", () => process.stderr.write("", () => process.exit()));
}
