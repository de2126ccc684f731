/** Has git merge and compare sets of files, in a repository of their own on which no setting of the user's acts. */

import { withScratch } from "../fs/disk.js";
import { UsageError } from "../fs/errors.js";
import { environmentForGit, fieldsOf } from "./git.js";
import { blobId, entriesIn } from "./git-tree.js";

export interface Content {
  bytes: Buffer;
  executable: boolean;
}

/** Files by their paths. */
export type FileSet = Map<string, Content>;

type Git = (args: string[], input?: Buffer) => { output: Buffer; status: number | null };

const quoted = (name: string): string =>
  `"${name.replace(/["\\]|[^ -~\x80-\u{10ffff}]/gu, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;

/** Commits each set to a branch of its name. The first is the parent of the others. */
function importStream(sets: [branch: string, files: FileSet][]): Buffer {
  const parts = sets.flatMap(([branch, files], index) => [
    `commit refs/heads/${branch}\nmark :${index + 1}\ncommitter skillc <> 0 +0000\ndata 0\n`,
    index > 0 ? "from :1\ndeleteall\n" : "",
    ...[...files].flatMap(([name, { bytes, executable }]) => [
      `M ${executable ? 100755 : 100644} inline ${quoted(name)}\ndata ${bytes.length}\n`,
      bytes,
      "\n",
    ]),
  ]);
  return Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part) : part)));
}

const withBranches = <Result>(sets: [string, FileSet][], work: (git: Git) => Result): Promise<Result> =>
  withScratch(async (gitDir) => {
    const nowhere = `${gitDir}/none`;
    const env = environmentForGit({
      GIT_DIR: gitDir,
      GIT_CONFIG_GLOBAL: nowhere,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      XDG_CONFIG_HOME: nowhere,
      LC_ALL: "C",
    });
    const git: Git = (args, input) => {
      const { spawnSync } = process.getBuiltinModule("node:child_process");
      const { error, status, stdout, stderr } = spawnSync("git", args, { cwd: gitDir, env, input, maxBuffer: 2 ** 30 });
      if (status === 0 || (status === 1 && args[0] === "merge-tree")) return { output: stdout, status };
      const problem = status === 129 ? "Merging a fork needs git 2.38 or later." : `git failed: ${error ?? stderr}`;
      throw new UsageError("git-failed", problem.trim());
    };
    git(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
    git(["-c", "core.ignorecase=false", "fast-import", "--quiet"], importStream(sets));
    return work(git);
  });

/** Returns a patch from one set of files to another. */
export const diffFiles = (before: FileSet, after: FileSet): Promise<string> =>
  withBranches(Object.entries({ before, after }), (git) =>
    git(["-c", "core.quotePath=false", "diff", "--find-renames", "before", "after", "--"]).output.toString(),
  );

export interface Conflict {
  /** Git's own words for it. */
  message: string;
  /** Upstream's version of the file, if both sides have changed it. */
  theirs?: Content;
}

export interface Merged {
  /** What `git merge` would leave in a working tree. Conflict markers name the sides "fork" and "upstream". */
  files: FileSet;
  conflicts: Map<string, Conflict>;
}

/** Reads the end of `git merge-tree -z`: for each message a count, that many paths, a kind and a text. */
function messagesIn(fields: string[]): { paths: string[]; text: string }[] {
  const messages: { paths: string[]; text: string }[] = [];
  while (fields.length > 2) {
    const paths = fields.splice(0, Number(fields.shift()));
    const [kind = "", text = ""] = fields.splice(0, 2);
    if (kind.startsWith("CONFLICT")) messages.push({ paths, text: text.trim() });
  }
  return messages;
}

export const mergeFiles = (base: FileSet, fork: FileSet, upstream: FileSet): Promise<Merged> =>
  withBranches(Object.entries({ base, fork, upstream }), (git) => {
    const known = new Map([...fork.values(), ...upstream.values()].map(({ bytes }) => [blobId(bytes, 40), bytes]));
    const contentOf = (mode = "", id = ""): Content => ({
      bytes: known.get(id) ?? git(["cat-file", "blob", id]).output,
      executable: mode === "100755",
    });
    const { output, status } = git(["merge-tree", "--write-tree", "-z", "fork", "upstream"]);
    const [head = "", tail] = output.toString().split("\0\0");
    const [tree = "", ...stageRows] = fieldsOf(head);
    const files: FileSet = new Map();
    for (const [name, { mode, id }] of entriesIn(git(["ls-tree", "-r", "-z", tree]).output.toString()))
      files.set(name, contentOf(mode, id));

    const messages = messagesIn(fieldsOf(tail));
    const stages = stageRows.map((row) => /^(\d+) (\w+) (\d)\t(.*)$/s.exec(row) ?? []);
    const conflicts = new Map<string, Conflict>();
    for (const name of new Set(stages.map((stage) => stage[4] ?? "").filter((each) => files.has(each)))) {
      const [ours, theirs] = ["2", "3"].map((side) => stages.find((stage) => stage[3] === side && stage[4] === name));
      const message = messages.flatMap(({ paths, text }) => (paths.includes(name) ? text : [])).join("\n");
      conflicts.set(name, { message, theirs: ours && theirs && contentOf(theirs[1], theirs[2]) });
    }
    // A conflict about a folder may belong to no file.
    if (status === 1 && conflicts.size === 0)
      conflicts.set("", { message: messages.map(({ text }) => text).join("\n") });
    return { files, conflicts };
  });
