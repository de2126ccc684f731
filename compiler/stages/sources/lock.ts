/** Reads and writes skillc.lock. Each line stands alone, so that both sides of a merge conflict can be read. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import { compareText } from "../../../runtime/paths.js";
import { isCommitId } from "../../base/git/git-url.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { Pin } from "../../core/model/source.js";

const VERSION = 1;
const CONFLICT = /^(<{7}|\|{7}|={7}|>{7})( |$)/;

export interface Lock {
  /** The pins by label. A source has none if the two sides of a merge conflict pin it differently. */
  pins: Map<string, Pin>;
  /** The first thing that is wrong with the file. */
  problem?: { line: number; text: string };
}

/** Reads the lock. A missing file is an empty lock. Returns `undefined` if the file cannot be read at all. */
export function readLock(file: string, report: Report): Lock | undefined {
  const text = fs.existsSync(file) ? readText({ file, real: file }, report) : "";
  if (text === undefined) return undefined;
  const lock: Lock = { pins: new Map() };
  const conflicting = new Set<string>();
  for (const [index, line] of text.split("\n").entries()) {
    const noteProblem = (problem: string): unknown => (lock.problem ??= { line: index + 1, text: problem });
    const [, kind = "", label = "", first = "", second = "", rest = ""] =
      /^(\S+)\s*(\S*)\s*(\S*)\s*(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
    const pin = lock.pins.get(label);
    if (kind === "version" && Number(label) > VERSION) {
      report("invalid-lock", { file, line: index + 1 }, "is from a newer skillc", "Upgrade skillc.");
      return undefined;
    }
    if (CONFLICT.test(line)) noteProblem("has a merge conflict");
    else if (kind === "source" && isCommitId(first) && rest) {
      if (!pin) lock.pins.set(label, { url: rest, ref: second, commit: first, skills: new Map() });
      else if (pin.commit !== first || pin.ref !== second || pin.url !== rest) {
        conflicting.add(label);
        noteProblem(`pins "${label}" twice`);
      }
    } else if (kind === "skill" && pin && /^sha256:[0-9a-f]{64}$/.test(second)) pin.skills.set(first, second);
    else if (!/^(#|$|version$)/.test(kind)) noteProblem("has a line that cannot be read");
  }
  for (const label of conflicting) lock.pins.delete(label);
  return lock;
}

const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
  [...map].sort(([a], [b]) => compareText(a, b));

/** Returns the lock's text, or `undefined` if there are no pins and the file should not exist. */
export function renderLock(pins: ReadonlyMap<string, Pin>): string | undefined {
  const blocks = sorted(pins).map(([label, { url, ref, commit, skills }]) =>
    [
      `\nsource ${label} ${commit} ${ref} ${url}\n`,
      ...sorted(skills).map(([name, digest]) => `skill ${label} ${name} ${digest}\n`),
    ].join(""),
  );
  return pins.size > 0 ? `# ${GENERATED_MARK}\nversion ${VERSION}\n${blocks.join("")}` : undefined;
}
