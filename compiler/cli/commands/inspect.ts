import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { renderLoaded, TOOL_NAMES } from "../../../runtime/catalogue.js";
import { siblingsOf } from "../../../runtime/skill.js";
import { isFolder, namesIn } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { visible, visibleLine } from "../../base/text/visible.js";
import { agentOf } from "../../build/compile-agent.js";
import { diagnose } from "../../build/diagnose.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { plannedContent } from "../../core/model/plan.js";
import { guardSources } from "../../stages/output/guard.js";
import { finishKilledEdit, write } from "../../stages/output/writer.js";
import { listingsOf } from "../../stages/targets/limits.js";
import { resolvedPlan } from "../../tools/inspect/resolved.js";
import { survey } from "../../tools/inspect/survey.js";
import { surveyAsText } from "../../tools/inspect/table.js";
import { type AgentFlags, chosenAgent, compileToRead } from "../open-agent.js";
import { colorsFor, print, printJson, progress } from "../terminal.js";

/** A skill's name has no slash, and a folder that merely shares a skill's name holds no agent. */
const namesFolder = (operand: string): boolean =>
  /[/\\]|^\.\.?$/.test(operand) ||
  (isFolder(operand) && namesIn(operand).some((name) => /^(agent|skillc\.config\.json|instructions\.\w+)$/.test(name)));

export async function inspectCommand(
  [first, second]: (string | undefined)[],
  given: AgentFlags & { prompt?: boolean; html?: string; caller?: string },
): Promise<number> {
  const hasFolder = second !== undefined || (first !== undefined && given.agent === undefined && namesFolder(first));
  const [skill, flags] = hasFolder ? [second, { ...given, agent: first }] : [first, given];
  if ([skill, flags.prompt, flags.html].filter(Boolean).length > 1) {
    throw new UsageError("bad-call", "Give one of SKILL, --prompt and --html.");
  }
  const caller = flags.caller === undefined ? undefined : await (await import("../caller.js")).readCaller(flags.caller);
  progress("Inspecting…");
  if (flags.html) await finishKilledEdit(flags);
  const run = await compileToRead(flags);
  const { plan, project } = run;

  if (skill || flags.prompt) {
    const session = await (await chosenAgent(() => agentOf(run), flags)).session(caller);
    const handle = skill && session.getSkill(skill);
    const text = handle ? renderLoaded(await handle.body(), siblingsOf(handle), TOOL_NAMES) : session.systemPrompt();
    if (flags.format === "json") printJson({ ok: true, text });
    else print(visible(text).replace(/\n$/, ""));
    return 0;
  }

  const findings: Finding[] = [];
  if (flags.html) (await import("../../tools/lint/lint.js")).lintPlan(plan, project, reportTo(findings));
  const linted = diagnose(findings, project, plan);
  const shown = caller
    ? await resolvedPlan(plan, await chosenAgent(() => agentOf(run), {}), caller, flags.subagent)
    : plan;
  const found = survey(shown, project.root, [...run.diagnostics, ...linted]);
  if (flags.subagent) {
    found.agents = found.agents.filter(({ subagent }) => subagent === flags.subagent);
    if (found.agents.length === 0) throw new UsageError("bad-call", `There is no subagent "${flags.subagent}".`);
  }
  if (flags.html) {
    guardSources(path.resolve(flags.html), project);
    if (fs.existsSync(flags.html) && !/\.html?$/i.test(flags.html)) {
      throw new UsageError("unsafe-output", `${flags.html} exists and is not an HTML file. Choose another name.`);
    }
    const page = (await import("../../tools/inspect/page.js")).surveyAsHtml(found, shown);
    const file = realPath(path.resolve(flags.html));
    const folder = path.dirname(file);
    await write(folder, [{ folder, steps: [plannedContent(path.basename(file), page)], expected: new Map() }]);
  }
  const listings = flags.subagent ? [] : listingsOf(plan.manifest, project.targets);
  if (flags.format === "json") {
    const agents = found.agents.map((agent) => ({
      ...agent,
      skills: agent.skills.map(({ text: _text, ...cost }) => cost),
    }));
    printJson({
      ok: true,
      agents,
      sources: found.sources,
      findings: found.findings,
      ...(listings.length > 0 && { listings }),
    });
  } else print(flags.html ? `Wrote ${visibleLine(flags.html)}` : surveyAsText(found, listings, colorsFor("stdout")));
  return 0;
}
