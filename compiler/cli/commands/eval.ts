import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Session, TurnOptions } from "../../../runtime/api.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { compileOrThrow } from "../../build/compile.js";
import { agentOf } from "../../build/compile-agent.js";
import { failureOf } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { evalsFile } from "../../core/project/source-places.js";
import { type Case, knownSkills, readCases } from "../../tools/evals/cases.js";
import { lexical } from "../../tools/evals/lexical.js";
import { asJunit, explain } from "../../tools/evals/report.js";
import { type CaseResult, countWithStatus, type Respondent, type RunOptions, runCases } from "../../tools/evals/run.js";
import { readCaller } from "../caller.js";
import { chatFor, type ModelFlags } from "../model.js";
import { type AgentFlags, chosenAgent, chosenEntry } from "../open-agent.js";
import { openWorkspace } from "../projects.js";
import { colorsFor, print, printJson, progress } from "../terminal.js";

interface EvalFlags extends Omit<AgentFlags, "format">, Omit<RunOptions, "onRun">, ModelFlags {
  format: "text" | "json" | "junit";
  caller?: string;
  tag?: string[];
  all?: boolean;
}

const OFFLINE_NOTICE =
  "Ranked offline by lexical search, without a model. To test a real model, pass --model and --base-url.";

function showResult(result: CaseResult): void {
  const { id, status, loaded, problems, unchecked, runs, passRate = 0 } = result;
  const { green, red, yellow, dim } = colorsFor("stdout");
  const paint = { passed: green, failed: red, error: red, skipped: yellow }[status];
  const detail = problems.length > 0 ? visibleLine(explain(result)) : dim(visibleLine(loaded.join(", ") || "no skill"));
  const rate = runs ? ` (${Math.round(passRate * runs)} of ${runs} runs passed)` : "";
  const rest = unchecked ? dim(` (not checked offline: ${unchecked.join(", ")})`) : "";
  print(`  ${paint(status.padEnd(7))} ${visibleLine(id)}${rate}: ${detail}${rest}`);
}

interface Suite {
  /** In a workspace, the project's folder. */
  project?: string;
  /** The path of evals.yaml, relative to the project folder. */
  file: string;
  cases: Case[];
  offline: Respondent;
  sessionFor(each: Case): Promise<Session>;
}

/** Compiles a project and reads its cases. Among the projects of a workspace, one may have none. */
async function openSuite(
  flags: EvalFlags,
  caller: TurnOptions,
  { name, cwd }: { name?: string; cwd?: string },
): Promise<Suite[]> {
  const run = await compileOrThrow({ ...flags, cwd, bundle: false });
  const { project } = run;
  const file = evalsFile(project, flags.subagent?.split("/") ?? []);
  if (name && !fs.existsSync(file)) return [];
  const agent = await chosenAgent(() => agentOf(run), flags);
  if (!fs.existsSync(file)) throw new UsageError("bad-call", `There is no ${relativeTo(process.cwd(), file)}.`);

  const findings: Finding[] = [];
  const sessionFor = ({ auth = caller.auth, channel = caller.channel }: Case): Promise<Session> =>
    agent.session({ ...caller, auth, channel });
  const dynamic = chosenEntry(run.plan.manifest, flags)?.dynamic ?? [];
  const all = await readCases(file, (cases) => knownSkills(cases, sessionFor, dynamic), reportTo(findings));
  if (findings.length > 0) throw failureOf(findings, project.root);
  const cases = all.filter(({ tags }) => !flags.tag || flags.tag.some((tag) => tags?.includes(tag)));
  return [
    { project: name, file: relativeTo(project.root, file), cases, offline: lexical(project.indexBodies), sessionFor },
  ];
}

export async function evalCommand(flags: EvalFlags): Promise<number> {
  const isOffline = flags.model === undefined && flags.baseUrl === undefined;
  const model = isOffline ? undefined : (await import("../../tools/evals/model.js")).modelAt(await chatFor(flags));
  const caller = flags.caller === undefined ? {} : await readCaller(flags.caller);
  const suites: Suite[] = [];
  for (const place of (flags.all && (await openWorkspace(flags))?.projects) || [{}])
    suites.push(...(await openSuite(flags, caller, place)));
  if (suites.length === 0) throw new UsageError("bad-call", "No project has an evals.yaml.");
  if (suites.every(({ cases }) => cases.length === 0))
    throw new UsageError("bad-call", `No case has the tag ${flags.tag?.join(" or ")}.`);

  const isText = flags.format === "text";
  const method = flags.model ? `Asked the model ${flags.model}.` : OFFLINE_NOTICE;
  if (isText) print(visibleLine(method));
  const byFile = new Map<string, CaseResult[]>();
  const onRun = (done: number, total: number): void => progress(`${done} of ${plural(total, "run")}`);
  for (const { project, file, cases, offline, sessionFor } of suites) {
    if (isText && project) print(visibleLine(project));
    const own: CaseResult[] = [];
    onRun(0, flags.repeat * cases.length);
    for await (const result of runCases(cases, model ?? offline, sessionFor, { ...flags, onRun })) {
      if (isText) showResult(result);
      own.push({ ...(project && { project }), ...result });
    }
    byFile.set(path.posix.join(project ?? "", file), own);
  }
  const results = [...byFile.values()].flat();
  const count = (status: CaseResult["status"]): number => countWithStatus(results, status);
  const [passed, failed, skipped, errors] = [count("passed"), count("failed"), count("skipped"), count("error")];
  const notJudged = [skipped && `${skipped} skipped`, errors && plural(errors, "error")].filter(Boolean);
  // A run in which every case was skipped must not count as a success.
  const code = errors > 0 || skipped === results.length ? 2 : Number(failed > 0);
  const mode = flags.model ? "model" : "lexical";
  const rates = results.flatMap((result) => result.passRate ?? []);
  const passRate = rates.length > 0 ? rates.reduce((sum, rate) => sum + rate) / rates.length : undefined;
  const ofRuns = passRate === undefined ? "" : `; ${Math.round(100 * passRate)}% of runs passed`;
  if (isText) print([`${passed} passed`, `${failed} failed`, ...notJudged].join(", ") + ofRuns);
  else if (flags.format === "junit") print(asJunit(byFile));
  else printJson({ ok: code === 0, mode, method, passed, failed, skipped, errors, passRate, cases: results });
  return code;
}
