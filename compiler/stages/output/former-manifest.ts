/** Reads the manifest that a build replaces, to learn which files are skillc's. After most edits they are the planned ones. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../../base/fs/errors.js";
import { memoized } from "../../base/fs/memoized.js";
import { MANIFEST_RECORD } from "../../core/model/output-files.js";
import type { Plan, PlannedFile, Tree } from "../../core/model/plan.js";

const BLOCK = 4096;
/** What an edit changes in a manifest when no file comes or goes. */
const CONTENT = /, "size": \d+, "sha256": "\w+", "executable": \w+ \}|\n +"description": ".*/g;

/** Whether two manifests differ only in CONTENT. It looks only at the lines between their common start and end. */
export function listSameFiles(a: Buffer, b: Buffer): boolean {
  const shortest = Math.min(a.length, b.length);
  const isSame = (inA: number, inB: number): boolean => a.compare(b, inB, inB + BLOCK, inA, inA + BLOCK) === 0;
  let [start, tail] = [0, 0];
  while (start + BLOCK <= shortest && isSame(start, start)) start += BLOCK;
  while (start + tail + BLOCK <= shortest && isSame(a.length - tail - BLOCK, b.length - tail - BLOCK)) tail += BLOCK;
  const from = Math.max(0, a.subarray(0, start).lastIndexOf("\n"));
  const middleOf = (bytes: Buffer): string => {
    const end = bytes.indexOf("\n", bytes.length - tail);
    return bytes.toString("latin1", from, end < 0 ? undefined : end).replace(CONTENT, "");
  };
  return middleOf(a) === middleOf(b);
}

/** The output of a plan. Its record parses the former manifest only if it must, and then once. */
export function treeOf({ files }: Plan): Tree {
  const planned = (): Buffer => (files.at(-1) as PlannedFile).read() as Buffer;
  const recall = (file: string) =>
    attempt(() => listSameFiles(fs.readFileSync(file), planned())) ? { files } : undefined;
  return { files, record: { ...MANIFEST_RECORD, read: memoized(MANIFEST_RECORD.read), recall } };
}
