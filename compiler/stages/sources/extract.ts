/**
 * Writes a commit's tree to a folder, from its git objects. There is no checkout, so no filter, hook or line-ending
 * setting applies. Symlinks are resolved within the tree and written as copies, so none can lead out of the folder.
 */

import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { compareText, isSafePath } from "../../../runtime/paths.js";
import { reasonOf } from "../../base/fs/errors.js";
import { environmentForGit, fieldsOf } from "../../base/git/git.js";
import { formatBytes, LIMITS } from "../../base/text/limits.js";
import { plural } from "../../base/text/text.js";
import { SourceError, tooLarge } from "./remote.js";

export type Omission = "link-outside" | "link-broken" | "submodule" | "unsafe-name";

/** One entry of a commit's listing. `path` is in NFC. `mark` is the file's digest, or why it was left out. */
export type Row = [path: string, mark: string | Omission, isExecutable?: true];

interface TreeEntry {
  mode: string;
  id: string;
  size: number;
  children: Map<string, TreeEntry>;
  parent?: TreeEntry;
}

const [FOLDER, LINK, SUBMODULE] = ["040000", "120000", "160000"];
const MOST_HOPS = 40;
const tooMany = (): SourceError => tooLarge(`${plural(LIMITS.sourceEntries, "file")} and folders`);

function git(gitDir: string, args: string[], input?: string, stdout: number | "pipe" = "pipe"): string {
  const result = process.getBuiltinModule("node:child_process").spawnSync("git", args, {
    env: environmentForGit({ GIT_DIR: gitDir }),
    input,
    stdio: ["pipe", stdout, "pipe"],
    encoding: "utf8",
    // Limit the output, because a few small tree objects can expand to billions of paths.
    maxBuffer: LIMITS.listingBytes,
  });
  if (result.error && reasonOf(result.error) === "ENOBUFS") throw tooMany();
  if (result.status === 0) return result.stdout;
  throw new SourceError(
    `Its commit cannot be read: ${result.stderr.trim()}`,
    "Check the disk's free space, or pin another commit.",
  );
}

/** Reads a commit's tree, and the sizes of its distinct blobs. */
function readTree(gitDir: string, commit: string): { top: TreeEntry; blobs: Map<string, number> } {
  const rows = fieldsOf(git(gitDir, ["ls-tree", "-r", "-t", "-l", "-z", commit]));
  if (rows.length > LIMITS.sourceEntries) throw tooMany();
  const top: TreeEntry = { mode: FOLDER, id: commit, size: 0, children: new Map() };
  const folders = new Map([["", top]]);
  const blobs = new Map<string, number>();
  for (const row of rows) {
    const [, mode = "", id = "", size, folder = "", name = ""] =
      /^(\d+) \w+ (\w+) +(\S+)\t(.*\/)?(.*)$/s.exec(row) ?? [];
    const parent = folders.get(folder);
    const item: TreeEntry = { mode, id, size: Number(size) || 0, children: new Map(), parent };
    // A name can hold a slash only in a tree that was forged.
    (parent ?? top).children.set((parent ? name : folder + name).normalize(), item);
    if (mode === FOLDER) folders.set(`${folder}${name}/`, item);
    else if (mode !== SUBMODULE) blobs.set(id, item.size);
  }
  return { top, blobs };
}

/** Makes git write all blobs to one file, and returns a function that reads a blob from it. */
function dumpBlobs(gitDir: string, blobs: Map<string, number>, descriptor: number): (item: TreeEntry) => Buffer {
  git(gitDir, ["cat-file", "--batch"], [...blobs.keys()].map((id) => `${id}\n`).join(""), descriptor);
  const offsets = new Map<string, number>();
  let end = 0;
  for (const [id, size] of blobs) {
    offsets.set(id, end + `${id} blob ${size}\n`.length);
    end = (offsets.get(id) as number) + size + 1;
  }
  if (fs.fstatSync(descriptor).size !== end)
    throw new SourceError("Its commit lacks some of its files.", "Pin another commit.");
  return ({ id, size }) => {
    const bytes = Buffer.allocUnsafe(size);
    fs.readSync(descriptor, bytes, 0, size, offsets.get(id) as number);
    return bytes;
  };
}

/** Resolves a symlink within the tree, or says why it cannot. */
function resolveSymlink(
  link: TreeEntry,
  read: (item: TreeEntry) => Buffer,
  hops = { left: MOST_HOPS },
): TreeEntry | Omission {
  if (link.size > 4096 || --hops.left < 0) return "link-broken";
  const target = read(link).toString().normalize();
  if (/^([/\\]|[a-z]:)/i.test(target)) return "link-outside";
  let at = link.parent as TreeEntry;
  for (const name of target.split("/").filter((each) => each !== "" && each !== ".")) {
    const next = name === ".." ? (at.parent ?? "link-outside") : (at.children.get(name) ?? "link-broken");
    const found = typeof next !== "string" && next.mode === LINK ? resolveSymlink(next, read, hops) : next;
    if (typeof found === "string") return found;
    at = found;
  }
  return at;
}

/** Lists every path with its file, or with the reason why it is left out. */
function flatten(top: TreeEntry, read: (item: TreeEntry) => Buffer): [string, TreeEntry | Omission][] {
  const found: [string, TreeEntry | Omission][] = [];
  let count = 0;
  function visit(folder: TreeEntry, prefix: string, ancestors: TreeEntry[]): void {
    for (const [name, child] of folder.children) {
      if (++count > LIMITS.sourceEntries) throw tooMany();
      const item = child.mode === LINK ? resolveSymlink(child, read) : child;
      const isSafe =
        isSafePath(name) && !/[/\\]|^\.git[. ]*$|^git~\d$/i.test(name) && ancestors.length <= 2 * LIMITS.folderDepth;
      const here = prefix + name;
      if (!isSafe) found.push([here, "unsafe-name"]);
      else if (typeof item === "string" || item.mode !== FOLDER) {
        found.push([here, typeof item !== "string" && item.mode === SUBMODULE ? "submodule" : item]);
      } else if (ancestors.includes(item)) found.push([here, "link-broken"]);
      else visit(item, `${here}/`, [...ancestors, item]);
    }
  }
  visit(top, "", [top]);
  return found.sort(([a], [b]) => compareText(a, b));
}

function checkSize(sizes: number[]): void {
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.sourceBytes) throw tooLarge(formatBytes(LIMITS.sourceBytes));
}

/** These errors mean that the disk cannot hold a name. That matters only if a selected skill needs the file. */
const UNWRITABLE = /^(EEXIST|EILSEQ|EINVAL|EISDIR|ENAMETOOLONG|ENOENT|ENOTDIR)$/;

export function extract(gitDir: string, commit: string, into: string): Row[] {
  const { top, blobs } = readTree(gitDir, commit);
  checkSize([...blobs.values()]);
  const descriptor = fs.openSync(path.join(gitDir, "blobs"), "w+");
  try {
    const read = dumpBlobs(gitDir, blobs, descriptor);
    const paths = flatten(top, read);
    checkSize(paths.map(([, item]) => (typeof item === "string" ? 0 : item.size)));
    fs.mkdirSync(into, { recursive: true });
    return paths.map(([name, item]): Row => {
      if (typeof item === "string") return [name, item];
      const bytes = read(item);
      try {
        fs.mkdirSync(path.join(into, name, ".."), { recursive: true });
        fs.writeFileSync(path.join(into, name), bytes, { flag: "wx" });
      } catch (error) {
        if (!UNWRITABLE.test(reasonOf(error))) throw error;
      }
      return item.mode === "100755" ? [name, sha256(bytes), true] : [name, sha256(bytes)];
    });
  } finally {
    fs.closeSync(descriptor);
  }
}
