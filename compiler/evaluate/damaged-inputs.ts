import { path } from "../../runtime/adapters/node-builtins.js";
import type { Code, Report } from "../diagnostics/codes.js";
import { sourceText } from "../diagnostics/source-text.js";
import { checkConflict, checkStandIn } from "../model/damage.js";

/** In code, a Markdown fence may be escaped or share its line, so only the text that the code generates can be judged. */
const isCodeWithFences = (file: string, text: string): boolean =>
  /\.[cm]?[jt]sx?$/.test(file) && /(\\?`){3}|~~~/.test(text);

/**
 * Checks the author's files that modules import, where a finding can have its line. Gives a `Report` that leaves out the
 * same findings when they show again in generated text.
 */
export function checkInputs(inputs: Set<string>, report: Report): Report {
  const found = new Set<Code>();
  const noting: Report = (code, place, ...args) => {
    found.add(code);
    report(code, place, ...args);
  };
  for (const file of [...inputs].filter((each) => !each.split(path.sep).includes("node_modules"))) {
    const text = sourceText(file);
    checkStandIn(text, { file, real: file }, noting);
    if (!isCodeWithFences(file, text)) checkConflict(text, file, noting);
  }
  return (code, place, ...args) => void (found.has(code) || report(code, place, ...args));
}
