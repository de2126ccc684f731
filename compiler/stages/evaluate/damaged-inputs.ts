import { path } from "../../../runtime/adapters/node-builtins.js";
import type { Code } from "../../core/diagnostics/codes.js";
import type { Report } from "../../core/diagnostics/report.js";
import { checkStandIn } from "../../core/model/damage.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import type { Context } from "./bundle.js";

/** Fences in code may be escaped or share a line, so such a file's conflicts are looked for in its output alone. */
const isCodeWithFences = (file: string, text: string): boolean =>
  /\.[cm]?[jt]sx?$/.test(file) && /(\\?`){3}|~~~/.test(text);

/**
 * Checks the author's files that modules import, so that findings get a line number. Returns a `Report` that drops the
 * same codes when they come up again in generated text.
 */
export function checkInputs(inputs: Set<string>, { report, textOf }: Context): Report {
  const found = new Set<Code>();
  const recordingReport: Report = (code, place, ...args) => {
    found.add(code);
    report(code, place, ...args);
  };
  for (const file of [...inputs].filter((each) => !each.split(path.sep).includes("node_modules"))) {
    const text = textOf(file);
    checkStandIn(text, { file, real: file }, recordingReport);
    if (!isCodeWithFences(file, text)) checkConflict(text, file, recordingReport);
  }
  return (code, place, ...args) => void (found.has(code) || report(code, place, ...args));
}
