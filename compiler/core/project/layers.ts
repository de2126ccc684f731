/** Merges a config with the files that it extends, and with a profile. The settings need not be valid. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { isRecord } from "../../../runtime/fields.js";
import { relativeTo } from "../../base/fs/paths.js";
import { isLocalPath } from "../../base/git/git-url.js";

/** A config as it was written, which may not be valid. */
export type Settings = Record<string, unknown>;

export interface Layer {
  file: string;
  settings: Settings;
}

const ADDING_UP = ["exclude", "protect"];

export const recordIn = (value: unknown): Settings => (isRecord(value) ? value : {});

const mapValues = (record: unknown, change: (value: unknown, key: string) => unknown): Settings =>
  Object.fromEntries(Object.entries(recordIn(record)).map(([key, value]) => [key, change(value, key)]));

/** Objects merge, `exclude` and `protect` add up, and everything else replaces. */
function merge(base: Settings, over: Settings): Settings {
  const merged = mapValues(over, (value, key) => {
    const below = Object.hasOwn(base, key) ? base[key] : undefined;
    if (isRecord(value) && isRecord(below)) return merge(below, value);
    const addsUp = ADDING_UP.includes(key) && Array.isArray(value) && Array.isArray(below);
    return addsUp ? [...new Set([...below, ...value])] : value;
  });
  return { ...base, ...merged };
}

/** Rewrites the paths of settings that were stated in the folder `from`, so that they hold in the folder `to`. */
function rebase(settings: unknown, from: string, to: string): Settings {
  function moved(written: unknown): unknown {
    if (typeof written !== "string" || /^~([/\\]|$)/.test(written) || path.isAbsolute(written)) return written;
    return relativeTo(to, path.resolve(from, written.trim())).replace(/^(?!\.\.?(\/|$))/, "./");
  }
  const isPath = (value: unknown, key: string): boolean =>
    key === "path" || (key === "git" && isLocalPath(String(value)));
  return mapValues(settings, (value, key) => {
    if (key === "profiles") return mapValues(value, (profile) => rebase(profile, from, to));
    if (key === "sources")
      return mapValues(value, (source) => mapValues(source, (each, name) => (isPath(each, name) ? moved(each) : each)));
    if (key === "tools") return moved(value);
    return (key === "skillDirs" || key === "allowRoots") && Array.isArray(value) ? value.map(moved) : value;
  });
}

export const extendedBy = ({ file, settings }: Layer): string | undefined =>
  typeof settings.extends === "string"
    ? path.resolve(file, "..", settings.extends.trim().replaceAll("\\", "/"))
    : undefined;

/** Merges a project's config, which comes first, with those that it extends. A list of projects is not inherited. */
export function flatten([own, ...extended]: Layer[]): Settings {
  if (!own) return {};
  const inherited = extended.map(({ file, settings: { projects: _projects, $schema: _schema, ...settings } }) =>
    rebase(settings, path.dirname(file), path.dirname(own.file)),
  );
  const { extends: _extends, ...settings } = [own.settings, ...inherited].reduceRight(merge);
  return settings;
}

export const profilesIn = (settings: Settings): string[] => Object.keys(recordIn(settings.profiles));

/** Returns the settings of a profile, or without a name those of the default build. */
export function inProfile({ profiles, ...shared }: Settings, name: string | undefined): Settings {
  if (name === undefined) return shared;
  const { targets: _targets, ...settings } = merge(shared, recordIn(recordIn(profiles)[name]));
  return settings;
}
