import { fs } from "../../../runtime/adapters/node-builtins.js";
import { type Code, type Finding, type Report, reportTo } from "../../diagnostics/codes.js";
import { type Baseline, NO_BUILD } from "../../diff/change.js";
import { ACCEPT_DAMAGE } from "../../model/damage.js";
import { hasSources, loadProject, type Project } from "../../project/project.js";
import { isInside, realPath, recordingDisk, repositoryOf } from "../../util/disk.js";
import { UsageError } from "../../util/errors.js";
import type { Compiled } from "../compile.js";
import { diagnose } from "../diagnose.js";
import { planProject } from "../plan.js";
import { type Copy, copyRevision } from "./copy.js";
import type { Former } from "./moved.js";
import type { Revision } from "./revision.js";
import { COMMIT_OUTPUT, uncertainInputs } from "./uncertain.js";

/** The project as the copy has it. Skill folders in the repository are read from the copy, however they are named. */
async function pastProject(former: Former, project: Project, { toCopy }: Copy, report: Report): Promise<Project> {
  const agent = former.agent && fs.existsSync(toCopy(former.agent)) ? toCopy(former.agent) : undefined;
  const { bundle, offline, onProgress } = project;
  const old = await loadProject({ cwd: toCopy(former.root), agent, bundle, offline, onProgress }, report);
  const skillDirs = (old.readsOwnSkills ? old : project).skillDirs.map(({ label, path: folder }) => ({
    label: project.skillDirs.find((each) => each.path === folder)?.label ?? label,
    path: toCopy(folder),
  }));
  // A link in the copy may lead out of it: to an installed package, for one.
  const allowRoots = [...old.allowRoots, ...project.allowRoots, repositoryOf(project.root) ?? project.root];
  // A folder that the copy lacks is judged with the other inputs.
  return { ...old, skillDirs, allowRoots, rules: { ...old.rules, ...ACCEPT_DAMAGE, "missing-folder": "off" } };
}

/** A library may look for its settings all over the machine, and tsx keeps a cache. Neither is an input. */
const isStray = (file: string, { folder }: Copy): boolean =>
  !isInside(file, folder) && (!fs.existsSync(file) || /^\/(proc|sys|dev)\/|[/\\]tsx(-[^/\\]+)?([/\\]|$)/.test(file));

const MAY_BE_MISSING_TODAY: Code[] = ["module-not-found", "source-unavailable", "invalid-lock"];

/** Builds the revision in `scratch`, and says which of its inputs could not be had as they were. */
export async function rebuild(revision: Revision, former: Former, head: Compiled, scratch: string): Promise<Baseline> {
  const copy = copyRevision(revision, [former.root, realPath(head.project.root)], scratch);
  const findings: Finding[] = [];
  const seen = new Set<string>();
  const past = await pastProject(former, head.project, copy, reportTo(findings));
  const isEmpty = past.isValid && !hasSources(past);
  const plan = isEmpty ? undefined : await planProject(past, findings, { disk: recordingDisk(seen), trace: true });
  const errors = diagnose(findings, past, plan).filter(({ severity }) => severity === "error");

  const { files = [], others = [] } = plan?.moduleReads ?? {};
  const readByModules = files.map(realPath).filter((file) => !isStray(file, copy));
  const inputs = [...new Set([...[...seen].map(realPath), ...readByModules])];
  const hasErrors = errors.length > 0;
  const uncertain = uncertainInputs(
    { revision, root: former.root, copy, inputs, readByModules, others, hasErrors },
    head,
  );

  const withoutCopy = (message: string): string => message.replaceAll(copy.folder, ".");
  // An error is the ref's own fault unless something that it needed is missing.
  const [first] = errors;
  if (first && uncertain.length === 0 && !errors.some(({ code }) => MAY_BE_MISSING_TODAY.includes(code))) {
    throw new UsageError("bad-call", `${revision.label} does not build: ${first.file}: ${withoutCopy(first.message)}`);
  }
  for (const { file, code, message } of new Map(
    errors.map((each) => [each.code === "source-unavailable" ? each.message : each.file, each]),
  ).values()) {
    const cause = `This cannot be built as it was at ${revision.label}: ${withoutCopy(message)}`;
    uncertain.push({ input: file, cause, remedy: COMMIT_OUTPUT, state: code });
  }
  return { side: plan ?? NO_BUILD, uncertain };
}
