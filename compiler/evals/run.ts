import type { Session } from "../../runtime/api.js";
import { messageOf } from "../../runtime/errors.js";
import { PARTIAL, termsOf } from "../../runtime/terms.js";
import type { Case } from "./cases.js";

/** What came of one request. Search alone calls no tools and gives no answer. */
export interface Observation {
  loaded: string[];
  tools?: string[];
  answer?: string;
}

export type Respondent = (test: Case, session: Session) => Promise<Observation>;

export interface CaseResult {
  id: string;
  /** An "error" is the run's, and says nothing about the case. */
  status: "passed" | "failed" | "skipped" | "error";
  loaded: string[];
  problems: string[];
  /** The expectations that only a model can be held to, in an offline run. */
  unchecked?: string[];
}

/** Takes search's best matches as loaded, as many as the case expects. A match needs a whole word in common. */
export const lexical: Respondent = async ({ input, expected_skills: expected = [] }, session) => {
  const words = new Set(termsOf(input).filter((term) => !term.startsWith(PARTIAL)));
  const matches = (await session.search(input, { limit: Math.max(1, expected.length) })).filter(({ name }) => {
    const { description, category = "", tags, examples } = session.getSkill(name);
    return termsOf([name, description, category, ...tags, ...examples].join(" ")).some((term) => words.has(term));
  });
  return { loaded: matches.map(({ name }) => name) };
};

function problemsOf(test: Case, { loaded, tools, answer }: Observation, offered: string[]): string[] {
  const { expected_skills: expected, unexpected_skills: unexpected = [] } = test;
  const others = loaded.filter((name) => !expected?.includes(name));
  const instead = others.length > 0 ? `${others.join(", ")} won instead` : "nothing took its place";
  const lacking = (wanted: string[] | undefined, isThere: (each: string) => boolean): string[] =>
    (wanted ?? []).filter((each) => !isThere(each));
  return [
    ...lacking(expected, (name) => loaded.includes(name)).map((name) => `expected ${name}, but ${instead}`),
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

/** An endpoint that fails this often in a row is down. */
const MOST_ERRORS = 3;

export async function* runCases(
  cases: Case[],
  respond: Respondent,
  sessionFor: (test: Case) => Promise<Session>,
): AsyncGenerator<CaseResult> {
  let errors = 0;
  for (const test of cases) {
    const { id } = test;
    try {
      if (errors >= MOST_ERRORS) throw new Error(`not run, after ${MOST_ERRORS} errors in a row`);
      const session = await sessionFor(test);
      const seen = await respond(test, session);
      errors = 0;
      const problems = problemsOf(test, seen, Object.keys(session.tools()));
      const unchecked = (["expected_tools", "expected_contains"] as const).filter(
        (key) => test[key]?.length && seen.answer === undefined,
      );
      const isJudged = seen.answer !== undefined || test.expected_skills || test.unexpected_skills?.length;
      const status = problems.length > 0 ? "failed" : "passed";
      if (!isJudged) yield { id, status: "skipped", loaded: [], problems: ["it needs a model"] };
      else yield { id, status, loaded: seen.loaded, problems, ...(unchecked.length > 0 && { unchecked }) };
    } catch (error) {
      errors++;
      yield { id, status: "error", loaded: [], problems: [messageOf(error)] };
    }
  }
}
