/** Runs an agent's suites, and decides which failures fail the run. */

import type { Agent, TurnOptions } from "../../../runtime/api.js";
import type { Case } from "./cases.js";
import { type CaseResult, type Respondent, type RunOptions, runCases } from "./run.js";
import { type Suite, sessionsOf } from "./suites.js";

interface Options extends RunOptions {
  respond: Respondent;
  caller: TurnOptions;
  isOffline: boolean;
  against?: string;
}

/** `then` is the same case's result with the skills of the ref `against`. */
function verdictOn(now: CaseResult, then: CaseResult | undefined, mustPass: boolean, against?: string): CaseResult {
  if (then?.status === "error") return { ...then, problems: then.problems.map((each) => `at ${against}, ${each}`) };
  if (then?.status === "passed")
    return { ...now, status: "failed", regressed: true, problems: [`passed at ${against}`, ...now.problems] };
  return mustPass || now.status !== "failed" ? now : { ...now, status: "missed" };
}

/** Yields each case's result, in order. `former` is the agent at the ref, which is asked only about cases that fail now. */
export async function* judgeSuites(
  suites: Suite[],
  [former, agent]: [Agent | undefined, Agent],
  options: Options,
): AsyncGenerator<[Suite, CaseResult]> {
  const { respond, caller, isOffline, against } = options;
  const formerSkills = new Set((await former?.session(caller))?.skills.map(({ name }) => name));
  function askFormer(test: Case): Promise<CaseResult> | undefined {
    // A case that only keeps a new skill from loading would pass at the ref without saying anything.
    const isEmpty = !test.expected_skills && test.unexpected_skills?.every((name) => !formerSkills.has(name));
    if (!former || isEmpty) return undefined;
    return runCases([{ ...test, skipped: undefined }], respond, sessionsOf(former, caller), {
      ...options,
      onRun() {},
    })[0];
  }
  const cases = suites.flatMap((suite) => suite.cases);
  options.onRun(0, options.repeat * cases.length);
  const pending = runCases(cases, respond, sessionsOf(agent, caller), options).values();
  for (const suite of suites) {
    const mustPass = suite.of === "agent" || (suite.of === "skill" && !isOffline && against === undefined);
    for (const test of suite.cases) {
      const now = (await pending.next().value) as CaseResult;
      const then = now.status === "failed" || test.skipped ? await askFormer(test) : undefined;
      yield [suite, verdictOn(now, then, mustPass, against)];
    }
  }
}
