import type { DiffReport } from "./tools/review/change.js";

export { UsageError } from "./base/fs/errors.js";
export { type BuildOptions, type BuildResult, build } from "./build/build.js";
export { type CompileOptions, type CompileResult, compile } from "./build/compile.js";
export { compileAgent } from "./build/compile-agent.js";
export { type Compiler, createCompiler } from "./build/create-compiler.js";
export { discoverSkills, type ParsedSkill, readSkill } from "./build/read-skills.js";
export { CompileError, type Diagnostic } from "./core/diagnostics/diagnostic.js";
export type { Change, DiffReport } from "./tools/review/change.js";

/** Reports what changed for the model between two outputs. Each is the path of an output folder or its manifest. */
export async function diff(before: string, after: string): Promise<DiffReport> {
  return (await import("./tools/review/outputs.js")).diffOutputs(before, after);
}
