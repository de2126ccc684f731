import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { checkManifest, DYNAMIC_FILE, MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import type { Report } from "../diagnostics/codes.js";
import { attempt, lookAt } from "../util/disk.js";
import { GENERATED_MARK, listedPaths, TOP_FILES } from "../model/output-files.js";
import { isLitter } from "../util/junk.js";
import { type Plan, UsageError } from "../model/skill.js";

/** Inside the output while a build writes, and after one was killed. */
export const WORK_FOLDER = ".skillc-work";

/** Lists what a build is about to add or remove, so that the next can finish for it. */
export const journalOf = (out: string): string => path.join(out, WORK_FOLDER, "journal.json");

const readText = (file: string): string | undefined => attempt(() => fs.readFileSync(file, "utf8"));

/** What tools leave in any folder, and what keeps an empty one in git, counts for nothing. */
const isTolerated = (file: string): boolean =>
  file === ".gitignore" || file.split("/").some((name) => name === WORK_FOLDER || isLitter(name));

export const manifestIn = (out: string): Manifest | undefined =>
  attempt(() => checkManifest(readText(path.join(out, MANIFEST_FILE))));

/** The files that the output's manifest says were written, or `undefined` when it cannot say. */
export function manifestPaths(out: string): string[] | undefined {
  const manifest = manifestIn(out);
  return manifest && listedPaths(manifest);
}

export const journalPaths = (out: string): string[] =>
  attempt(() => (JSON.parse(readText(journalOf(out)) ?? "[]") as unknown[]).map(String)) ?? [];

export const isEmpty = (out: string): boolean =>
  (attempt(() => fs.readdirSync(out)) ?? []).every((name) => name === WORK_FOLDER);

/** Refuses a folder that has files and is not an output of skillc. */
export function guardForeign(out: string): void {
  const refuse = (problem: string): never => {
    throw new UsageError("unsafe-output", `${out} ${problem}. Choose an empty or new folder for the output.`);
  };
  if (!fs.existsSync(out)) return;
  if (!fs.statSync(out).isDirectory()) refuse("is not a folder");
  const work = lookAt(path.join(out, WORK_FOLDER));
  if (work && !work.isDirectory()) refuse(`has a ${WORK_FOLDER} that is not a folder`);
  const other = fs.readdirSync(out).find((name) => !isTolerated(name));
  if (other === undefined || work || readText(path.join(out, ".gitattributes"))?.includes(GENERATED_MARK)) return;
  if (!manifestPaths(out)) refuse(`holds files that skillc did not write, such as ${other}`);
}

/** Every file and link below a folder, sorted. Links are not followed. */
export async function filesBelow(folder: string): Promise<string[]> {
  const { default: glob } = await import("fast-glob");
  const options = { cwd: folder, dot: true, onlyFiles: false, followSymbolicLinks: false, objectMode: true } as const;
  return glob
    .sync("**", { ...options, ignore: [`${WORK_FOLDER}/**`], suppressErrors: true })
    .filter(({ dirent, path }) => !dirent.isDirectory() && !isTolerated(path))
    .map((entry) => entry.path)
    .sort();
}

/** Reports what lies in the output that no build is known to have written. */
export async function reportForeign({ files }: Plan, out: string, report: Report): Promise<void> {
  if (isEmpty(out)) return;
  let foreign = fs
    .readdirSync(out)
    .filter((name) => ![...TOP_FILES, "skills", "subagents"].includes(name) && !isTolerated(name));
  // Without a manifest, nothing says which of the deeper files are ours. Parsing one is skipped where its size fits.
  const size = attempt(() => fs.statSync(path.join(out, MANIFEST_FILE)).size);
  if (size !== files.at(-1)?.size && !manifestIn(out)) {
    const known = new Set([...files.map((file) => file.path), ...journalPaths(out), DYNAMIC_FILE]);
    foreign = (await filesBelow(out)).filter((file) => !known.has(file));
  }
  for (const file of foreign) report("foreign-file", { file: path.join(out, file) });
}
