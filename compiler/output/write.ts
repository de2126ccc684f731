import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE } from "../../runtime/manifest.js";
import type { Table } from "../project/cache.js";
import { attempt, isInside, realPath } from "../util/disk.js";
import type { PlannedFile } from "../model/skill.js";
import { guardTargets, moveInto, removeFiles } from "./commit.js";
import { outdated, rememberWritten } from "./compare.js";
import { writingTo } from "./failure.js";
import { tryLock } from "./lock.js";
import { isEmpty, journalOf, journalPaths, WORK_FOLDER } from "./ownership.js";
import { createStage, MANY_FILES, type Stage } from "./stage.js";

export interface Written {
  written: string[];
  removed: string[];
}

/** Files for one folder. The last is its index, which is put in place last; `listed` reads the index that is there. */
export interface Tree {
  files: readonly PlannedFile[];
  listed(out: string): string[] | undefined;
}

export interface Output {
  /** Tells of the start of the tree while the rest is still being compiled, so that a first build can get ahead. */
  foresee(files: readonly PlannedFile[], expected: number): void;
  /** Brings the folder to the tree, touching only the files that differ. */
  write(tree: Tree): Promise<Written>;
  /** Always to be called. Without a `write`, it leaves no trace. */
  close(): void;
}

async function update({ files, listed }: Tree, out: string, stage: Stage, known: Table<number>): Promise<Written> {
  const isNew = isEmpty(out);
  const index = (files.at(-1) as PlannedFile).path;
  const changed = isNew || stage.count > 0 ? files : outdated(files, out, known);
  const written = changed.map((file) => file.path);
  const unfinished = journalPaths(out);
  const stale = new Set([...unfinished, ...((written.includes(index) && listed(out)) || [])]);
  if (fs.existsSync(path.join(out, DYNAMIC_FILE))) stale.add(DYNAMIC_FILE);
  if (stale.size > 0) for (const file of files) stale.delete(file.path);
  if (!isNew) guardTargets(out, written, stale);

  // Whatever can run out of room comes first, and touches nothing that is being served.
  stage.add(changed.slice(stage.count), changed.length);
  await stage.finish();
  fs.writeFileSync(`${stage.folder}.json`, JSON.stringify([...stale, ...written]));
  fs.renameSync(`${stage.folder}.json`, journalOf(out));

  // From here to the index's rename, digests keep the runtime from serving a mixture.
  removeFiles(out, [...stale]);
  moveInto(stage.folder, out, index);
  fs.unlinkSync(journalOf(out));
  rememberWritten(changed, out, known);
  return { written, removed: [...stale] };
}

export function openOutput(target: string, known: Table<number>): Output {
  const out = realPath(path.resolve(target));
  let mayGetAhead = isEmpty(out);
  let created: string | undefined;
  let release: (() => void) | undefined;
  let stage: Stage | undefined;

  function begin(): Stage | undefined {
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
    // This succeeds only on folders that were made for a build which then failed.
    for (let folder = out; created && isInside(folder, created); folder = path.dirname(folder)) {
      attempt(() => fs.rmdirSync(folder));
    }
  }
  process.on("exit", close);

  return {
    foresee(files, expected) {
      if (mayGetAhead && expected >= MANY_FILES) {
        mayGetAhead = false;
        // Whatever fails here fails again in `write`, which says so.
        stage = attempt(begin);
      }
      stage?.add(files.slice(stage.count), expected);
    },
    write: (tree) =>
      writingTo(target, async () => {
        for (stage ??= begin(); !stage; stage = begin()) {
          await new Promise((resume) => setTimeout(resume, 10 + 40 * Math.random()));
        }
        return update(tree, out, stage, known);
      }),
    close,
  };
}
