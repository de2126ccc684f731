import type { CallOptions, Extension, ExtensionHost } from "../api.js";
import { isForModel, joinParts } from "../catalogue.js";
import { unlessAborted } from "../deadline.js";
import { noSuch } from "../nearest.js";
import { need } from "../options.js";
import { findPath } from "../paths.js";
import { type SkillHandle, siblingsOf } from "../skill.js";
import { denied, noFile, type ToolFailure } from "../tools.js";
import { defineTool } from "./define-tool.js";

export interface ScriptResult {
  /** `null` for a script that did not end by itself. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** A sentence that says how the runner intervened, such as by stopping the script at a limit. */
  problem?: string;
}

/** Runs one file of a skill. `path` is among `skill.files`, and `args` are the model's, to be passed on as text. */
export type ScriptRunner = (
  script: { skill: SkillHandle; path: string; args: string[] } & CallOptions,
) => Promise<ScriptResult>;

const TOOL = "run_skill_script";
const LONGEST_STREAM = 10_000;

/** Cuts the middle out of long output. The start says what a script was doing, and the end how that went. */
function clip(text: string): string {
  if (text.length <= LONGEST_STREAM) return text;
  const [start, end] = [text.slice(0, LONGEST_STREAM / 2), text.slice(-LONGEST_STREAM / 2)];
  return `${start}\n[${text.length - LONGEST_STREAM} characters left out]\n${end}`.toWellFormed();
}

function answerTo({ exitCode, stdout, stderr, problem }: ScriptResult): string | ToolFailure {
  const status =
    [problem, exitCode !== null && `Exit code ${exitCode}.`].filter(Boolean).join(" ") || "The script was stopped.";
  const text = joinParts([status, stdout && `stdout:\n${clip(stdout)}`, stderr && `stderr:\n${clip(stderr)}`]);
  return exitCode === 0 ? text : { error: text };
}

async function runScript(
  run: ScriptRunner,
  host: ExtensionHost,
  name: string,
  asked: string,
  args: string[],
  call: CallOptions,
): Promise<string | ToolFailure> {
  const { session } = host;
  const skill = await session.openSkill(name, call);
  if (!skill) {
    const known = session.skills.filter(isForModel).map((each) => each.name);
    return known.includes(name) ? denied(name) : { error: noSuch("skill", name, known) };
  }
  const siblings = siblingsOf(skill);
  const path = findPath(asked, siblings);
  if (!path) return noFile(asked, siblings);
  if (args.some((each) => each.includes("\0"))) return { error: "An argument cannot hold a NUL character." };
  try {
    const start = (): Promise<ScriptResult> => run({ skill, path, args, ...(call.signal && call) });
    const work = (): Promise<ScriptResult> =>
      unlessAborted(call.signal, start, "extension-failed", `${path} did not end`);
    const result = await host.observe(
      { type: "script", tool: TOOL, skill: skill.name, sha256: skill.sha256, path },
      work,
      call,
    );
    need(result?.exitCode === null || Number.isInteger(result?.exitCode), "run", "a function that gives an exitCode");
    if (result.problem) host.report(new Error(`${path} of the skill "${skill.name}": ${result.problem}`));
    return answerTo(result);
  } catch (error) {
    // Only the host gets the cause, because it may name a server or a key.
    host.report(error);
    return { error: `${path} cannot be run at the moment.` };
  }
}

/** Adds the tool `run_skill_script`. `run` is the host's sandbox. */
export function scripts({ run }: { run: ScriptRunner }): Extension {
  need(typeof run === "function", "run", "a function");
  const toolFor = (host: ExtensionHost) =>
    defineTool({
      description: "Run one of the scripts that a skill lists, and get its output. Load the skill first to learn how.",
      input: {
        name: "The skill's name",
        path: "The script's path, as the skill lists it",
        args: ["Its arguments, one by one. No shell reads them"],
      },
      run: ({ name, path, args }, call) => runScript(run, host, name, path, args, call),
    });
  return {
    tools: (host, isFixed) =>
      Object.fromEntries(isFixed || host.session.skills.length > 0 ? [[TOOL, toolFor(host)]] : []),
  };
}
