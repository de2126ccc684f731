import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf } from "../fs/disk.js";
import { attempt, UsageError } from "../fs/errors.js";
import { realPath } from "../fs/paths.js";

export interface Repository {
  /** The top of the working tree, as a real path. */
  top: string;
  /** Runs git on this repository. Returns its output, or `undefined` if it fails. */
  ask(...args: string[]): string | undefined;
  /** Like `ask`, but throws if git fails. With `scratch`, that folder is the working tree, with a new index. */
  run(args: string[], scratch?: string, input?: string): string;
}

/** Git sets these variables for a hook. They describe the hook's folder, and mislead git in any other folder. */
const LOCATION_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|IMPLICIT_WORK_TREE)$/;

export function environmentForGit(added: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !LOCATION_VARIABLES.test(name));
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", ...added };
}

function git(args: string[], cwd: string, location: NodeJS.ProcessEnv, input?: string) {
  const env = environmentForGit(location);
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const options = { cwd, env, input, encoding: "utf8", maxBuffer: 2 ** 29 } as const;
  const { error, status, stdout, stderr } = spawnSync("git", args, options);
  if (error) throw new UsageError("git-failed", `Cannot run git: ${error.message}`, error);
  return { output: status === 0 ? stdout.replace(/\n$/, "") : undefined, problem: `git failed: ${stderr.trim()}` };
}

export function repositoryAt(top: string, gitDir: string): Repository {
  // Where there is no working tree, as for a submodule that was removed, git can still read commits.
  const [cwd, location] = [fs.existsSync(top) ? top : gitDir, { GIT_DIR: gitDir, GIT_WORK_TREE: "." }];
  return {
    top,
    ask: (...args) => git(args, cwd, location).output,
    run(args, scratch, input) {
      const index = scratch && { GIT_INDEX_FILE: path.join(scratch, ".git/index") };
      const { output, problem } = git(args, scratch ?? cwd, { ...location, ...index }, input);
      if (output === undefined) throw new UsageError("git-failed", problem);
      return output;
    },
  };
}

/** Opens the repository that contains a folder. */
export function openRepository(folder: string): Repository {
  const args = ["rev-parse", "--show-toplevel", "--absolute-git-dir"];
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  let found = git(args, folder, {});
  // A repository that is kept apart from its files can be found only through the environment.
  if (!found.output && GIT_DIR) found = git(args, process.cwd(), { GIT_DIR, GIT_WORK_TREE });
  const [top, gitDir] = found.output?.split("\n") ?? [];
  if (!top || !gitDir) throw new UsageError("git-failed", found.problem);
  return repositoryAt(realPath(top), gitDir);
}

export function commitOf(repository: Repository, ref: string): string | undefined {
  const commit = repository.ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`);
  return commit && /^[0-9a-f]+$/.test(commit) ? commit : undefined;
}

/** The path of something in the git directory, which linked worktrees may share. */
export const gitPath = (repository: Repository, name: string): string =>
  path.resolve(repository.top, repository.run(["rev-parse", "--git-path", name]));

/** Splits the output of a command that was given -z. */
export const fieldsOf = (output = ""): string[] => output.split("\0").filter(Boolean);

/** Lists the files that git ignores, as absolute paths. An ignored folder is listed without its contents. */
export const ignoredIn = ({ top, ask }: Repository): string[] =>
  fieldsOf(ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")).map((name) =>
    path.resolve(top, name),
  );

/** Lists the files that the repository at `top` tracks, as absolute paths in NFC. Without git, there are none. */
export const trackedIn = (top: string): Set<string> =>
  new Set(
    fieldsOf(attempt(() => git(["ls-files", "-z"], top, {}).output)).map((name) => path.join(top, name).normalize()),
  );

/** Whether git ignores a file in the repository that contains `folder`. False if there is no repository, or no git. */
export const isIgnored = (file: string, folder: string): boolean =>
  attempt(() => openRepository(folder).ask("check-ignore", "--", realPath(file))) !== undefined;

/**
 * Returns the ignore rule for each of `names` that git ignores and does not track. The names are relative to `top`, a
 * folder in a repository, and need not exist. The result is empty if git is not installed.
 */
export function ignoreRulesFor(names: string[], top: string): Map<string, string> {
  function check(asked: string[], ...flags: string[]): Map<string, string> {
    const input = asked.map((name) => `./${name}\0`).join("");
    const args = ["check-ignore", "--verbose", "-z", "--stdin", ...flags];
    const output = attempt(() => git(args, top, {}, input).output) ?? "";
    const rules = [...output.matchAll(/([^\0]*)\0(\d+)\0([^\0]*)\0\.\/([^\0]*)\0/g)].filter(
      (rule) => rule[3]?.[0] !== "!",
    );
    return new Map(rules.map(([, file, line, pattern, name = ""]) => [name, `"${pattern}" in ${file}:${line}`]));
  }
  // Git searches its whole index for each path, so first narrow the list down without the index.
  const matched = check(names, "--no-index");
  return matched.size === 0 || matched.size === new Set(names).size ? matched : check([...matched.keys()]);
}

/** Lists the files that differ between a commit and the working tree, relative to the repository root. */
export const changedSince = ({ ask }: Repository, commit: string): string[] => [
  ...fieldsOf(ask("diff", "--name-only", "--no-renames", "-z", commit, "--")),
  ...fieldsOf(ask("ls-files", "-z", "--others", "--exclude-standard")),
];

/** Returns those of `names` whose attributes make git, or GitHub, show something else than their text in a diff. */
export function hiddenInDiffs({ run }: Repository, names: string[]): Set<string> {
  const input = names.map((name) => `${name}\0`).join("");
  const answers = run(["check-attr", "-z", "--stdin", "diff", "linguist-generated"], undefined, input);
  const rows = [...answers.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g)];
  const hides = (attribute = "", value = ""): boolean =>
    attribute === "diff" ? value === "unset" : /^(set|true)$/.test(value);
  return new Set(rows.flatMap(([, name = "", attribute, value]) => (hides(attribute, value) ? name : [])));
}

/** Returns the merge base of a commit and HEAD, or `undefined` if a shallow clone may lack the real one. */
export function mergeBaseOf(repository: Repository, commit: string): string | undefined {
  const base = repository.ask("merge-base", commit, "HEAD");
  if (!base || base === commit || base === commitOf(repository, "HEAD")) return base;
  const shallowCommits = new Set(attempt(() => fs.readFileSync(gitPath(repository, "shallow"), "utf8").split("\n")));
  const since =
    shallowCommits.size > 0 ? repository.run(["rev-list", commit, "HEAD", `^${base}`, "--"]).split("\n") : [];
  return since.some((each) => shallowCommits.has(each)) ? undefined : base;
}

/** Returns the time of a commit in milliseconds. It may be early, but is never late. */
export function commitTime(repository: Repository, commit: string): number {
  const recorded = 1000 * Number(repository.run(["log", "-1", "--no-show-signature", "--format=%ct", commit, "--"]));
  // Git records whole seconds. If the commit was made here, the mtime of its object file has the fraction.
  const written = lstatOf(gitPath(repository, `objects/${commit.slice(0, 2)}/${commit.slice(2)}`))?.mtimeMs ?? 0;
  // Git reads the clock before it writes that file, so the two can fall in different seconds.
  return written > recorded && written < recorded + 5000 ? written : recorded;
}
