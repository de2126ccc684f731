import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { checkManifest, MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import { attempt } from "../disk.js";
import { GENERATED_MARK, listedPaths, TOP_FILES } from "../generated.js";
import { isLitter } from "../litter.js";
import { UsageError } from "../model.js";

/** Inside the output while a build writes, and after one was killed. */
export const WORK_FOLDER = ".skillc-work";

/** Lists what a build is about to add or remove, so that the next can finish for it. */
export const journalOf = (out: string): string => path.join(out, WORK_FOLDER, "journal.json");

const readText = (file: string): string | undefined => attempt(() => fs.readFileSync(file, "utf8"));

/** What tools leave in any folder, and what keeps an empty one in git, counts for nothing. */
export const isTolerated = (file: string): boolean =>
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

export const foreignAtTop = (out: string): string[] =>
  fs.readdirSync(out).filter((name) => ![...TOP_FILES, "skills", "subagents"].includes(name) && !isTolerated(name));

/** Refuses a folder that has files and is not an output of skillc. */
export function guardForeign(out: string): void {
  const refuse = (problem: string): never => {
    throw new UsageError("unsafe-output", `${out} ${problem}. Choose an empty or new folder for the output.`);
  };
  if (!fs.existsSync(out)) return;
  if (!fs.statSync(out).isDirectory()) refuse("is not a folder");
  const work = fs.lstatSync(path.join(out, WORK_FOLDER), { throwIfNoEntry: false });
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
    .sync("**", options)
    .filter(({ dirent, path }) => !dirent.isDirectory() && !isTolerated(path))
    .map((entry) => entry.path)
    .sort();
}
