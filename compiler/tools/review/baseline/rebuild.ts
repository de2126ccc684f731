import { fs } from "../../../../runtime/adapters/node-builtins.js";
import { recordingDisk } from "../../../base/fs/disk.js";
import { UsageError } from "../../../base/fs/errors.js";
import { isInside, realPath, repositoryOf } from "../../../base/fs/paths.js";
import type { Compiled } from "../../../build/compile.js";
import { diagnose } from "../../../build/diagnose.js";
import { planProject } from "../../../build/plan.js";
import type { Code } from "../../../core/diagnostics/codes.js";
import { type Finding, type Report, reportTo } from "../../../core/diagnostics/report.js";
import { ACCEPT_DAMAGE } from "../../../core/model/damage.js";
import { loadProject } from "../../../core/project/load.js";
import type { Project } from "../../../core/project/project.js";
import { hasSources } from "../../../core/project/source-places.js";
import { type Baseline, NO_BUILD } from "../change.js";
import type { Copy } from "./copy.js";
import type { FormerLocation } from "./moved.js";
import type { Revision } from "./revision.js";
import { COMMIT_OUTPUT, uncertainInputs } from "./uncertain.js";

type Former = FormerLocation & { profile: string | undefined };

/** Loads the project from the copy. So are skill folders in the repository, even if given by absolute path. */
async function pastProject(
  former: Former,
  project: Project,
  { toCopy, folder: committed }: Copy,
  report: Report,
): Promise<Project> {
  const agent = former.agent && fs.existsSync(toCopy(former.agent)) ? toCopy(former.agent) : undefined;
  const { bundle, offline, onProgress } = project;
  const cwd = toCopy(former.library ?? former.root);
  const orLibrary = former.library !== undefined;
  const old = await loadProject(
    { cwd, agent, profile: former.profile, bundle, offline, onProgress, orLibrary },
    report,
  );
  const skillDirs = (old.readsOwnSkills ? old : project).skillDirs.map(({ label, path: folder }) => ({
    label: project.skillDirs.find((each) => each.path === folder)?.label ?? label,
    path: toCopy(folder),
  }));
  // A symlink in the copy may point out of it, for example to an installed package.
  const allowRoots = [...old.allowRoots, ...project.allowRoots, repositoryOf(project.root) ?? project.root];
  // A skill folder that the copy lacks is no error here, because `uncertainInputs` reports it.
  const rules = { ...old.rules, ...ACCEPT_DAMAGE, "missing-folder": "off" } as const;
  return { ...old, skillDirs, allowRoots, committed, workingRoot: project.root, rules };
}

/** Whether a read is no real input: a library probing for settings, a system file, or tsx's cache. */
const isIncidentalRead = (file: string, { folder }: Copy): boolean =>
  !isInside(file, folder) &&
  (!fs.existsSync(file) || /^\/(proc|sys|dev(?!\/shm))\/|[/\\]tsx(-[^/\\]+)?([/\\]|$)/.test(file));

const MAY_BE_MISSING_TODAY: Code[] = ["module-not-found", "source-unavailable", "invalid-lock"];

/** Builds the revision in its copy, and lists the inputs that could not be reproduced as they were. */
export async function rebuild(revision: Revision, former: Former, head: Compiled, copy: Copy): Promise<Baseline> {
  const findings: Finding[] = [];
  const seen = new Set<string>();
  const past = await pastProject(former, head.project, copy, reportTo(findings));
  const isEmpty = past.isValid && !hasSources(past);
  const plan = isEmpty ? undefined : await planProject(past, findings, { disk: recordingDisk(seen), trace: true });
  // A library's skill that could not be read then is shown whole, as a new one, so its error hides nothing.
  const errors = diagnose(findings, past, plan).filter(
    ({ severity }) => severity === "error" && !(past.isLibrary && plan),
  );

  const { files = [], others = [] } = plan?.moduleReads ?? {};
  const readByModules = files.map(realPath).filter((file) => !isIncidentalRead(file, copy));
  const inputs = [...new Set([...[...seen].map(realPath), ...readByModules])];
  const hasErrors = errors.length > 0;
  const rebuilt = { revision, root: former.root, copy, inputs, readByModules, others, hasErrors };
  const uncertain = uncertainInputs(rebuilt, head);

  const withoutCopy = (message: string): string => message.replaceAll(copy.folder, ".");
  // A build error is fatal, unless it may come from an input that is missing now.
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
