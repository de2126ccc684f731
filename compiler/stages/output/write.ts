import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { attempt, writingTo } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { rename } from "../../base/fs/replace-file.js";
import type { PlannedFile, Tree } from "../../core/model/plan.js";
import { nextCache, type Table } from "../../core/project/cache.js";
import { moveInto, removeFiles } from "./commit.js";
import { outdated, rememberWritten } from "./compare.js";
import { isEmpty } from "./foreign.js";
import { foldCase, inTheWay, obstaclesIn } from "./guard.js";
import { tryLock } from "./lock.js";
import { isMarked, ownedFiles, pendingRecords, WORK_FOLDER } from "./ownership.js";
import { createStage, MANY_FILES, type Stage } from "./stage.js";

export interface Written {
  written: string[];
  removed: string[];
}

export interface Output {
  /** Takes the files planned so far, so that a large first build can write them while the rest is being compiled. */
  stageEarly(files: readonly PlannedFile[], expected: number): void;
  /** Makes the folder match the tree, touching only the files that differ. */
  write(tree: Tree): Promise<Written>;
  /** Must always be called. If there was no `write`, it leaves the disk as it was. */
  close(): void;
}

async function update({ files, record }: Tree, out: string, stage: Stage, known: Table<number>): Promise<Written> {
  const isNew = isEmpty(out);
  const differing = new Set(isNew || stage.count > 0 ? files : outdated(files, out, known));
  const unfinished = pendingRecords(out);
  const planned = new Set(files.map((file) => file.path));
  const isLeftOver = (name: string): boolean => !planned.has(name) && isMarked(out, name);
  if (differing.size + unfinished.length === 0 && !record.marked.some(isLeftOver)) return { written: [], removed: [] };

  const owned = ownedFiles(out, record);
  const removed = [...owned].filter((name) => !planned.has(name));
  // On a disk that ignores case, removing Guide.md also removes guide.md, which must then be written again.
  const gone = new Set(removed.map(foldCase));
  const changed = files.filter((file) => differing.has(file) || (gone.size > 0 && gone.has(foldCase(file.path))));
  const written = changed.map((file) => file.path);
  const [obstacle] = isNew ? [] : obstaclesIn(out, written, owned, removed);
  if (obstacle) throw inTheWay(path.join(out, obstacle));

  // Stage the files first. This step can run out of disk space, and it touches nothing that is being served.
  stage.add(changed.slice(stage.count), changed.length);
  await stage.finish();
  const pending = written.includes(record.path) && path.join(out, WORK_FOLDER, `record-${Math.random()}`);
  if (pending) rename(path.join(stage.folder, record.path), pending);

  // Until the record is renamed, the runtime's digest checks keep it from serving a mix of old and new files.
  removeFiles(out, removed);
  moveInto(stage.folder, out);
  for (const file of unfinished) fs.unlinkSync(file);
  if (pending) rename(pending, path.join(out, record.path));
  rememberWritten(changed, out, known);
  return { written, removed };
}

export function openOutput(target: string, known = nextCache().outputs): Output {
  const out = realPath(path.resolve(target));
  let mayStageEarly = isEmpty(out);
  let created: string | undefined;
  let release: (() => void) | undefined;
  let stage: Stage | undefined;

  function lockAndCreateStage(): Stage | undefined {
    const made = fs.mkdirSync(out, { recursive: true });
    created ??= made;
    release?.();
    const held = tryLock(path.join(out, WORK_FOLDER));
    release = held?.release;
    return held && createStage(path.join(held.scratch, "files"));
  }

  function close(): void {
    process.off("exit", close);
    stage?.abandon();
    release?.();
    // Remove the folders that were created for a build that then failed. rmdir fails on any that has files.
    for (let folder = out; created && isInside(folder, created); folder = path.dirname(folder)) {
      attempt(() => fs.rmdirSync(folder));
    }
  }
  process.on("exit", close);

  return {
    stageEarly(files, expected) {
      if (mayStageEarly && expected >= MANY_FILES) {
        mayStageEarly = false;
        // Ignore errors here, because `write` hits them again and reports them.
        stage = attempt(lockAndCreateStage);
      }
      stage?.add(files.slice(stage.count), expected);
    },
    write: (tree) =>
      writingTo(target, async () => {
        for (stage ??= lockAndCreateStage(); !stage; stage = lockAndCreateStage()) {
          await new Promise((resume) => setTimeout(resume, 10 + 40 * Math.random()));
        }
        return update(tree, out, stage, known);
      }),
    close,
  };
}

/** Writes a tree that is already complete. */
export function writeTree(tree: Tree, target: string, known?: Table<number>): Promise<Written> {
  const output = openOutput(target, known);
  return output.write(tree).finally(output.close);
}
