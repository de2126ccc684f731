import type { Agent } from "../../runtime/api.js";
import { someOf } from "../base/text/text.js";
import { type Compiled, type CompileOptions, compileToUse } from "../build/compile.js";
import { keepStdoutClean, note } from "./terminal.js";

export interface AgentFlags {
  agent?: string;
  subagent?: string;
  format?: "text" | "json";
}

/** Compiles for a command that only reads. It can do without those of a library's skills that have errors. */
export async function compileToRead(options: CompileOptions): Promise<Compiled> {
  const run = await compileToUse(options, { bears: "fatal" });
  const errors = run.diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0)
    note(
      `warning: ${someOf([...new Set(errors.map(({ file }) => file))])}: \`skillc lint\` finds errors, so skills may be missing.`,
    );
  return run;
}

/** Opens an agent and returns it, or its `--subagent`. Whatever its dynamic modules print goes to stderr. */
export async function chosenAgent(open: () => Promise<Agent>, { subagent }: { subagent?: string }): Promise<Agent> {
  keepStdoutClean();
  return (subagent?.split("/") ?? []).reduce((parent, name) => parent.subagent(name), await open());
}
