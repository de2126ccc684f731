/** skillc.lock. Each line stands alone, so that the two sides of a merge conflict can both be read. */

import { fs } from "../../runtime/adapters/node-builtins.js";
import { compareText } from "../../runtime/paths.js";
import type { Report } from "../diagnostics/codes.js";
import { readText } from "../diagnostics/source-text.js";
import { GENERATED_MARK } from "../model/output-files.js";
import type { Pin } from "../model/source.js";
import { isCommitId } from "../util/git-url.js";

const VERSION = 1;
const CONFLICT = /^(<{7}|\|{7}|={7}|>{7})( |$)/;

export interface Lock {
  /** By label. A source that the two sides of a conflict pin differently has none. */
  pins: Map<string, Pin>;
  /** The first thing that is wrong with the file. */
  problem?: { line: number; text: string };
}

/** `undefined` if the file cannot be read at all. A missing one is empty. */
export function readLock(file: string, report: Report): Lock | undefined {
  const text = fs.existsSync(file) ? readText({ file, real: file }, report) : "";
  if (text === undefined) return undefined;
  const lock: Lock = { pins: new Map() };
  const disputed = new Set<string>();
  for (const [index, line] of text.split("\n").entries()) {
    const fault = (problem: string): unknown => (lock.problem ??= { line: index + 1, text: problem });
    const [, kind = "", label = "", first = "", second = "", rest = ""] =
      /^(\S+)\s*(\S*)\s*(\S*)\s*(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
    const pin = lock.pins.get(label);
    if (kind === "version" && Number(label) > VERSION) {
      report("invalid-lock", { file, line: index + 1 }, "is from a newer skillc", "Upgrade skillc.");
      return undefined;
    }
    if (CONFLICT.test(line)) fault("has a merge conflict");
    else if (kind === "source" && isCommitId(first) && rest) {
      if (!pin) lock.pins.set(label, { url: rest, ref: second, commit: first, skills: new Map() });
      else if (pin.commit !== first || pin.ref !== second || pin.url !== rest) {
        disputed.add(label);
        fault(`pins "${label}" twice`);
      }
    } else if (kind === "skill" && pin && /^sha256:[0-9a-f]{64}$/.test(second)) pin.skills.set(first, second);
    else if (!/^(#|$|version$)/.test(kind)) fault("has a line that cannot be read");
  }
  for (const label of disputed) lock.pins.delete(label);
  return lock;
}

const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
  [...map].sort(([a], [b]) => compareText(a, b));

/** `undefined` without pins, when there is to be no file. */
export function renderLock(pins: ReadonlyMap<string, Pin>): string | undefined {
  const blocks = sorted(pins).map(([label, { url, ref, commit, skills }]) =>
    [
      `\nsource ${label} ${commit} ${ref} ${url}\n`,
      ...sorted(skills).map(([name, digest]) => `skill ${label} ${name} ${digest}\n`),
    ].join(""),
  );
  return pins.size > 0 ? `# ${GENERATED_MARK}\nversion ${VERSION}\n${blocks.join("")}` : undefined;
}
