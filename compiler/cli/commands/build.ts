import { build } from "../../build/build.js";
import { failureCodeOf } from "../findings.js";
import { openWorkspace } from "../projects.js";
import { type BuildFlags, buildDocument, showBuild } from "../show-build.js";
import { printJson, progress } from "../terminal.js";

export async function buildCommand(flags: BuildFlags): Promise<number> {
  progress(flags.check ? "Checking…" : "Building…");
  const start = Date.now();
  const mayCoverAll = flags.all || (flags.check && flags.out === undefined);
  const workspace = mayCoverAll && (await openWorkspace(flags));
  if (workspace) return (await import("./build-all.js")).buildAll(workspace, flags);
  const run = await build(flags);
  if (flags.format === "json") printJson(buildDocument(run));
  else showBuild(run, flags, Date.now() - start);
  return run.ok ? 0 : failureCodeOf(run.diagnostics);
}
