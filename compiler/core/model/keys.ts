/** The frontmatter keys that skillc or a coding agent reads, and the check for typos in them. */

import { ECHO_KEYS, FIELDS, frontmatterKey, isRecord, RISK_LEVELS } from "../../../runtime/fields.js";
import { suggest } from "../../../runtime/nearest.js";
import type { Place, Report } from "../diagnostics/report.js";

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
/** These only describe a skill, to people or to the model. */
const DESCRIBING_KEYS = [
  ..."name description when_to_use argument-hint category tags keywords examples triggers".split(" "),
  ..."version license compatibility author authors homepage repository source title metadata".split(" "),
];

export const isDescribingKey = (key: string): boolean => DESCRIBING_KEYS.includes(key);

/** Whether skillc knows all that a key does in a coding agent. */
export const isKnownKey = (key: string): boolean => KEYS.includes(key) || isDescribingKey(key);

/** These keys of other tools are each one letter away from a known key, but are not typos. */
const OTHER_TOOLS_KEYS = ["agents", "content", "contexts", "models"];

/** These keys restrict a skill or a tool. A typo in one exposes what the author meant to restrict. */
const RESTRICTIONS = ["disable-model-invocation", "unlocks-tools", "disallowed-tools"];

const sortedLetters = (key: string): string => [...key.toLowerCase().replace(/[-_ ]/g, "")].sort().join("");

/** A host's filter sees `risk_level` and `requires_env` only under `metadata.echo`, so this suggests that place. */
function misplacedEchoKey(key: string): string | undefined {
  const echoKey = suggest(key, ["risk_level", "requires_env"], 2);
  return echoKey && `metadata.echo.${echoKey}`;
}

const nearestKey = (key: string, known: string[]): string | undefined =>
  known.find((each) => each[0] === key[0]?.toLowerCase() && sortedLetters(each) === sortedLetters(key)) ??
  // Shorter keys allow fewer typos, because short words such as "name" and "game" differ by one letter.
  suggest(key.replace(/(?<=[a-z])[A-Z]/g, "-$&"), known, key.length > 8 ? 2 : key.length > 5 ? 1 : 0);

function intendedKey(key: string, data: Record<string, unknown>): string | undefined {
  if (KEYS.includes(key) || OTHER_TOOLS_KEYS.includes(key)) return undefined;
  const candidates = KEYS.filter((known) => !Object.hasOwn(data, known) || RESTRICTIONS.includes(known));
  return misplacedEchoKey(key) ?? nearestKey(key, candidates);
}

export function checkKeySpelling(data: Record<string, unknown>, placeOf: (key: string) => Place, report: Report): void {
  function check(map: unknown, guess: (key: string) => string | undefined): void {
    for (const [key, value] of isRecord(map) ? Object.entries(map) : []) {
      const meant = guess(key);
      if (!meant) continue;
      const restricts = RESTRICTIONS.includes(meant) && !/^(false|no|off|null|)$/i.test(String(value));
      if (restricts) report("misspelt-restriction", placeOf(key), key, meant);
      else if (meant !== key)
        report(
          "misspelt-key",
          { ...placeOf(key), isUnsafe: /risk_level|requires_env/.test(meant), cause: `the key ${key}` },
          key,
          meant,
        );
    }
  }
  check(data, (key) => intendedKey(key, data));
  // Other tools keep a risk level of their own in `metadata`, on another scale.
  const isOurs = (key: string): boolean => /^req/i.test(key) || RISK_LEVELS.includes(Object(data.metadata)[key]);
  // `disallowed-tools` is not looked for here, because `export` itself moves it into `metadata`.
  const nested = (key: string): string | undefined => nearestKey(key, ["disable-model-invocation", "unlocks-tools"]);
  check(data.metadata, (key) => (isOurs(key) ? misplacedEchoKey(key) : nested(key)));
  check(
    Object(data.metadata).echo,
    (key) => nested(key) ?? suggest(key, ["tags", ...Object.values(ECHO_KEYS)], key.length > 8 ? 2 : 0),
  );
}
