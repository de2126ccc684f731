/**
 * Writes a commit's tree to a folder, from its objects. There is no checkout, so no filter, hook or line-end setting
 * applies. Links are followed within the tree and written as copies, so none can lead out of the folder.
 */

import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { compareText, isSafePath } from "../../runtime/paths.js";
import { environmentForGit, fieldsOf } from "../util/git.js";
import { formatBytes, LIMITS } from "../util/limits.js";
import { plural, reasonOf } from "../util/text.js";
import { SourceError, tooLarge } from "./remote.js";

export type Omission = "link-outside" | "link-broken" | "submodule" | "unsafe-name";

/** One path of a commit, in NFC. `mark` is a file's digest, or why the path was left out. */
export type Row = [path: string, mark: string | Omission, isExecutable?: true];

interface Item {
  mode: string;
  id: string;
  size: number;
  children: Map<string, Item>;
  parent?: Item;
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
    // A few small objects can stand for billions of paths.
    maxBuffer: LIMITS.listingBytes,
  });
  if (result.error && reasonOf(result.error) === "ENOBUFS") throw tooMany();
  if (result.status === 0) return result.stdout;
  throw new SourceError(
    `Its commit cannot be read: ${result.stderr.trim()}`,
    "Check the disk's free space, or pin another.",
  );
}

/** The tree, and its distinct blobs with their sizes. */
function readTree(gitDir: string, commit: string): { top: Item; blobs: Map<string, number> } {
  const rows = fieldsOf(git(gitDir, ["ls-tree", "-r", "-t", "-l", "-z", commit]));
  if (rows.length > LIMITS.sourceEntries) throw tooMany();
  const top: Item = { mode: FOLDER, id: commit, size: 0, children: new Map() };
  const folders = new Map([["", top]]);
  const blobs = new Map<string, number>();
  for (const row of rows) {
    const [, mode = "", id = "", size, folder = "", name = ""] =
      /^(\d+) \w+ (\w+) +(\S+)\t(.*\/)?(.*)$/s.exec(row) ?? [];
    const parent = folders.get(folder);
    const item: Item = { mode, id, size: Number(size) || 0, children: new Map(), parent };
    // A name can hold a slash only in a tree that was forged.
    (parent ?? top).children.set((parent ? name : folder + name).normalize(), item);
    if (mode === FOLDER) folders.set(`${folder}${name}/`, item);
    else if (mode !== SUBMODULE) blobs.set(id, item.size);
  }
  return { top, blobs };
}

/** Has git write all the blobs to one file, and gives a reader for them. */
function spool(gitDir: string, blobs: Map<string, number>, descriptor: number): (item: Item) => Buffer {
  git(gitDir, ["cat-file", "--batch"], [...blobs.keys()].map((id) => `${id}\n`).join(""), descriptor);
  const offsets = new Map<string, number>();
  let end = 0;
  for (const [id, size] of blobs) {
    offsets.set(id, end + `${id} blob ${size}\n`.length);
    end = (offsets.get(id) as number) + size + 1;
  }
  if (fs.fstatSync(descriptor).size !== end)
    throw new SourceError("Its commit lacks some of its files.", "Pin another.");
  return ({ id, size }) => {
    const bytes = Buffer.allocUnsafe(size);
    fs.readSync(descriptor, bytes, 0, size, offsets.get(id) as number);
    return bytes;
  };
}

/** What a link leads to, as the system would find it if the tree were all that there is. */
function follow(link: Item, read: (item: Item) => Buffer, hops = { left: MOST_HOPS }): Item | Omission {
  if (link.size > 4096 || --hops.left < 0) return "link-broken";
  const target = read(link).toString().normalize();
  if (/^([/\\]|[a-z]:)/i.test(target)) return "link-outside";
  let at = link.parent as Item;
  for (const name of target.split("/").filter((each) => each !== "" && each !== ".")) {
    const next = name === ".." ? (at.parent ?? "link-outside") : (at.children.get(name) ?? "link-broken");
    const found = typeof next !== "string" && next.mode === LINK ? follow(next, read, hops) : next;
    if (typeof found === "string") return found;
    at = found;
  }
  return at;
}

/** Every path with its file, or with why it has none. */
function flatten(top: Item, read: (item: Item) => Buffer): [string, Item | Omission][] {
  const found: [string, Item | Omission][] = [];
  let count = 0;
  function visit(folder: Item, prefix: string, trail: Item[]): void {
    for (const [name, child] of folder.children) {
      if (++count > LIMITS.sourceEntries) throw tooMany();
      const item = child.mode === LINK ? follow(child, read) : child;
      const isSafe =
        isSafePath(name) && !/[/\\]|^\.git[. ]*$|^git~\d$/i.test(name) && trail.length <= 2 * LIMITS.folderDepth;
      const here = prefix + name;
      if (!isSafe) found.push([here, "unsafe-name"]);
      else if (typeof item === "string" || item.mode !== FOLDER) {
        found.push([here, typeof item !== "string" && item.mode === SUBMODULE ? "submodule" : item]);
      } else if (trail.includes(item)) found.push([here, "link-broken"]);
      else visit(item, `${here}/`, [...trail, item]);
    }
  }
  visit(top, "", [top]);
  return found.sort(([a], [b]) => compareText(a, b));
}

function checkSize(sizes: number[]): void {
  if (sizes.reduce((sum, size) => sum + size, 0) > LIMITS.sourceBytes) throw tooLarge(formatBytes(LIMITS.sourceBytes));
}

/** Names that this system cannot hold, or cannot tell apart. That matters only if a chosen skill needs the file. */
const UNWRITABLE = /^(EEXIST|EILSEQ|EINVAL|EISDIR|ENAMETOOLONG|ENOENT|ENOTDIR)$/;

export function extract(gitDir: string, commit: string, into: string): Row[] {
  const { top, blobs } = readTree(gitDir, commit);
  checkSize([...blobs.values()]);
  const descriptor = fs.openSync(path.join(gitDir, "blobs"), "w+");
  try {
    const read = spool(gitDir, blobs, descriptor);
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
