import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { lstatOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { rename } from "../../base/fs/replace-file.js";
import { firstGapIn } from "./apply.js";
import { type Change, pathOf, type State, stateOf } from "./change.js";

type Entry = [name: string, before: State, isRemoval: boolean];

/** Lets the next command finish files that belong together, if this one is killed. `staged` has the new ones. */
export function writeJournal({ steps, expected }: Change, staged: string): void {
  const entries = steps.map(
    (step): Entry => [pathOf(step), expected.get(pathOf(step)) ?? null, typeof step === "string"],
  );
  fs.writeFileSync(`${staged}.json`, JSON.stringify(entries));
}

/** A journal could also have come with a clone. Only a fork has dot files, and nothing may reach outside or into .git. */
const mayWrite = (name: unknown): name is string =>
  typeof name === "string" &&
  isSafePath(name) &&
  !/(^|[/\\])(\.git[. ]*|git~\d)([/\\:]|$)/i.test(name) &&
  (!/(^|[/\\])\./.test(name) || /(^|\/)skills\//.test(name));

/** Removes a file, and the folders that this leaves empty. */
function removeFile(folder: string, name: string): void {
  fs.rmSync(path.join(folder, name), { force: true });
  for (let parent = path.posix.dirname(name); parent !== "."; parent = path.posix.dirname(parent))
    attempt(() => fs.rmdirSync(path.join(folder, parent)));
}

/**
 * Takes the remaining steps, if the first was taken. It stops at a file that it may not write or that has been edited
 * since, because the later steps rest on it: a lock must not say that a fork has a merge which it lacks.
 */
export function finishJournal(folder: string, staged: string): void {
  const [[first, was] = ["", null, false], ...others]: Entry[] =
    attempt(() => [...JSON.parse(fs.readFileSync(`${staged}.json`, "utf8"))].filter(Array.isArray) as Entry[]) ?? [];
  const [now, waiting] = [folder, staged].map((top) => stateOf(path.join(top, String(first))));
  if (now === was || (waiting !== null && waiting !== now)) return;
  for (const [name, before, isRemoval] of others) {
    if (!mayWrite(name)) return;
    const [from, to, gap] = [path.join(staged, name), path.join(folder, name), firstGapIn(folder, name)];
    if (gap && lstatOf(path.join(folder, gap))) continue;
    const [state, wanted] = [stateOf(to), isRemoval ? null : stateOf(from)];
    const isTaken = isRemoval ? state === null : wanted === null || (state === wanted && state !== before);
    if (isTaken) continue;
    if (state !== before) return;
    if (isRemoval) removeFile(folder, name);
    else rename(path.join(staged, gap ?? name), path.join(folder, gap ?? name));
  }
}
