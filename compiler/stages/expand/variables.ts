/** Prints and tests variables. */

import { LIMITS } from "../../base/text/limits.js";
import { MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import type { Variables } from "../../core/model/expansion.js";
import { NEAR_VARIABLE } from "./needs.js";
import type { Condition } from "./syntax.js";

/** Captures the backslash of an escape, then the name, which is absent if the braces are not closed. */
const USE = /(\\?)\{\{\s*skillc:(?:([^{}\n]{0,200})\}\})?/g;

export const usesVariable = (text: string): boolean =>
  /skillc/i.test(text) && [USE, NEAR_VARIABLE].some((each) => text.search(each) >= 0);

export interface Values {
  /** The names asked for so far. */
  used: Set<string>;
  /** Replaces the variables in one pass, so that a value is never read as a directive or another variable. */
  fill(text: string, placeAt: (offset: number) => Place): string;
  holds(condition: Condition, place: Place): boolean;
}

/** Values that differ only in their type, letter case or spaces were meant to be equal. */
const looselyOf = (value: unknown): string => String(value).normalize("NFKC").trim().toLowerCase();

export function valuesOf(variables: Variables, reportAll: Report): Values {
  let [findingCount, printed] = [0, 0];
  const report: Report = (code, place, ...args) =>
    void (++findingCount > MOST_PER_FILE || reportAll(code, place, ...args));
  const used = new Set<string>();
  function lookUp(name: string, place: () => Place): Variables[string] | undefined {
    used.add(name);
    if (Object.hasOwn(variables, name)) return variables[name];
    return void report("unknown-variable", place(), name, Object.keys(variables));
  }
  function checkMistyped(text: string, placeAt: (offset: number) => Place): void {
    for (const { 0: written, 1: name = "", index } of text.matchAll(NEAR_VARIABLE)) {
      if (written.search(USE) >= 0) continue;
      // Whether this is a fault depends on the config, so the cache has to know of it.
      used.add(name);
      const problem = "This is nearly a variable, and would reach the model as text.";
      const fix = `Write {{skillc:${name}}}. At the start of a value in frontmatter, put the value in quotes.`;
      if (Object.hasOwn(variables, name)) report("invalid-directive", placeAt(index), problem, fix);
    }
  }
  return {
    used,
    fill(text, placeAt) {
      checkMistyped(text, placeAt);
      return text.replace(USE, (whole, backslash: string, name: string | undefined, offset: number) => {
        if (backslash) return whole.slice(1);
        if (name !== undefined) {
          const value = String(lookUp(name.trim().normalize(), () => placeAt(offset)) ?? whole);
          printed += value.length;
          // The text is refused by then, and must not grow until memory runs out.
          return printed - value.length > LIMITS.textBytes ? "" : value;
        }
        const fix = "Write {{skillc:name}}. To show the braces, put a backslash before them.";
        report("invalid-directive", placeAt(offset), "This variable is not closed with }}.", fix);
        return whole;
      });
    },
    holds({ name, isNegated, value }, place) {
      const actual = lookUp(name, () => place);
      if (actual !== undefined && actual !== value && value !== undefined && looselyOf(actual) === looselyOf(value)) {
        const problem = `${name} is ${JSON.stringify(actual)}, which never equals ${JSON.stringify(value)}.`;
        report("invalid-directive", place, problem, "Write the value the same way here and in the config.");
      }
      if (value === undefined && typeof actual === "string" && looselyOf(actual) === "false")
        report(
          "invalid-directive",
          place,
          `${name} is the text "${actual}", which counts as true.`,
          "In the config, write false without quotes.",
        );
      return (value === undefined ? Boolean(actual) : actual === value) !== isNegated;
    },
  };
}
