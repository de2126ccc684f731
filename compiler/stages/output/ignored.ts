import { path } from "../../../runtime/adapters/node-builtins.js";
import { realPath, relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { ignoreRulesFor } from "../../base/git/git.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { PlannedFile } from "../../core/model/plan.js";

/**
 * Reports the files that git would leave out of a commit of a generated folder, and returns their paths. Reports
 * nothing if git ignores `record`, because the folder is then not committed at all.
 */
export function reportIgnored(folder: string, record: string, files: readonly PlannedFile[], report: Report): string[] {
  const real = realPath(folder);
  const top = files.length > 0 && repositoryOf(real);
  if (!top) return [];
  const inRepository = relativeTo(top, real);
  const fullName = (name: string): string => `${inRepository}/${name}`;
  const names = files.map((file) => file.path);
  const rules = ignoreRulesFor([record, ...names].map(fullName), top);
  if (rules.size === 0 || rules.has(fullName(record))) return [];
  const ignored = names.filter((name) => rules.has(fullName(name)));
  const firstByRule = new Map(ignored.toReversed().map((name) => [rules.get(fullName(name)) as string, name]));
  for (const [rule, name] of firstByRule)
    report("ignored-output", { file: path.join(folder, name) }, rule, `/${inRepository}`);
  return ignored;
}
