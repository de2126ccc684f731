import glob from "fast-glob";
import { fs } from "../../../runtime/adapters/node-builtins.js";
import { compareText } from "../../../runtime/paths.js";

/** Returns the matching folders, sorted and spelt as the pattern is (such as ~/). Adds those it reads to `listed`. */
export function globFolders(pattern: string, cwd: string, listed: string[]): string[] {
  const home = /^~\//.test(pattern) ? "~/" : "";
  const readdirSync = ((folder: string, options: never) => {
    listed.push(folder);
    return fs.readdirSync(folder, options);
  }) as typeof fs.readdirSync;
  const matches = glob.sync(pattern.slice(home.length).replace(/\/$/, ""), {
    cwd: home ? process.getBuiltinModule("node:os").homedir() : cwd,
    onlyDirectories: true,
    dot: true,
    ignore: ["**/.git", "**/.skillc", "**/.skillc.*", ...(pattern.includes("node_modules") ? [] : ["**/node_modules"])],
    // With **, a symlink loop would never end.
    followSymbolicLinks: !pattern.includes("**"),
    suppressErrors: true,
    fs: { readdirSync },
  });
  return matches.sort(compareText).map((match) => home + match);
}
