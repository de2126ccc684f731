/** Talks to a remote through the user's own git, with their credentials and settings. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { choices } from "../../../runtime/nearest.js";
import { namesIn, realDisk, withScratch } from "../../base/fs/disk.js";
import { environmentForGit, fieldsOf, repositoryAt } from "../../base/git/git.js";
import { isCommitId, isLocalPath, withoutCredentials } from "../../base/git/git-url.js";
import { formatBytes, LIMITS } from "../../base/text/limits.js";

export interface Remote {
  url: string;
  /** The project folder. Git's settings for that folder apply. */
  cwd: string;
  onProgress(text: string): void;
}

/** Thrown when a source cannot be fetched or unpacked. */
export class SourceError extends Error {
  readonly remedy: string;

  constructor(problem: string, remedy: string) {
    super(withoutCredentials(problem));
    this.remedy = remedy;
  }
}

export const tooLarge = (limit: string): SourceError =>
  new SourceError(
    `Its commit is over the limit of ${limit}.`,
    "Keep a checkout of it, or of the part that you need, and make that a `path` source.",
  );

const SETTINGS = ["core.hooksPath=/dev/null", "fetch.unpackLimit=1", "gc.auto=0", "maintenance.auto=false"];
const STALL_TIMEOUT_MS = 60_000;

const sizeOfPacks = (gitDir: string): number => {
  const folder = path.join(gitDir, "objects", "pack");
  return namesIn(folder).reduce((sum, name) => sum + (realDisk.stat(path.join(folder, name))?.size ?? 0), 0);
};

/** The settings that say how to reach a remote. */
const TRANSPORT = String.raw`^(core\.(sshcommand|askpass|gitproxy)$|(ssh|url|http|credential)\.)`;

/**
 * A download runs in a repository of its own, where the project's config and `includeIf` do not apply. This returns
 * variables that pass those settings on. As arguments, other users of the machine could read them.
 */
async function projectSettings(remote: Remote, gitDir: string): Promise<NodeJS.ProcessEnv> {
  const list = (dir?: string): Promise<string[]> =>
    runGit(remote, ["config", "-z", "--get-regexp", TRANSPORT], dir).then(fieldsOf, () => []);
  const [wanted, applied] = await Promise.all([list(), list(gitDir)]);
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const missing = wanted.filter((entry) => !applied.includes(entry));
  const pairs = missing.flatMap((entry, index) => {
    const [, key, value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(entry) ?? [];
    return [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ];
  });
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(first + missing.length) };
}

/** Runs git and returns its output, or throws. Git is killed if it downloads too much into `gitDir`, or stalls. */
function runGit(
  { url, cwd, onProgress }: Remote,
  args: string[],
  gitDir?: string,
  more?: NodeJS.ProcessEnv,
): Promise<string> {
  const mayPrompt = [0, 2].every(process.getBuiltinModule("node:tty").isatty);
  const env = environmentForGit({
    GIT_ALLOW_PROTOCOL: "https:http:ssh:git+ssh:file",
    // Keep git's messages in English, because they are parsed below.
    LC_ALL: "C",
    ...more,
    ...(gitDir && { GIT_DIR: gitDir }),
    ...(!mayPrompt && { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", SSH_ASKPASS_REQUIRE: "never" }),
  });
  // A detached process has no terminal, so ssh cannot hang on a password prompt.
  const detached = !mayPrompt && process.platform !== "win32";
  const { spawn } = process.getBuiltinModule("node:child_process");
  const settings = SETTINGS.flatMap((each) => ["-c", each]);
  const child = spawn("git", [...settings, ...args], { cwd, env, detached, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): unknown =>
    child.pid && child.exitCode === null && process.kill(detached ? -child.pid : child.pid, "SIGKILL");
  process.on("exit", kill);

  let timer: NodeJS.Timeout;
  return new Promise<string>((resolve, reject) => {
    let [output, errorOutput, size, lastActivity] = ["", "", 0, Date.now()];
    const stop = (error: SourceError): void => {
      reject(error);
      kill();
    };
    const unreachable = (why: string): SourceError =>
      new SourceError(
        `Cannot fetch ${url}: ${why}`,
        isLocalPath(url)
          ? "This source is a path, so it must exist on every machine that builds. For CI, use the repository's URL."
          : "Check the URL, the network and your git credentials. `git ls-remote URL` tests all three.",
      );
    timer = setInterval(() => {
      const now = gitDir ? sizeOfPacks(gitDir) : 0;
      if (now !== size) [size, lastActivity] = [now, Date.now()];
      if (size > LIMITS.sourceBytes) stop(tooLarge(formatBytes(LIMITS.sourceBytes)));
      else if (!mayPrompt && Date.now() - lastActivity > STALL_TIMEOUT_MS)
        stop(unreachable("it was silent for a minute."));
    }, 100);
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > LIMITS.listingBytes) stop(unreachable("it lists too many refs."));
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      [errorOutput, lastActivity] = [(errorOutput + text).slice(-4000), Date.now()];
      const step = text.match(/(Counting|Compressing|Receiving|Resolving) \w+: +\d+%/g)?.at(-1);
      if (step) onProgress(step);
    });
    child.on("error", (error) => reject(new SourceError(`Cannot run git: ${error.message}.`, "Install git.")));
    child.on("close", (code) => {
      const causes = errorOutput.match(/^(fatal|error|ssh|.*denied).*/gim) ?? [errorOutput.trim()];
      if (code === 0) resolve(output);
      else reject(unreachable(causes.slice(0, 2).join("; ").replaceAll("fatal: ", "")));
    });
  }).finally(() => {
    clearInterval(timer);
    process.off("exit", kill);
  });
}

async function listRefs(remote: Remote, ...args: string[]): Promise<Map<string, string>> {
  const rows = (await runGit(remote, ["ls-remote", ...args])).matchAll(/^([0-9a-f]+)\t(.+)$/gm);
  return new Map([...rows].map(([, id = "", name = ""]) => [name, id]));
}

export async function branchesAndTags(remote: Remote): Promise<string[]> {
  const all = await listRefs(remote, "--heads", "--tags", "--refs", "--end-of-options", remote.url);
  return [...all.keys()].map((name) => name.replace(/^refs\/\w+\//, ""));
}

/** Asks the remote which commit a branch, a tag or HEAD points to. */
export async function resolveRef(remote: Remote, ref: string): Promise<string> {
  if (isCommitId(ref)) return ref;
  // Try the names in git's own order. `^{}` is the commit behind an annotated tag.
  const names = [ref, `refs/tags/${ref}`, `refs/heads/${ref}`].flatMap((name) => [`${name}^{}`, name]);
  const listed = await listRefs(remote, "--end-of-options", remote.url, ...names);
  const commit = names.map((name) => listed.get(name)).find((id) => id && isCommitId(id));
  if (commit) return commit;
  const others = await branchesAndTags(remote);
  throw new SourceError(
    `${remote.url} has no ${ref === "HEAD" ? "default branch" : `ref "${ref}"`}. ${choices(ref, others)}`,
    "Give a branch, a tag or a commit's full id as its `ref`.",
  );
}

/** Matches the errors of servers that refuse a fetch by commit id, or a shallow fetch. */
const REFUSED = /not our ref|unadvertised object|shallow|remote ref|Cannot obtain needed object/i;

/** Downloads commits into a new bare repository at `gitDir`, and returns those that the remote has. */
export async function fetchCommits(remote: Remote, commits: string[], ref: string, gitDir: string): Promise<string[]> {
  const format = `--object-format=${commits[0]?.length === 64 ? "sha256" : "sha1"}`;
  await runGit(remote, ["init", "--quiet", "--bare", "--template=", format], gitDir);
  const settings = await projectSettings(remote, gitDir);
  const command = ["fetch", "--progress", "--no-tags", "--no-recurse-submodules"];
  const fetch = (options: string[], wanted: string[]): Promise<string> =>
    runGit(remote, [...command, ...options, "--end-of-options", remote.url, ...wanted], gitDir, settings);
  // One commit is wanted for its files, and several for the history between them.
  await fetch([commits.length === 1 ? "--depth=1" : "--filter=tree:0"], commits).catch((error: Error) => {
    if (!REFUSED.test(error.message.replace(withoutCredentials(remote.url), ""))) throw error;
    const roots = ["refs/heads/", "refs/tags/", ...(/^refs\/(?!heads\/|tags\/)/.test(ref) ? [ref] : [])];
    const refspecs = roots.map((root) => `+${root}*:${root}*`);
    return fetch([], refspecs);
  });
  const found = commits.filter((commit) => repositoryAt(gitDir, gitDir).ask("cat-file", "-t", commit) === "commit");
  if (found.length > 0) return found;
  const remedy = "If its history was rewritten, run `skillc update` to review and pin what it has now.";
  throw new SourceError(`${remote.url} has no commit ${commits.join(" or ")}.`, remedy);
}

/** Returns the commit that descends from the others, or else the newest of them. */
export const latestOf = (remote: Remote, commits: string[], ref: string): Promise<string> =>
  withScratch(async (gitDir) => {
    const found = await fetchCommits(remote, commits, ref, gitDir);
    return repositoryAt(gitDir, gitDir).run(["rev-list", "-1", "--date-order", ...found]);
  });
