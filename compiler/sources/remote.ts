/** Talks to a remote through the user's own git, with their credentials and settings. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { choices } from "../../runtime/nearest.js";
import { namesIn, realDisk } from "../util/disk.js";
import { environmentForGit, repositoryAt } from "../util/git.js";
import { isCommitId, withoutCredentials } from "../util/git-url.js";
import { formatBytes, LIMITS } from "../util/limits.js";

export interface Remote {
  url: string;
  /** What a relative URL counts from. */
  cwd: string;
  onProgress(text: string): void;
}

/** A source cannot be had. */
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
const SILENCE_MS = 60_000;

const sizeOfPacks = (gitDir: string): number => {
  const folder = path.join(gitDir, "objects", "pack");
  return namesIn(folder).reduce((sum, name) => sum + (realDisk.stat(path.join(folder, name))?.size ?? 0), 0);
};

/** Gives git's output, or throws. It is stopped if it downloads too much into `gitDir`, or falls silent. */
function talk({ url, cwd, onProgress }: Remote, args: string[], gitDir?: string): Promise<string> {
  const mayPrompt = [0, 2].every(process.getBuiltinModule("node:tty").isatty);
  const env = environmentForGit({
    GIT_ALLOW_PROTOCOL: "https:http:ssh:git+ssh:file",
    // Its messages are read below.
    LC_ALL: "C",
    ...(gitDir && { GIT_DIR: gitDir }),
    ...(!mayPrompt && { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", SSH_ASKPASS_REQUIRE: "never" }),
  });
  // In a session of its own, ssh has no terminal to wait at.
  const detached = !mayPrompt && process.platform !== "win32";
  const child = process
    .getBuiltinModule("node:child_process")
    .spawn("git", [...SETTINGS.flatMap((each) => ["-c", each]), ...args], {
      cwd,
      env,
      detached,
      stdio: ["ignore", "pipe", "pipe"],
    });
  const kill = (): unknown =>
    child.pid && child.exitCode === null && process.kill(detached ? -child.pid : child.pid, "SIGKILL");
  process.on("exit", kill);

  let timer: NodeJS.Timeout;
  return new Promise<string>((resolve, reject) => {
    let [output, said, size, lastHeard] = ["", "", 0, Date.now()];
    const stop = (error: SourceError): void => {
      reject(error);
      kill();
    };
    const unreachable = (why: string): SourceError =>
      new SourceError(
        `Cannot fetch ${url}: ${why}`,
        "Check the URL, the network and your git credentials, as `git ls-remote` would.",
      );
    timer = setInterval(() => {
      const now = gitDir ? sizeOfPacks(gitDir) : 0;
      if (now !== size) [size, lastHeard] = [now, Date.now()];
      if (size > LIMITS.sourceBytes) stop(tooLarge(formatBytes(LIMITS.sourceBytes)));
      else if (!mayPrompt && Date.now() - lastHeard > SILENCE_MS) stop(unreachable("it was silent for a minute."));
    }, 100);
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > LIMITS.listingBytes) stop(unreachable("it lists too many refs."));
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      [said, lastHeard] = [(said + text).slice(-4000), Date.now()];
      const step = text.match(/(Counting|Compressing|Receiving|Resolving) \w+: +\d+%/g)?.at(-1);
      if (step) onProgress(step);
    });
    child.on("error", (error) => reject(new SourceError(`Cannot run git: ${error.message}.`, "Install git.")));
    child.on("close", (code) => {
      const causes = said.match(/^(fatal|error|ssh|.*denied).*/gim) ?? [said.trim()];
      if (code === 0) resolve(output);
      else reject(unreachable(causes.slice(0, 2).join(" ").replaceAll("fatal: ", "")));
    });
  }).finally(() => {
    clearInterval(timer);
    process.off("exit", kill);
  });
}

/** The commit that a branch, a tag or HEAD is at. */
export async function resolveRef(remote: Remote, ref: string): Promise<string> {
  if (isCommitId(ref)) return ref;
  const list = async (...args: string[]): Promise<Map<string, string>> => {
    const rows = (await talk(remote, ["ls-remote", ...args])).matchAll(/^([0-9a-f]+)\t(.+)$/gm);
    return new Map([...rows].map(([, id = "", name = ""]) => [name, id]));
  };
  // In git's own order. `^{}` is the commit behind an annotated tag.
  const names = [ref, `refs/tags/${ref}`, `refs/heads/${ref}`].flatMap((name) => [`${name}^{}`, name]);
  const listed = await list("--end-of-options", remote.url, ...names);
  const commit = names.map((name) => listed.get(name)).find((id) => id && isCommitId(id));
  if (commit) return commit;
  const all = await list("--heads", "--tags", "--refs", "--end-of-options", remote.url);
  const others = [...all.keys()].map((name) => name.replace(/^refs\/\w+\//, ""));
  throw new SourceError(
    `${remote.url} has no ${ref === "HEAD" ? "default branch" : `ref "${ref}"`}. ${choices(ref, others)}`,
    "Give a branch, a tag or a commit's full id as its `ref`.",
  );
}

/** How servers refuse a commit that is asked for by its id, or without its history. */
const REFUSED = /not our ref|unadvertised object|shallow|remote ref|Cannot obtain needed object/i;

/** Downloads a commit into a new bare repository at `gitDir`. Gives false if the remote does not have it. */
export async function fetchCommit(remote: Remote, commit: string, ref: string, gitDir: string): Promise<boolean> {
  fs.mkdirSync(gitDir);
  const format = `--object-format=${commit.length === 64 ? "sha256" : "sha1"}`;
  await talk(remote, ["init", "--quiet", "--bare", "--template=", format], gitDir);
  const fetch = (options: string[], wanted: string[]): Promise<string> =>
    talk(
      remote,
      [
        "fetch",
        "--progress",
        "--no-tags",
        "--no-recurse-submodules",
        ...options,
        "--end-of-options",
        remote.url,
        ...wanted,
      ],
      gitDir,
    );
  await fetch(["--depth=1"], [commit]).catch((error: Error) => {
    if (!REFUSED.test(error.message.replace(withoutCredentials(remote.url), ""))) throw error;
    const roots = ["refs/heads/", "refs/tags/", ...(/^refs\/(?!heads\/|tags\/)/.test(ref) ? [ref] : [])];
    return fetch(
      [],
      roots.map((root) => `+${root}*:${root}*`),
    );
  });
  return repositoryAt(gitDir, gitDir).ask("cat-file", "-t", commit) === "commit";
}
