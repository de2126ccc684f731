/** Compares two versions of the config. */

import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../../runtime/fields.js";
import { compareText } from "../../../runtime/paths.js";
import { withoutCredentials } from "../../base/git/git-url.js";
import type { Settings } from "../../core/project/layers.js";
import { CONFIG_FILE } from "../../core/project/project.js";
import type { Fact } from "./change.js";
import { valueChange } from "./text.js";

/** The rest of a diff shows the whole effect of these keys, and of these keys of a source. */
const SHOWN = ["$schema", "exclude", "indexBodies", "catalogueIntro"];
const SHOWN_OF_SOURCE = ["ref", "dir", "skills", "rename", "for"];
const LOCATIONS = ["git", "package", "path"];

const DEFAULTS: Settings = { agent: "agent", out: ".skillc" };
const NOT_SHOWN = "a setting whose effect this diff does not show";

const mapOf = (value: unknown): Map<string, unknown> => new Map(isRecord(value) ? Object.entries(value) : []);

/** Gives the same value for settings that mean the same, such as an empty list and none. */
function normalized(value: unknown, key: string): unknown {
  const isEmpty = value === false || (typeof value === "object" && Object.keys(value ?? {}).length === 0);
  return isEmpty || (Object.hasOwn(DEFAULTS, key) && value === DEFAULTS[key]) ? undefined : value;
}

function changedKeys(before: unknown, after: unknown): [key: string, before: unknown, after: unknown][] {
  const [old, now] = [mapOf(before), mapOf(after)];
  return [...new Set([...old.keys(), ...now.keys()])].sort(compareText).flatMap((key) => {
    const values = [normalized(old.get(key), key), normalized(now.get(key), key)] as const;
    return isDeepStrictEqual(...values) ? [] : [[key, ...values]];
  });
}

export function configFact(field: string, before: unknown, after: unknown, reasons: string[]): Fact {
  const [old, now] = [before, after].map((value) =>
    value === undefined ? value : withoutCredentials(JSON.stringify(value)),
  );
  return { kind: "config-changed", exposure: "none", path: CONFIG_FILE, field, ...valueChange(old, now), reasons };
}

function sourceFacts(label: string, before: unknown, after: unknown): Fact[] {
  // The skills of a source that comes or goes are in the diff. One that moves keeps its trust under a new owner.
  const isShown = (key: string): boolean => SHOWN_OF_SOURCE.includes(key) || (!before && LOCATIONS.includes(key));
  if (!after) return [configFact(`sources.${label}`, before, after, [])];
  return changedKeys(before, after).map(([key, old, now]) =>
    configFact(`sources.${label}.${key}`, old, now, isShown(key) ? [] : [NOT_SHOWN]),
  );
}

export function changedVariables(before: Settings, after: Settings): string[] {
  const [old, now] = [mapOf(before.variables), mapOf(after.variables)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((name) => old.get(name) !== now.get(name))
    .sort(compareText);
}

export interface ConfigContext {
  /** Whether every folder of the new `skillDirs` is the user's own. Their skills need no `trust`, and their modules run. */
  hasOwnSkillDirs(): boolean;
  /** Describes the powers that reach the targets. */
  powers(): string[];
  /** Installers copy a library's files, whatever it excludes. */
  isLibrary?: boolean;
}

export const configFacts = (before: Settings, after: Settings, context?: ConfigContext): Fact[] =>
  changedKeys(before, after).flatMap(([key, old, now]) => {
    if (key === "sources") return changedKeys(old, now).flatMap((source) => sourceFacts(...source));
    if (key === "variables")
      return changedVariables(before, after).map((name) =>
        configFact(`variables.${name}`, mapOf(old).get(name), mapOf(now).get(name), []),
      );
    const isShown =
      (SHOWN.includes(key) && !(key === "exclude" && context?.isLibrary)) ||
      (key === "skillDirs" && context?.hasOwnSkillDirs());
    const powers = key === "targets" ? (context?.powers() ?? []) : [];
    const fact = configFact(key, old, now, isShown ? [] : [NOT_SHOWN, ...powers]);
    return { ...fact, content: [fact.content, ...powers] };
  });
