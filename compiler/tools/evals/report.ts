import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { type CaseResult, countWithStatus } from "./run.js";

/** Says in one line why a case did not pass. */
export function explain({ problems, matches = [] }: CaseResult): string {
  const reasons = matches.map(
    ({ skill, words }) => `${skill} matches ${words.map((word) => `"${word}"`).join(", ") || "no word"}`,
  );
  return problems.join("; ") + (reasons.length > 0 ? ` (${reasons.join("; ")})` : "");
}

/** XML cannot hold control characters or half a surrogate pair, even escaped. */
const attribute = (text: string): string =>
  visibleLine(text.toWellFormed())
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"\t]/g, (char) => `&#${char.charCodeAt(0)};`);

const ELEMENTS = { passed: undefined, failed: "failure", missed: "skipped", error: "error", skipped: "skipped" };

function totalsOf(results: CaseResult[]): string {
  const count = (status: CaseResult["status"]): number => countWithStatus(results, status);
  return `tests="${results.length}" failures="${count("failed")}" errors="${count("error")}"`;
}

function suiteLines([suite, results]: [string, CaseResult[]]): string[] {
  const cases = results.map((result) => {
    const { id, status, passRate } = result;
    const inner = [
      passRate !== undefined && `<properties><property name="passRate" value="${passRate}"/></properties>`,
      ELEMENTS[status] && `<${ELEMENTS[status]} message="${attribute(explain(result))}"/>`,
    ];
    return `    <testcase classname="${attribute(suite)}" name="${attribute(id)}">${inner.filter(Boolean).join("")}</testcase>`;
  });
  const skipped = countWithStatus(results, "skipped") + countWithStatus(results, "missed");
  return [
    `  <testsuite name="${attribute(suite)}" ${totalsOf(results)} skipped="${skipped}">`,
    ...cases,
    "  </testsuite>",
  ];
}

/** `suites` has the results of each file of cases. */
export const asJunit = (suites: ReadonlyMap<string, CaseResult[]>): string =>
  [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totalsOf([...suites.values()].flat())}>`,
    ...[...suites].flatMap(suiteLines),
    "</testsuites>",
  ].join("\n");

/** Counts the results, and gives the exit code. `isCompared` says that they were compared with a ref. */
export function summaryOf(results: CaseResult[], isCompared: boolean) {
  const count = (status: CaseResult["status"]): number => countWithStatus(results, status);
  const [passed, failed, missed] = [count("passed"), count("failed"), count("missed")];
  const [skipped, errors] = [count("skipped"), count("error")];
  const rates = results.flatMap((result) => result.passRate ?? []);
  const passRate = rates.length > 0 ? rates.reduce((sum, rate) => sum + rate) / rates.length : undefined;
  const score = passed / (passed + failed + missed || 1);
  const counts = [
    `${passed} passed`,
    `${failed} failed`,
    missed && `${missed} missed`,
    skipped && `${skipped} skipped`,
  ];
  const text = [
    [...counts, errors && plural(errors, "error")].filter(Boolean).join(", "),
    missed > 0 && `score ${Math.floor(100 * score)}%`,
    passRate !== undefined && `${Math.round(100 * passRate)}% of runs passed`,
    missed > 0 && !isCompared && "a miss fails nothing, unless it is new with --against REF",
  ];
  // A run in which every case was skipped must not count as a success.
  const code = errors > 0 || skipped === results.length ? 2 : Number(failed > 0);
  return {
    code,
    text: text.filter(Boolean).join("; "),
    totals: { passed, failed, missed, skipped, errors, score, passRate },
  };
}
