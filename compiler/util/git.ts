import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { attempt, isInside, realPath } from "./disk.js";
import { UsageError } from "../model/skill.js";

export interface Revision {
  /** The top of the working tree. */
  top: string;
  /** Paths start at `top`. */
  has(file: string): boolean;
  /** Writes a folder of the revision ("" for all of it) into an empty one. */
  extract(folder: string, into: string): void;
}

/** Reads a commit without touching the working tree or its index. */
export function openRevision(ref: string, cwd: string): Revision {
  const git = (args: string[], where = cwd, env = {}): { isOk: boolean; text: string } => {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    const run = spawnSync("git", args, { cwd: where, env: { ...process.env, ...env }, encoding: "utf8" });
    if (run.error) throw new UsageError("git-failed", `Cannot run git: ${run.error.message}`, run.error);
    return { isOk: run.status === 0, text: (run.status === 0 ? run.stdout : run.stderr).replace(/\n$/, "") };
  };
  const must = (problem: string | undefined, ...call: Parameters<typeof git>): string => {
    const { isOk, text } = git(...call);
    if (!isOk) throw new UsageError("git-failed", problem ?? `git failed: ${text}`);
    return text;
  };
  const top = realPath(must(undefined, ["rev-parse", "--show-toplevel"]));
  const unknown = `"${ref}" is not a commit in this repository. In CI, fetch it first (fetch-depth: 0).`;
  const commit = must(unknown, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
  if (!/^[0-9a-f]+$/.test(commit)) throw new UsageError("git-failed", unknown);
  return {
    top,
    has: (file) => git(["cat-file", "-e", `${commit}:${file}`], top).isOk,
    extract(folder, into) {
      fs.mkdirSync(into);
      const env = {
        GIT_INDEX_FILE: `${into}.index`,
        GIT_DIR: must(undefined, ["rev-parse", "--absolute-git-dir"]),
        GIT_WORK_TREE: into,
      };
      must(undefined, ["-c", "core.sparseCheckout=false", "read-tree", `${commit}:${folder}`], into, env);
      must(undefined, ["checkout-index", "--all"], into, env);
    },
  };
}

/**
 * Lends a copy of the repository the packages that are installed for a folder in it. Workspace packages lead into the
 * copy, so that they too are as they were.
 */
export function lendPackages(top: string, copy: string, folder: string): void {
  const mirror = (from: string, to: string): void => {
    for (const name of attempt(() => fs.readdirSync(from)) ?? []) {
      if (name.startsWith("@")) {
        mirror(path.join(from, name), path.join(to, name));
        continue;
      }
      const real = realPath(path.join(from, name));
      const isWorkspace = isInside(real, top) && !path.relative(top, real).split(path.sep).includes("node_modules");
      fs.mkdirSync(to, { recursive: true });
      attempt(() =>
        fs.symlinkSync(isWorkspace ? path.join(copy, path.relative(top, real)) : real, path.join(to, name), "junction"),
      );
    }
  };
  for (let each = folder; isInside(each, top); each = path.dirname(each)) {
    mirror(path.join(each, "node_modules"), path.join(copy, path.relative(top, each), "node_modules"));
    if (each === top) break;
  }
}
