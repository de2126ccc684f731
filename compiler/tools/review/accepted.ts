/** skillc.accepted: the changes that a reviewer has approved, one a line. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { decodeText } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { changesFor } from "../../stages/output/change.js";
import { write } from "../../stages/output/writer.js";
import type { Change } from "./change.js";
import { headline } from "./wording.js";

export const ACCEPTED_FILE = "skillc.accepted";

/**
 * Matches the start of a line: a change's id, plus `+2`, `+3`… if the same change was accepted before. A line that the
 * base commit already has accepts nothing, so an old approval cannot be reused.
 */
const KEY = /^[0-9a-f]{32}(?:\+\d+)?(?=\s|$)/;

export interface Accepted {
  /** Sets `accepted` on the changes that have a line which the base commit lacks. */
  mark(changes: Change[]): Change[];
  /** Rewrites the file with its comments, the lines that still apply, and a new line for each change in `failing`. */
  save(changes: Change[], failing: Change[]): Promise<void>;
}

const linesOf = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

function readLines(file: string): string[] {
  const damaged = (where: string, problem: string): UsageError => {
    const remedy = "Repair it, or delete the file and run `skillc diff` with --accept again.";
    return new UsageError("bad-call", `${relativeTo(process.cwd(), file)}${where} ${problem}. ${remedy}`);
  };
  const stats = lstatOf(file);
  if (!stats) return [];
  const text = stats.isFile() ? attempt(() => decodeText(fs.readFileSync(file))) : undefined;
  if (text === undefined) throw damaged("", "is not a plain UTF-8 file");
  for (const [index, line] of text.split("\n").entries()) {
    if (/^([<=>|])\1{6}/.test(line)) throw damaged(`:${index + 1}`, "is a merge conflict marker");
    if (!/^\s*(#|$)/.test(line) && !KEY.test(line.trim()))
      throw damaged(`:${index + 1}`, "does not start with the id of a change");
  }
  return linesOf(text);
}

/** `atBase` is the file's text in the commit that the diff compares with. */
export function openAccepted(file: string, atBase = ""): Accepted {
  const before = rawTextOf(file);
  const lines = readLines(file);
  const keysAtBase = new Set(atBase.match(/[0-9a-f]{32}(?:\+\d+)?/g));
  const lineFor = new Map<string, string>();
  for (const line of lines) {
    const key = KEY.exec(line)?.[0];
    if (key && !keysAtBase.has(key)) lineFor.set(key.slice(0, 32), line);
  }
  function newLine(change: Change): string {
    let key = change.id;
    for (let count = 2; keysAtBase.has(key); count++) key = `${change.id}+${count}`;
    return `${key} ${change.level} ${headline(change, visibleLine)}`;
  }
  return {
    mark: (changes) => changes.map((change) => (lineFor.has(change.id) ? { ...change, accepted: true } : change)),
    async save(changes, failing) {
      for (const change of failing) if (!lineFor.has(change.id)) lineFor.set(change.id, newLine(change));
      const kept = [
        ...lines.filter((line) => line.startsWith("#")),
        ...changes.flatMap(({ id }) => lineFor.get(id) ?? []),
      ];
      if (kept.length + lines.length === 0) return;
      const after = kept.map((line) => `${line}\n`).join("");
      await write(path.dirname(file), changesFor([{ file, before, after }]));
    },
  };
}
