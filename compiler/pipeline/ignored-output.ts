import { path } from "../../runtime/adapters/node-builtins.js";
import type { Report } from "../diagnostics/codes.js";
import type { PlannedFile } from "../model/plan.js";
import { realPath, relativeTo, repositoryOf } from "../util/disk.js";
import { ignoreRulesFor } from "../util/git.js";

/** Reports the files that git would leave out of a commit of a generated folder. Where it ignores `record`, there is none. */
export function reportIgnored(
  folder: string,
  record: string,
  files: readonly Pick<PlannedFile, "path">[],
  report: Report,
): void {
  const real = realPath(folder);
  const top = repositoryOf(real);
  if (!top) return;
  const prefix = `${relativeTo(top, real)}/`;
  const rules = ignoreRulesFor(
    [record, ...files.map((file) => file.path)].map((name) => prefix + name),
    top,
  );
  if (rules.has(prefix + record)) return;
  const told = new Set<string>();
  for (const [name, rule] of rules) {
    if (!told.has(rule))
      report("ignored-output", { file: path.join(folder, name.slice(prefix.length)) }, rule, `/${prefix.slice(0, -1)}`);
    told.add(rule);
  }
}
