/** What the writer is asked to do, as plain data. */

import { path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { digestOf, isExecutable, lstatOf } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { groupBy } from "../../base/text/lists.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";

/** A file to write, or the path of one to remove. */
export type Step = PlannedFile | string;

/** What a path holds: a file's digest, "other" for anything else, or `null` for nothing. */
export type State = string | null;

export interface Change {
  /** A real path. All other paths are relative to it. */
  folder: string;
  /** The writer takes these in order. */
  steps: Step[];
  /** The files that people may edit, as they were read. If one of them differs by then, nothing is written. */
  expected: Map<string, State>;
  /** The path of the file that lists the generated ones, if the folder has such a file. */
  record?: string;
}

export interface Written {
  written: string[];
  removed: string[];
}

export const pathOf = (step: Step): string => (typeof step === "string" ? step : step.path);

export const writtenBy = ({ steps }: Change): Written => ({
  written: steps.filter((step) => typeof step !== "string").map(pathOf),
  removed: steps.filter((step) => typeof step === "string"),
});

export function stateOf(file: string): State {
  const stats = lstatOf(file);
  return stats ? (stats.isFile() && digestOf(file)) || "other" : null;
}

/** A text file as it was read and as it should be. `undefined` stands for no file. */
export interface Edit {
  file: string;
  before: string | undefined;
  after: string | undefined;
}

/** Turns edits into changes, following symlinks. An edit that changes nothing still checks its file. */
export const changesFor = (edits: Edit[]): Change[] =>
  [...groupBy(edits, ({ file }) => path.dirname(realPath(file)))].map(([folder, own]) => {
    const change: Change = { folder, steps: [], expected: new Map() };
    for (const { file, before, after } of own) {
      const name = path.basename(realPath(file));
      const executable = isExecutable(lstatOf(realPath(file))?.mode ?? 0);
      change.expected.set(name, before === undefined ? null : sha256(before));
      if (after !== before)
        change.steps.push(after === undefined ? name : { ...plannedContent(name, after), executable });
    }
    return change;
  });

/** Makes one change of those that have the same folder, so that one journal covers them. Their order is kept. */
export const joinChanges = (changes: Change[]): Change[] =>
  [...groupBy(changes, ({ folder }) => folder)].map(([folder, own]) => ({
    folder,
    steps: own.flatMap(({ steps }) => steps),
    expected: new Map(own.flatMap(({ expected }) => [...expected])),
  }));

export class ChangedMeanwhile extends UsageError {
  constructor(file: string) {
    super("source-changed", `${file} changed while this command ran, and was left as it is. Run this again.`);
  }
}

/** Runs work that reads files and then writes them. If one of them changed in between, the work starts again. */
export const untilWritten = <Result>(work: () => Promise<Result>, tries = 30): Promise<Result> =>
  work().catch((error: unknown) => {
    if (error instanceof ChangedMeanwhile && tries > 1) return untilWritten(work, tries - 1);
    throw error;
  });
