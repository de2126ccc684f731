/** Extracts given packages' entries from lockfiles and package.json, so that updates to others can be ignored. */

import { attempt } from "../fs/errors.js";

export const LOCKFILES = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
];

/** The package that an installed file belongs to. `name` is absent for a node_modules folder itself. */
export function packageOf(file: string): { folder: string; name?: string } | undefined {
  const found = /^(.*[/\\]node_modules)(?:[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)|$)/.exec(file);
  return found ? { folder: found[0], name: found[2]?.replace("\\", "/") } : undefined;
}

const indentOf = (line: string): number => line.search(/\S/);

/** A lockfile's entries for these packages: each a line that opens with the name, and those indented below it. */
export function lockEntries(text: string, names: ReadonlySet<string>): string[] {
  const lines = (attempt(() => JSON.stringify(JSON.parse(text), null, 1)) ?? text)
    .split(/\r?\n/)
    .filter((line) => line.trim());
  return lines.flatMap((line, start) => {
    const name = /^\s*["']?(?:[^"']*node_modules\/|\/)?((?:@[^/\s]+\/)?[^\s"'@:/]+)/.exec(line)?.[1];
    // bun.lock has a line for each package, in which the name follows the key.
    const inline = /^\s*"[^"]+": \[\s*"(@?[^"@]+)@/.exec(line)?.[1];
    if (!names.has(inline ?? name ?? "")) return [];
    let end = start + 1;
    while (end < lines.length && indentOf(lines[end] as string) > indentOf(line)) end++;
    // A line with nothing below it is only another package's dependency on this one.
    if (end === start + 1 && !inline && !/[{[]/.test(line)) return [];
    return lines
      .slice(start, end)
      .map((each) => each.trim().replace(/,$/, ""))
      .join("\n");
  });
}

const DEPENDENCY_FIELDS = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];

/** The versions of these packages that a package.json asks for. */
export function manifestEntries(text: string, names: ReadonlySet<string> | undefined): string[] {
  const manifest = attempt(() => JSON.parse(text.trim())) ?? {};
  return DEPENDENCY_FIELDS.flatMap((key) => Object.entries(manifest[key] ?? {}))
    .filter(([name]) => names?.has(name) ?? true)
    .map((entry) => JSON.stringify(entry));
}
