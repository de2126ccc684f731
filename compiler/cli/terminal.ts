import picocolors from "picocolors";
import type { Colors } from "picocolors/types.js";
import { fs } from "../../runtime/adapters/node-builtins.js";
import { visibleLine } from "../base/text/visible.js";

/** Writes to the real stdout, even after `keepStdoutClean`. */
export function writeOut(text: string | Uint8Array, done?: (error?: Error | null) => void): void {
  try {
    // For a file, Node's own stream takes a write that a full disk has cut short for a success.
    const stats = fs.fstatSync(process.stdout.fd);
    const isFile = stats.isFile() || (stats.isCharacterDevice() && !process.stdout.isTTY);
    if (isFile) fs.writeFileSync(process.stdout.fd, text);
    Object.getPrototypeOf(process.stdout).write.call(process.stdout, isFile ? "" : text, done);
  } catch (error) {
    process.stdout.emit("error", error);
  }
}

/** Sends whatever authors' code prints to stderr, since stdout may be JSON or a protocol. */
export function keepStdoutClean(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}

export type Stream = "stdout" | "stderr";

export function colorsFor(stream: Stream): Colors {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isWanted = FORCE_COLOR ? FORCE_COLOR !== "0" : process[stream].isTTY === true && TERM !== "dumb";
  return picocolors.createColors(isWanted && !NO_COLOR);
}

/** Shows a status line that the next output replaces. Prints nothing unless stderr is a terminal. */
export function progress(text: string): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  process.stderr.write(`\r\x1b[K${visibleLine(text).slice(0, (process.stderr.columns || 80) - 1)}\r`);
}

export function print(text: string): void {
  progress("");
  writeOut(`${text}\n`);
}

export function printError(text: string): void {
  progress("");
  process.stderr.write(`${text}\n`);
}

export const printTo = (stream: Stream, text: string): void => (stream === "stdout" ? print : printError)(text);

export const printJson = (document: object): void => print(JSON.stringify(document, null, 2));

/** Prints one line to stderr, with control characters made visible. */
export const note = (text: string): void => printError(visibleLine(text));

/** Ends the process once its output has drained, whatever timers authors' code has left running. */
export function exit(code: number): void {
  progress("");
  process.exitCode = code;
  writeOut("", () => process.stderr.write("", () => process.exit()));
}
