import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { messageOf } from "../../runtime/errors.js";
import { DYNAMIC_FILE, MANIFEST_FILE } from "../../runtime/manifest.js";
import type { Table } from "../cache.js";
import type { Report } from "../diagnostics/codes.js";
import { attempt } from "../disk.js";
import { type Plan, type PlannedFile, UsageError } from "../model.js";
import { guardTargets, moveInto, removeFiles } from "./commit.js";
import { differenceOf, rememberWritten } from "./compare.js";
import { lock } from "./lock.js";
import { filesBelow, foreignAtTop, journalOf, journalPaths, manifestPaths, WORK_FOLDER } from "./ownership.js";
import { stage } from "./stage.js";

export interface Written {
  written: string[];
  removed: string[];
}

/** Files for one folder. The last is its index, which is put in place last; `listed` reads the index that is there. */
export interface Tree {
  files: readonly PlannedFile[];
  listed(out: string): string[] | undefined;
}

async function update({ files, listed }: Tree, out: string, scratch: string, known: Table<string>): Promise<Written> {
  const isNew = fs.readdirSync(out).length === 1;
  const index = (files.at(-1) as PlannedFile).path;
  const changed = isNew ? files : files.filter((file) => differenceOf(file, out, known));
  const written = changed.map((file) => file.path);
  const earlier = written.includes(index) ? (listed(out) ?? []) : [];
  const planned = new Set(files.map((file) => file.path));
  const stale = new Set([...earlier, ...journalPaths(out)].filter((file) => !planned.has(file)));
  if (!planned.has(DYNAMIC_FILE) && fs.existsSync(path.join(out, DYNAMIC_FILE))) stale.add(DYNAMIC_FILE);
  if (!isNew) guardTargets(out, written, stale);

  // Whatever can run out of room comes first, and touches nothing that is being served.
  const staged = path.join(scratch, "files");
  fs.mkdirSync(staged);
  await stage(changed, staged);
  const journal = path.join(scratch, "journal.json");
  fs.writeFileSync(journal, JSON.stringify([...new Set([...journalPaths(out), ...stale, ...written])]));
  fs.renameSync(journal, journalOf(out));

  // From here to the manifest's rename, digests keep the runtime from serving a mixture.
  removeFiles(out, [...stale]);
  moveInto(staged, out, index);
  fs.unlinkSync(journalOf(out));
  rememberWritten(changed, out, known);
  return { written, removed: [...stale] };
}

/** Reports what lies in the output that no build is known to have written. */
export async function reportForeign(plan: Plan, out: string, report: Report): Promise<void> {
  if (!fs.existsSync(out)) return;
  let foreign = foreignAtTop(out);
  const { size } = plan.files.at(-1) ?? {};
  const isManifestSound = attempt(() => fs.statSync(path.join(out, MANIFEST_FILE)).size) === size || manifestPaths(out);
  if (!isManifestSound) {
    const known = new Set([...plan.files.map((file) => file.path), ...journalPaths(out), DYNAMIC_FILE]);
    foreign = (await filesBelow(out)).filter((file) => !known.has(file));
  }
  for (const file of foreign) report("foreign-file", { file: path.join(out, file) });
}

/** Brings the output to the tree, touching only the files that differ. */
export async function writeOutput(tree: Tree, target: string, known: Table<string>): Promise<Written> {
  let release = (): void => {};
  const onExit = (): void => release();
  process.on("exit", onExit);
  try {
    const created = fs.mkdirSync(target, { recursive: true });
    const out = fs.realpathSync.native(target);
    const held = await lock(path.join(out, WORK_FOLDER));
    release = () => {
      held.release();
      // Succeeds only if this build made the folder and then failed.
      if (created) attempt(() => fs.rmdirSync(out));
    };
    return await update(tree, out, held.scratch, known);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError("write-failed", `Cannot write ${target}: ${messageOf(error)}`, error);
  } finally {
    release();
    process.off("exit", onExit);
  }
}
