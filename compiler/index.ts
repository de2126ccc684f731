import type { DiffReport } from "./diff/change.js";

export { CompileError, type Diagnostic } from "./diagnostics/diagnostic.js";
export type { Change, DiffReport } from "./diff/change.js";
export { type BuildOptions, type BuildResult, build } from "./pipeline/build.js";
export { type CompileOptions, type CompileResult, compile } from "./pipeline/compile.js";
export { compileAgent } from "./pipeline/compile-agent.js";
export { type Compiler, createCompiler } from "./pipeline/create-compiler.js";
export { discoverSkills, type ParsedSkill, readSkill } from "./pipeline/read-skills.js";
export { UsageError } from "./util/errors.js";

/** Reports what changed for the model between two outputs. Each is the path of an output folder or its manifest. */
export async function diff(before: string, after: string): Promise<DiffReport> {
  return (await import("./pipeline/review.js")).diffOutputs(before, after);
}
