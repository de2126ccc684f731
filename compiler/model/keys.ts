/** The frontmatter keys that skillc or a coding agent reads, and the slips that people make in them. */

import { ECHO_KEYS, FIELDS, frontmatterKey, isRecord, RISK_LEVELS } from "../../runtime/fields.js";
import { suggest } from "../../runtime/nearest.js";
import type { Place, Report } from "../diagnostics/codes.js";

export const FIELD_OF = new Map(
  FIELDS.filter((field) => !ECHO_KEYS[field]).map((field) => [frontmatterKey(field), field]),
);

/** These decide when a coding agent loads a skill, or how it runs it. skillc keeps them in `extra`, as written. */
export const BEHAVIOUR_KEYS = [
  "agent",
  "arguments",
  "background",
  "context",
  "disallowed-tools",
  "effort",
  "hooks",
  "model",
  "paths",
  "shell",
  "user-invocable",
  "when_to_use",
];

const KEYS = ["name", "description", ...FIELD_OF.keys(), ...BEHAVIOUR_KEYS, "argument-hint"];
/** Keys of other tools, each a letter away from one of the above. */
const OTHER_WORDS = ["agents", "content", "contexts", "models"];

/** Without one of these, the model gets a skill or a tool that its author meant to hold back. */
const GUARD = /risk_level|requires_env|disable-model-invocation|(unlocks|disallowed)-tools/;

const sortedLetters = (key: string): string => [...key.toLowerCase().replace(/[-_ ]/g, "")].sort().join("");

/** A filter that reads one of these lets the skill through if the key is anywhere but under `metadata.echo`. */
function misplacedGuard(key: string): string | undefined {
  const guard = suggest(key, ["risk_level", "requires_env"], 2);
  return guard && `metadata.echo.${guard}`;
}

function meantBy(key: string, data: Record<string, unknown>): string | undefined {
  if (KEYS.includes(key) || OTHER_WORDS.includes(key)) return undefined;
  const absent = KEYS.filter((known) => !Object.hasOwn(data, known));
  return (
    misplacedGuard(key) ??
    absent.find((known) => known[0] === key[0]?.toLowerCase() && sortedLetters(known) === sortedLetters(key)) ??
    // Short words differ by one letter and mean other things: "name" and "game", "tags" and "task".
    suggest(key.replace(/(?<=[a-z])[A-Z]/g, "-$&"), absent, key.length > 8 ? 2 : key.length > 5 ? 1 : 0)
  );
}

export function checkKeySpelling(data: Record<string, unknown>, placeOf: (key: string) => Place, report: Report): void {
  function check(map: unknown, guess: (key: string) => string | undefined): void {
    for (const key of isRecord(map) ? Object.keys(map) : []) {
      const meant = guess(key);
      if (meant && meant !== key) report("misspelt-key", { ...placeOf(key), isUnsafe: GUARD.test(meant) }, key, meant);
    }
  }
  check(data, (key) => meantBy(key, data));
  // Other tools keep a risk level of their own in `metadata`, on another scale.
  const isOurs = (key: string): boolean => /^req/i.test(key) || RISK_LEVELS.includes(Object(data.metadata)[key]);
  check(data.metadata, (key) => (isOurs(key) ? misplacedGuard(key) : undefined));
  check(Object(data.metadata).echo, (key) =>
    suggest(key, ["tags", ...Object.values(ECHO_KEYS)], key.length > 8 ? 2 : 0),
  );
}
