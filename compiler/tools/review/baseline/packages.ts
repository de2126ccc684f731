/** The baseline is built with the packages that are installed now. This finds those that differed at the revision. */

import { fs, path } from "../../../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../../../runtime/definition.js";
import { digestOf, rawTextOf } from "../../../base/fs/disk.js";
import { attempt } from "../../../base/fs/errors.js";
import { findUp, realPath } from "../../../base/fs/paths.js";
import { groupBy } from "../../../base/text/lists.js";
import { LOCKFILES, lockEntries, manifestEntries, packageOf } from "../../../base/text/lockfile.js";
import type { Uncertainty } from "../change.js";
import type { WorkspaceLink } from "./copy.js";
import type { FolderPair, Revision } from "./revision.js";

const textOf = (file: string): string | undefined => rawTextOf(file)?.replace(/\n$/, "");

/** Collects the names and package.json paths of a package and its transitive dependencies. */
function withDependencies(name: string, start: string): { names: Set<string>; manifests: string[] } {
  const names = new Set([name]);
  const folders = new Set([start]);
  for (const folder of folders) {
    const manifest = attempt(() => JSON.parse(textOf(path.join(folder, "package.json")) ?? "")) ?? {};
    const { dependencies, optionalDependencies, peerDependencies } = manifest;
    for (const needed of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const above = findUp(folder, (each) => fs.existsSync(path.join(each, "node_modules", needed)));
      names.add(needed);
      if (above) folders.add(realPath(path.join(above, "node_modules", needed)));
    }
  }
  return { names, manifests: [...folders].map((folder) => path.join(folder, "package.json")).filter(fs.existsSync) };
}

/** Lists the changed patches and `file:` dependencies of the packages. These can change while the lockfile does not. */
function originsAmong(changed: string[], names: Set<string> | undefined, records: string): string[] {
  const origins = [...records.matchAll(/file:(?:\.\.?\/)*([^"'\s,:#()}]+)/g)].map(([, to]) =>
    path.posix.join("/", `${to}/`),
  );
  const isPatch = (file: string): boolean => {
    const parts = path.posix.basename(file, ".patch").split(/[+@]|__|-npm-/);
    return file.endsWith(".patch") && (!names || [...names].some((name) => parts.includes(path.posix.basename(name))));
  };
  return changed.filter((file) => isPatch(file) || origins.some((origin) => `/${file}/`.includes(origin)));
}

/** Some text, at the revision and today. */
type Versions = [was: string, now: string];

export interface PackageCheck {
  /** Checks the files in node_modules that a build read or looked for. */
  installed(files: string[]): Uncertainty[];
  /** Checks that a workspace symlink pointed to the same folder at the revision. */
  linked(link: WorkspaceLink): Uncertainty[];
}

/** `folders` are the folders whose package.json and lockfile are compared. */
export function checkPackages(revision: Revision, folders: FolderPair[], remedy: string): PackageCheck {
  const { repository, label } = revision;
  const versionsOf = (name: string): Versions[] =>
    folders
      .filter(([was]) => revision.has(path.join(was, name)))
      .map(([was, now]) => [
        unixLines(revision.read(path.join(was, name)) ?? ""),
        unixLines(textOf(path.join(now, name)) ?? ""),
      ]);
  const [locks, manifests] = [LOCKFILES.flatMap(versionsOf), versionsOf("package.json")];

  /** Collects the packages' entries in each package.json, and the entries that `lockedIn` picks from each lockfile. */
  function recordsOf(names: Set<string> | undefined, lockedIn: (text: string) => string[]): Versions {
    const sideOf = (side: 0 | 1): string =>
      [
        ...locks.flatMap((each) => lockedIn(each[side])),
        ...manifests.flatMap((each) => manifestEntries(each[side], names)),
      ].join("\n");
    return [sideOf(0), sideOf(1)];
  }

  /** `name` is "" when a module may load any package. */
  function checkInstalled(name: string, files: string[]): Uncertainty[] {
    const { names, manifests = [] } = name
      ? withDependencies(name, packageOf(files[0] as string)?.folder as string)
      : {};
    // If no lockfile names the package, as with a binary lockfile, compare the whole lockfiles.
    const isNamed = names && locks.flat().some((text) => lockEntries(text, names).length > 0);
    const records = recordsOf(names, (text) => (isNamed ? lockEntries(text, names) : [text]));
    const origins = originsAmong(revision.changed(), names, records[1]).map((file) => path.join(repository.top, file));
    const input = `node_modules/${name}`;
    if (records[0] !== records[1] || origins.length > 0) {
      const what = name
        ? "This package, or one that it depends on,"
        : "A package that a module may load by a computed name";
      const cause = `${what} has changed since ${label}. Only the installed version can be read.`;
      return [{ input, cause, remedy, state: [records, origins.map(digestOf)] }];
    }
    const present = [...files.filter(fs.existsSync), ...manifests].sort();
    if (locks.length > 0 || present.every(revision.predates)) return [];
    const cause = `No lockfile says which version ${label} had, and this package was installed since.`;
    return [{ input, cause, remedy: "Commit a lockfile.", state: present.map(digestOf) }];
  }

  function linked({ name, target }: WorkspaceLink): Uncertainty[] {
    const names = new Set([name]);
    const [was, now] = recordsOf(names, (text) => lockEntries(text, names));
    const targets = [...was.matchAll(/(?:link:|file:|portal:|"resolved": "(?!\w+:))([^"'\s,]+)/g)];
    const wasLinked =
      targets.length > 0
        ? targets.some(([, to = ""]) => path.basename(to) === path.basename(target))
        : !/integrity|checksum|resolved/.test(was) || was.includes("workspace:");
    if (was === now || wasLinked) return [];
    const cause = `This package leads to ${revision.nameOf(target)} today, but may have come from elsewhere at ${label}.`;
    return [{ input: `node_modules/${name}`, cause, remedy, state: [was, now] }];
  }

  return {
    installed: (files) =>
      [...groupBy(files, (file) => packageOf(file)?.name ?? "")].flatMap((each) => checkInstalled(...each)),
    linked,
  };
}
