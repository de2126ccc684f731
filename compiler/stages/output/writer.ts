/**
 * The one writer: every change to a user's files goes through here. It locks each folder, stages every new file,
 * checks that the old ones are as they were read, and only then moves them. If a move fails, it takes back the others.
 */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf } from "../../base/fs/disk.js";
import { attempt, withCleanUp, writingTo } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { findProject, type ProjectOptions } from "../../core/project/project.js";
import { apply } from "./apply.js";
import { type Change, ChangedMeanwhile, stateOf } from "./change.js";
import { writeJournal } from "./journal.js";
import { type Claim, MAIN_STAGE, tryLock } from "./lock.js";
import { isEmpty, pendingRecords, WORK_FOLDER } from "./ownership.js";
import { createStage, MANY_FILES, type Stage } from "./stage.js";

/** Where a folder has files already, most will not be written, so those past this many are made again if they are. */
const MOST_HELD_FILES = 10_000;

export interface Writer {
  /** Returns a function that takes the files planned so far. If the folder is empty, it writes them while the rest is compiled. */
  stageEarly(place: string): (files: readonly PlannedFile[], expected: number) => void;
  /** Waits for the lock of the home folder, or after that of another. It is then held until the work ends. */
  lock(place?: string): Promise<void>;
  /** Makes all of the changes, or none. */
  commit(changes: Change[]): Promise<void>;
}

/** Runs `work` with a writer. `place` is its home folder, whose lock makes such commands take turns. */
export async function withWriter<Result>(place: string, work: (writer: Writer) => Promise<Result>): Promise<Result> {
  const home = realPath(path.resolve(place));
  const claims = new Map<string, Claim>();
  /** The folders to remove again if they are left empty, each with the highest of its parents that may go too. */
  const provisional = new Map<string, string>();
  const stages: Stage[] = [];
  const early = new Map<string, Stage | false>();

  function claim(folder: string): Claim | undefined {
    const created = fs.mkdirSync(folder, { recursive: true });
    if (created) provisional.set(folder, created);
    const held = claims.get(folder) ?? tryLock(folder);
    if (held) claims.set(folder, held);
    return held;
  }

  const lock = (folder: string): Promise<void> =>
    writingTo(folder, async () => {
      while (!claim(folder)) await new Promise((resume) => setTimeout(resume, 10 + 40 * Math.random()));
    });

  function stageIn(folder: string, name: string): Stage {
    stages.push(createStage(path.join((claims.get(folder) as Claim).scratch, name)));
    return stages.at(-1) as Stage;
  }

  async function stage(change: Change, index: number, isMain: boolean): Promise<string> {
    const { folder, steps, record } = change;
    const files = steps.filter((step) => typeof step !== "string");
    const own = (record && early.get(folder)) || stageIn(folder, isMain ? MAIN_STAGE : String(index));
    own.add(files.slice(own.count), files.length);
    await own.finish();
    if (isMain && !record && steps.length > 1) writeJournal(change, own.folder);
    return own.folder;
  }

  async function commit(all: Change[]): Promise<void> {
    // A work folder is left by a killed write. Taking its lock cleans up.
    const changes = all.filter(({ folder, steps }) => steps.length > 0 || lstatOf(path.join(folder, WORK_FOLDER)));
    for (const folder of [home, ...changes.map((each) => each.folder).sort()]) await lock(folder);
    const main = changes.find(({ folder }) => folder === home);
    const staged: string[] = [];
    for (const [index, change] of changes.entries())
      staged.push(await writingTo(change.folder, () => stage(change, index, change === main)));

    for (const { folder, expected } of all) {
      for (const [name, state] of expected)
        if (stateOf(path.join(folder, name)) !== state) throw new ChangedMeanwhile(path.join(folder, name));
    }
    // Nothing from here on waits, so no signal handler can run between two moves.
    const undo: (() => void)[] = [];
    let current = home;
    try {
      for (const [index, change] of changes.entries()) {
        current = change.folder;
        apply(change, staged[index] as string, undo);
      }
    } catch (error) {
      for (const step of undo.splice(0).reverse()) attempt(step);
      await writingTo(current, () => Promise.reject(error));
    }
    for (const { folder, record, steps } of changes.filter((each) => each.record)) {
      for (const file of pendingRecords(folder)) attempt(() => fs.unlinkSync(file));
      if (steps.at(-1) === record) provisional.set(folder, path.dirname(folder));
    }
  }

  function stageEarly(place: string): ReturnType<Writer["stageEarly"]> {
    const folder = realPath(place);
    // The home folder is always locked first, or two commands could wait for each other.
    const open = () =>
      isEmpty(folder) && claim(home) && claim(folder) && isEmpty(folder) && stageIn(folder, MAIN_STAGE);
    let held = MOST_HELD_FILES;
    return (files, expected) => {
      // An error is ignored here, because `commit` meets it again and reports it.
      if (!early.has(folder) && expected >= MANY_FILES) early.set(folder, attempt(open) ?? false);
      const own = early.get(folder);
      if (own) own.add(files.slice(own.count), expected);
      else for (; held < files.length; held++) (files[held] as PlannedFile).held = undefined;
    };
  }

  function close(): void {
    for (const each of stages) each.abandon();
    for (const { release } of claims.values()) release();
    // rmdir fails on a folder that has files.
    for (const [start, top] of provisional)
      for (let folder = start; isInside(folder, top); folder = path.dirname(folder))
        if (!attempt(() => fs.rmdirSync(folder) ?? true)) break;
  }
  return withCleanUp(close, () => work({ stageEarly, lock: (other = home) => lock(realPath(other)), commit }));
}

export const write = (home: string, changes: Change[]): Promise<void> =>
  withWriter(home, ({ commit }) => commit(changes));

/** Finishes an edit of the config and the lock that was killed. A command that writes calls this before it reads them. */
export async function finishKilledEdit(options: ProjectOptions): Promise<void> {
  const { root } = findProject(options);
  if (lstatOf(path.join(root, WORK_FOLDER))) await write(root, []);
}
