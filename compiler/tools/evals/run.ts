import pLimit from "p-limit";
import type { Session } from "../../../runtime/api.js";
import { messageOf } from "../../../runtime/errors.js";
import type { Case } from "./cases.js";

/** The outcome of one request. An offline run has no `tools` and no `answer`. */
export interface Observation {
  loaded: string[];
  tools?: string[];
  answer?: string;
  /** For the skills that won or were expected, the request's words that search found in them. */
  matches?: { skill: string; words: string[] }[];
}

/** Answers a case's request, with a model or with offline search. */
export type Respondent = (test: Case, session: Session) => Promise<Observation>;

/** The model gave no usable answer. This does not count as a failure of the endpoint. */
export class BadReplyError extends Error {}

export interface CaseResult {
  id: string;
  /** "missed" is a failure that only lowers the score. "error" means that the case could not be run. */
  status: "passed" | "failed" | "missed" | "skipped" | "error";
  /** With `--against`, set for a failed case that passes with the skills of the ref. */
  regressed?: true;
  loaded: string[];
  problems: string[];
  /** The expectations that an offline run skipped, because they need a model. */
  unchecked?: string[];
  /** The words that search matched. Set for a case that failed offline. */
  matches?: Observation["matches"];
  /** The number of runs. Set, with `passRate`, for a case that ran more than once. */
  runs?: number;
  passRate?: number;
}

export const countWithStatus = (results: CaseResult[], status: CaseResult["status"]): number =>
  results.filter((result) => result.status === status).length;

function problemsOf(test: Case, { loaded, tools, answer }: Observation, offered: string[]): string[] {
  const { expected_skills: expected, unexpected_skills: unexpected = [] } = test;
  const others = loaded.filter((name) => !expected?.includes(name));
  const instead = others.length > 0 ? `${others.join(", ")} won instead` : "nothing took its place";
  const lacking = (wanted: string[] | undefined, isThere: (each: string) => boolean): string[] =>
    (wanted ?? []).filter((each) => !isThere(each));
  return [
    ...lacking(expected, (name) => [name, ...(test.alternatives ?? [])].some((each) => loaded.includes(each))).map(
      (name) => `expected ${name}, but ${instead}`,
    ),
    ...(expected?.length === 0 && loaded.length > 0 ? [`expected no skill, but got ${loaded.join(", ")}`] : []),
    ...lacking(unexpected, (name) => !loaded.includes(name)).map((name) => `${name} should not have been loaded`),
    ...lacking(test.expected_tools, (name) => tools?.includes(name) ?? true).map((name) =>
      offered.includes(name)
        ? `${name} was not called`
        : `${name} is not among the model's tools (${offered.join(", ") || "none"})`,
    ),
    ...lacking(test.expected_contains, (part) => answer?.toLowerCase().includes(part.toLowerCase()) ?? true).map(
      (part) => `the answer lacks "${part}"`,
    ),
  ];
}

function judge(test: Case, seen: Observation, session: Session): CaseResult {
  const { id } = test;
  const isJudged = seen.answer !== undefined || test.expected_skills || test.unexpected_skills?.length;
  if (!isJudged) return { id, status: "skipped", loaded: [], problems: ["it needs a model"] };
  const problems = problemsOf(test, seen, Object.keys(session.tools()));
  const unchecked = (["expected_tools", "expected_contains"] as const).filter(
    (key) => test[key]?.length && seen.answer === undefined,
  );
  return {
    id,
    status: problems.length > 0 ? "failed" : "passed",
    loaded: seen.loaded,
    problems,
    ...(problems.length > 0 && seen.matches && { matches: seen.matches }),
    ...(unchecked.length > 0 && { unchecked }),
  };
}

/** Merges the runs of a case into one result. Its details come from a run that had the same status. */
function combine(runs: CaseResult[], minPassRate: number): CaseResult {
  const first = (status: CaseResult["status"]): CaseResult | undefined => runs.find((run) => run.status === status);
  const unjudged = first("error") ?? first("skipped");
  if (unjudged || runs.length === 1) return unjudged ?? (runs[0] as CaseResult);
  const passRate = countWithStatus(runs, "passed") / runs.length;
  const shown = (passRate >= minPassRate && first("passed")) || (first("failed") as CaseResult);
  return { ...shown, runs: runs.length, passRate };
}

/** After this many errors in a row, the endpoint counts as down and the remaining runs are not started. */
export const MOST_ERRORS = 3;

export interface RunOptions {
  repeat: number;
  concurrency: number;
  minPassRate: number;
  onRun(done: number, total: number): void;
}

/** Starts every run, a few at a time. The results are in the order of the cases. */
export function runCases(
  cases: Case[],
  respond: Respondent,
  sessionFor: (test: Case) => Promise<Session>,
  { repeat, concurrency, minPassRate, onRun }: RunOptions,
): Promise<CaseResult>[] {
  let [errors, done] = [0, 0];
  async function runOnce(test: Case): Promise<CaseResult> {
    try {
      if (test.skipped) return { id: test.id, status: "skipped", loaded: [], problems: [test.skipped] };
      if (errors >= MOST_ERRORS) throw new Error(`not run, after ${MOST_ERRORS} errors in a row`);
      const session = await sessionFor(test);
      const seen = await respond(test, session);
      errors = 0;
      return judge(test, seen, session);
    } catch (error) {
      errors = error instanceof BadReplyError ? 0 : errors + 1;
      return { id: test.id, status: "error", loaded: [], problems: [messageOf(error)] };
    } finally {
      onRun(++done, repeat * cases.length);
    }
  }
  const limit = pLimit(concurrency);
  return cases.map(async (test) =>
    combine(await Promise.all(Array.from({ length: repeat }, () => limit(runOnce, test))), minPassRate),
  );
}
