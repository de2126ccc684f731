/** Reads and writes skillc.lock. Each line stands alone, so that both sides of a merge conflict can be read. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import { isText } from "../../../runtime/fields.js";
import { compareText } from "../../../runtime/paths.js";
import { jsonAsYaml } from "../../../runtime/skill-file.js";
import { attempt } from "../../base/fs/errors.js";
import { isCommitId } from "../../base/git/git-url.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { positionAt } from "../../base/text/text.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { Fork, Pin } from "../../core/model/source.js";

/** A lock is written as version 1.1 only if it has forks, which an earlier skillc would drop from it. */
const VERSION = 1.1;
const CONFLICT = /^(<{7}|\|{7}|={7}|>{7})( |$)/m;

export interface Lock {
  /** The pins by label. */
  pins: Map<string, Pin>;
  /** The further pins of a label, which the other side of a merge has brought. */
  rivals?: Map<string, Pin[]>;
  /** The first thing that is wrong with the file. */
  problem?: { line: number; text: string };
}

function forkIn(commit: string, json: string): Fork | undefined {
  const { skill, path, category } = attempt(() => JSON.parse(json)) ?? {};
  const isValid = isCommitId(commit) && [skill, path, category ?? ""].every(isText);
  return isValid ? { commit, skill, path, category } : undefined;
}

/** Reads the lock. A missing file is an empty lock. Returns `undefined` if the file cannot be read at all. */
export function readLock(file: string, report: Report): Lock | undefined {
  const text = fs.existsSync(file) ? readText({ file, real: file }, report) : "";
  if (text === undefined) return undefined;
  const conflict = text.search(CONFLICT);
  let problem = conflict < 0 ? undefined : { line: positionAt(text, conflict).line, text: "has a merge conflict" };
  const all = new Map<string, Pin[]>();
  let pin: Pin | undefined;
  for (const [index, line] of versionsOf(text).flatMap((side) => [...side.split("\n").entries()])) {
    const noteProblem = (what: string): unknown => (problem ??= { line: index + 1, text: what });
    const [, kind = "", label = "", first = "", second = "", rest = ""] =
      /^(\S+)\s*(\S*)\s*(\S*)\s*(\S*)\s*(.*)$/.exec(line.trim()) ?? [];
    const known = all.get(label) ?? [];
    const owner = known.find((each) => each === pin) ?? known[0];
    const fork = kind === "fork" && forkIn(second, rest);
    if (kind === "version" && Number(label) > VERSION)
      return void report("invalid-lock", { file, line: index + 1 }, "is from a newer skillc", "Upgrade skillc.");
    if (kind === "source" && isCommitId(first) && rest) {
      pin = known.find(({ commit, ref, url }) => commit === first && ref === second && url === rest);
      if (!pin && known.length > 0) noteProblem(`pins "${label}" twice`);
      pin ??= { url: rest, ref: second, commit: first, skills: new Map(), forks: new Map() };
      all.set(label, [...new Set([...known, pin])]);
    } else if (kind === "skill" && owner && /^sha256:[0-9a-f]{64}$/.test(second)) owner.skills.set(first, second);
    else if (kind === "selection" && owner) owner.selection = first;
    else if (fork && owner) owner.forks.set(first, fork);
    else if (!/^(#|$|version$)/.test(kind)) noteProblem("has a line that cannot be read");
  }
  const pins = new Map([...all].map(([label, [own]]) => [label, own as Pin]));
  return { pins, rivals: new Map([...all].map(([label, [, ...others]]) => [label, others])), problem };
}

const sorted = <Value>(map: ReadonlyMap<string, Value>): [string, Value][] =>
  [...map].sort(([a], [b]) => compareText(a, b));

/** Returns the lock's text, or `undefined` if there are no pins and the file should not exist. */
export function renderLock(pins: ReadonlyMap<string, Pin>): string | undefined {
  const forkLine = (label: string, name: string, { commit, skill, path, category }: Fork): string =>
    `\nfork ${label} ${name} ${commit} ${jsonAsYaml({ skill, path, category })}\n`;
  const blocks = sorted(pins).map(([label, { url, ref, commit, skills, forks, selection }]) =>
    [
      `\nsource ${label} ${commit} ${ref} ${url}\n`,
      ...sorted(skills).map(([name, digest]) => `skill ${label} ${name} ${digest}\n`),
      forks.size > 0 && selection ? `selection ${label} ${selection}\n` : "",
      ...sorted(forks).map(([name, fork]) => forkLine(label, name, fork)),
    ].join(""),
  );
  const version = [...pins.values()].some(({ forks }) => forks.size > 0) ? VERSION : 1;
  return pins.size > 0 ? `# ${GENERATED_MARK}\nversion ${version}\n${blocks.join("")}` : undefined;
}
