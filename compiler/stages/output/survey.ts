/** Compares a tree of generated files with its folder, and plans the change that makes them the same. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { hashFile, lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { isMergeOfKnown, versionsOf } from "../../base/text/conflicts.js";
import { groupBy } from "../../base/text/lists.js";
import type { Report } from "../../core/diagnostics/report.js";
import { type PlannedFile, plannedContent, type Tree } from "../../core/model/plan.js";
import { nextCache } from "../../core/project/cache.js";
import { type Change, pathOf, type Step, stateOf, untilWritten } from "./change.js";
import { hasWrongMode, outdated } from "./compare.js";
import { foldCase, inTheWay, obstaclesIn } from "./guard.js";
import { isEmpty, isMarked, ownedFiles, pendingRecords, recordsIn } from "./ownership.js";
import { withWriter } from "./writer.js";

export interface Survey extends Change {
  /** The paths that skillc wrote. */
  owned: Set<string>;
  /** The owned files that were edited since, and that the change would replace or remove. */
  edited: string[];
  /** The paths that the change needs, but where there is something that skillc did not write. */
  obstacles: string[];
  /** The path to the agent folder, as stored in the record. */
  agent?: string;
}

/** Whether a file has its planned content, apart from what the record's digests leave out, such as line endings. */
function isAsPlanned(file: PlannedFile, folder: string, { digestOf }: Tree["record"]): boolean {
  const place = path.join(folder, file.path);
  const stats = digestOf && lstatOf(place);
  return !!stats && stats.isFile() && attempt(() => digestOf(onDisk(place))) === digestOf(file);
}

/** Like `isAsPlanned`, but the executable bit must be right too. */
export const isUpToDate = (file: PlannedFile, folder: string, record: Tree["record"]): boolean =>
  isAsPlanned(file, folder, record) && !hasWrongMode(file, folder);

const onDisk = (file: string) => ({ ...hashFile(file), read: () => fs.readFileSync(file) });

/** `known` has the stamps of files that need not be read again. */
export function surveyFolder({ files, record }: Tree, target: string, known = nextCache().outputs): Survey {
  const folder = realPath(path.resolve(target));
  const idle = { folder, record: record.path, steps: [], expected: new Map(), edited: [], obstacles: [] };
  const { digestOf } = record;
  const isNew = isEmpty(folder);
  const differing = new Set(isNew ? files : outdated(files, folder, known));
  const planned = new Map(files.map((file) => [file.path, file]));
  const isLeftOver = (name: string): boolean => !planned.has(name) && isMarked(folder, name);
  // A build's manifest is large, so it is not read unless there is something to do.
  if (!digestOf && differing.size + pendingRecords(folder).length === 0 && !record.marked.some(isLeftOver))
    return { ...idle, owned: new Set() };

  const records = recordsIn(folder, record);
  const owned = ownedFiles(folder, record, records);
  const removed = [...owned].filter((name) => !planned.has(name) && isSafePath(name));
  // On a disk that ignores case, removing Guide.md also removes guide.md, which must then be written again.
  const gone = new Set(removed.map(foldCase));
  // A generated file keeps the line endings that git gave it, so that a clone stays clean.
  const isCheckedOut = (file: PlannedFile): boolean =>
    !file.copyOf && owned.has(file.path) && isUpToDate(file, folder, record);
  const written = files.filter(
    (file) => (differing.has(file) && !isCheckedOut(file)) || (gone.size > 0 && gone.has(foldCase(file.path))),
  );
  // Until the record is replaced, the runtime's digest checks keep it from serving a mix of old and new files.
  const isRecord = (step: Step): number => Number(pathOf(step) === record.path);
  const steps = [...removed, ...written].sort((a, b) => isRecord(a) - isRecord(b));
  const names = digestOf ? steps.map(pathOf) : [];
  const states = names.map((name) => [name, stateOf(path.join(folder, name))] as const);

  const recorded = groupBy(digestOf ? records.flatMap((each) => each.files) : [], (file) => file.path);
  function isEdited(name: string): boolean {
    const [place, file] = [path.join(folder, name), planned.get(name)];
    const digests = new Set(recorded.get(name)?.map(({ digest }) => digest));
    const stats = lstatOf(place);
    if (!stats || stats.isDirectory() || digests.size === 0 || (file && isAsPlanned(file, folder, record)))
      return false;
    if (stats.isFile() && digests.has(attempt(() => digestOf?.(onDisk(place))))) return false;
    const sides = versionsOf(rawTextOf(place) ?? "").map((text) => ({
      text,
      isKnown: digests.has(digestOf?.(plannedContent(name, text))),
    }));
    return !(digests.size > 1 && isMergeOfKnown(sides, file ? Buffer.from(file.read()).toString() : ""));
  }
  return {
    ...idle,
    steps,
    // A folder in a file's place is checked as an obstacle, and may be emptied by the steps before.
    expected: new Map(states.filter(([, state]) => state !== "other")),
    owned,
    edited: names.filter(isEdited),
    obstacles: isNew ? [] : obstaclesIn(folder, written.map(pathOf), owned, removed),
    agent: records[0]?.agent,
  };
}

/** Notes the files that an earlier build wrote, and that have since been deleted. */
export function reportRestored({ folder, steps, owned }: Survey, report: Report): void {
  const isLost = (step: Step): boolean =>
    typeof step !== "string" && owned.has(step.path) && !lstatOf(path.join(folder, step.path));
  const lost = pendingRecords(folder).length > 0 ? [] : steps.filter(isLost).map(pathOf);
  if (lost.length > 0) report("restored-output", { file: folder }, lost);
}

/** Throws if the change would replace or remove something that a person wrote. */
export function guardSurvey({ folder, edited: [edited], obstacles: [obstacle] }: Survey): void {
  if (obstacle) throw inTheWay(path.join(folder, obstacle));
  const problem = "was edited after its export. Move or delete it.";
  if (edited) throw new UsageError("unsafe-output", `${path.join(folder, edited)} ${problem}`);
}

/** Makes a folder match a tree. */
export const writeTree = (tree: Tree, folder: string): Promise<void> =>
  untilWritten(() =>
    withWriter(folder, async ({ lock, commit }) => {
      await lock();
      const survey = surveyFolder(tree, folder);
      guardSurvey(survey);
      await commit([survey]);
    }),
  );
