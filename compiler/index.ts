import type { DiffReport } from "./diff/change.js";

export { type BuildOptions, type BuildResult, build, type CompileOptions } from "./pipeline/build.js";
export type { Diagnostic } from "./diagnostics/diagnostic.js";
export type { Change, DiffReport } from "./diff/change.js";
export { type CompileResult, compile, discoverSkills, type ParsedSkill, readSkill } from "./pipeline/read-skills.js";

/** What changed for the model between two outputs, each given as its folder or its manifest. */
export async function diff(before: string, after: string): Promise<DiffReport> {
  const [{ compareBuilds }, { readOutput }] = await Promise.all([
    import("./diff/compare.js"),
    import("./diff/read-output.js"),
  ]);
  return compareBuilds(readOutput(before), readOutput(after));
}
