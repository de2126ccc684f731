import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Agent, TurnOptions } from "../../../runtime/api.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { type Compiled, compileToUse } from "../../build/compile.js";
import { agentOf } from "../../build/compile-agent.js";
import { agentAt } from "../../core/model/static-agent.js";
import { evalsFile } from "../../core/project/source-places.js";
import { lexical } from "../../tools/evals/lexical.js";
import { asJunit, explain, summaryOf } from "../../tools/evals/report.js";
import type { CaseResult, RunOptions } from "../../tools/evals/run.js";
import { nearlyEvals, SKILL_EVALS } from "../../tools/evals/skill-cases.js";
import { type Suite, sessionsOf, suitesOf } from "../../tools/evals/suites.js";
import { judgeSuites } from "../../tools/evals/verdicts.js";
import { readCaller } from "../caller.js";
import { chatFor, type ModelFlags } from "../model.js";
import { type AgentFlags, chosenAgent, compileToRead } from "../open-agent.js";
import { openWorkspace } from "../projects.js";
import { colorsFor, note, print, printJson, progress } from "../terminal.js";

interface EvalFlags extends Omit<AgentFlags, "format">, Omit<RunOptions, "onRun">, ModelFlags {
  format: "text" | "json" | "junit";
  caller?: string;
  tag?: string[];
  against?: string;
  all?: boolean;
}

const OFFLINE_NOTICE =
  "Ranked offline by keyword search, without a model. To test a real model, pass --model and --base-url.";

function showResult(result: CaseResult): void {
  const { id, status, loaded, problems, unchecked, runs, passRate = 0 } = result;
  const { green, red, yellow, dim } = colorsFor("stdout");
  const paint = { passed: green, failed: red, error: red, missed: yellow, skipped: yellow }[status];
  const detail = problems.length > 0 ? visibleLine(explain(result)) : dim(visibleLine(loaded.join(", ") || "no skill"));
  const rate = runs ? ` (${Math.round(passRate * runs)} of ${runs} runs passed)` : "";
  const rest = unchecked ? dim(` (not checked offline: ${unchecked.join(", ")})`) : "";
  print(`  ${paint(status.padEnd(7))} ${visibleLine(id)}${rate}: ${detail}${rest}`);
}

type Member = { name?: string; cwd?: string };

/** A project's agent with its cases. `project` is its folder in a workspace. */
interface Subject {
  project?: string;
  run: Compiled;
  agent: Agent;
  suites: Suite[];
}

/** Compiles a project and reads its cases. Among the projects of a workspace, one may have none. */
async function openSubject(flags: EvalFlags, caller: TurnOptions, { name, cwd }: Member): Promise<Subject[]> {
  // A gate must not pass because a skill, and so its cases, could not be read.
  const options = { ...flags, cwd };
  const run = await (flags.against === undefined
    ? compileToRead(options)
    : compileToUse(options, { bears: "non-fatal" }));
  const chosen = agentAt(run.plan.manifest, flags.subagent);
  const file = evalsFile(run.project, flags.subagent?.split("/") ?? []);
  const hasCases =
    fs.existsSync(file) || chosen?.agent.skills.some(({ files }) => nearlyEvals(files.map((each) => each.path)));
  if (name && !hasCases) return [];
  const agent = await chosenAgent(() => agentOf(run), flags);
  if (!hasCases || !chosen)
    throw new UsageError(
      "bad-call",
      `There is no ${relativeTo(process.cwd(), file)}, and no skill has ${SKILL_EVALS}.`,
    );
  // A model costs money, so it gets other people's cases only when they are asked for.
  const suites = (await suitesOf(run, chosen, sessionsOf(agent, caller), { note, tags: flags.tag })).flatMap(
    (suite) => {
      const cases = suite.cases.filter(({ tags }) => !flags.tag || flags.tag.some((tag) => tags?.includes(tag)));
      const isWanted = suite.of !== "source" || !flags.model || flags.tag;
      return isWanted && (cases.length > 0 || suite.of === "agent") ? { ...suite, cases } : [];
    },
  );
  return [{ project: name, run, agent, suites }];
}

/** Calls `work` with the agent as it was at `--against`, or with nothing if there is no such ref or was no such agent. */
async function withFormerAgent(flags: EvalFlags, run: Compiled, work: (agent?: Agent) => Promise<void>): Promise<void> {
  const { against } = flags;
  if (against === undefined) return work();
  const { withBaseline } = await import("../../tools/review/baseline/baseline.js");
  await withBaseline({ ...flags, against }, run, note, async ({ side, uncertain }) => {
    for (const { input, cause } of uncertain) note(`warning: ${input}: ${cause}`);
    const existed = agentAt(side.manifest, flags.subagent);
    await work(existed ? await chosenAgent(() => agentOf({ plan: side, project: run.project }), flags) : undefined);
  });
}

export async function evalCommand(flags: EvalFlags): Promise<number> {
  const isOffline = flags.model === undefined && flags.baseUrl === undefined;
  const model = isOffline ? undefined : (await import("../../tools/evals/model.js")).modelAt(await chatFor(flags));
  const caller = flags.caller === undefined ? {} : await readCaller(flags.caller);
  const subjects: Subject[] = [];
  for (const member of (flags.all && (await openWorkspace(flags))?.projects) || [{}])
    subjects.push(...(await openSubject(flags, caller, member)));
  if (subjects.length === 0) throw new UsageError("bad-call", "No project has an evals.yaml.");
  if (subjects.every(({ suites }) => suites.every(({ cases }) => cases.length === 0))) {
    const none = `There is no case to run.${flags.model ? " To run those of a source's skill, name it with --tag." : ""}`;
    throw new UsageError("bad-call", flags.tag ? `No case has the tag ${flags.tag.join(" or ")}.` : none);
  }

  const isText = flags.format === "text";
  const method = flags.model ? `Asked the model ${flags.model}.` : OFFLINE_NOTICE;
  if (isText) print(visibleLine(method));
  const byFile = new Map<string, CaseResult[]>();
  const onRun = (done: number, total: number): void => progress(`${done} of ${plural(total, "run")}`);
  for (const { project, run, agent, suites } of subjects) {
    if (isText && project) print(visibleLine(project));
    const respond = model ?? lexical(run.project.indexBodies);
    await withFormerAgent(flags, run, async (former) => {
      const options = { ...flags, onRun, respond, caller, isOffline };
      for await (const [{ of, file }, result] of judgeSuites(suites, [former, agent], options)) {
        // A collection has hundreds of cases, and old misses would bury what a change has broken.
        const isQuiet = result.status === "passed" || (result.status === "missed" && flags.against !== undefined);
        if (isText && (of === "agent" || !isQuiet)) showResult(result);
        const key = path.posix.join(project ?? "", file);
        const placed = { ...(project && { project }), ...result, file };
        if (!byFile.get(key)?.push(placed)) byFile.set(key, [placed]);
      }
    });
  }
  const results = [...byFile.values()].flat();
  const { code, text, totals } = summaryOf(results, flags.against !== undefined);
  if (isText) print(text);
  else if (flags.format === "junit") print(asJunit(byFile));
  else printJson({ ok: code === 0, mode: flags.model ? "model" : "lexical", method, ...totals, cases: results });
  return code;
}
