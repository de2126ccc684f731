/** Gets the baseline of `diff --against`: the agent as it was at a git ref. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../../../runtime/manifest.js";
import { withScratch } from "../../../base/fs/disk.js";
import { realPath } from "../../../base/fs/paths.js";
import type { Compiled } from "../../../build/compile.js";
import { profilesIn } from "../../../core/project/layers.js";
import { outputOf } from "../../../core/project/load.js";
import {
  defaultProject,
  folderAt,
  nameOfProfile,
  type Project,
  type ProjectOptions,
} from "../../../core/project/project.js";
import { settingsAt } from "../../../core/project/workspace.js";
import { type Baseline, NO_BUILD } from "../change.js";
import { committedOutput } from "./committed.js";
import { type Copy, copyRevision } from "./copy.js";
import { deployedInputs } from "./deployed.js";
import { findFormerLocation } from "./moved.js";
import { rebuild } from "./rebuild.js";
import { type Against, openRevision, type Revision } from "./revision.js";
import { varyingModules } from "./varying.js";

/** The default output folder of the project at `root`, as the revision's own config has it. */
function outputAt(root: string, revision: Revision): string {
  const { out } = settingsAt(root, revision);
  return typeof out === "string" ? folderAt(out.trim(), root, root).path : defaultProject(root).out;
}

/** The default output folder, which may be given, and those of the revision's profiles. */
export const outputsAt = (root: string, revision: Revision, out = outputAt(root, revision)): string[] =>
  [undefined, ...profilesIn(settingsAt(root, revision))].map((profile) => realPath(outputOf(out, profile)));

interface BaselineOptions {
  /** The folder for the baselines' files. It must outlive the results. */
  scratch: string;
  /** The folder that the command line named. */
  named: string | undefined;
  /** The default output folder, if the command line named it. */
  out: string | undefined;
  note(text: string): void;
}

export interface Baselines {
  /** Where the project was, if it existed, and its output folders. */
  former?: { root: string; outs: string[] };
  /** Reads a profile's committed output, or builds it if there is none. For a new profile, that is the default's. */
  of(head: Compiled, changedVariables: string[]): Promise<Baseline>;
}

export function baselinesAt(revision: Revision, project: Project, options: BaselineOptions): Baselines {
  const { scratch, named, out, note } = options;
  // If that was a project folder, the config at the ref says where the agent was.
  const isAgentExplicit = named === project.agent.path;
  const root = realPath(project.root);
  const defaultOut = (folder: string): string =>
    out === undefined ? outputAt(folder, revision) : path.join(folder, path.relative(root, realPath(out)));
  const isCommitted = (output: string): boolean => revision.has(path.join(realPath(output), MANIFEST_FILE));
  const found: ReturnType<typeof findFormerLocation> =
    !project.isLibrary && isCommitted(defaultOut(root))
      ? { former: { root, agent: isAgentExplicit ? realPath(project.agent.path) : undefined }, uncertain: [] }
      : findFormerLocation(revision, project, isAgentExplicit, note);
  const { former } = found;
  let copy: Copy | undefined;

  async function of(head: Compiled, changedVariables: string[]): Promise<Baseline> {
    const varying = varyingModules(revision, head, changedVariables);
    if (!former) return { side: NO_BUILD, uncertain: [...found.uncertain, ...varying] };
    const profile = profilesIn(settingsAt(former.root, revision)).find((name) => name === head.project.profile);
    const output = realPath(outputOf(defaultOut(former.root), profile));
    const isBuilt = project.isLibrary || !isCommitted(output);
    if (isBuilt && !copy) {
      if (!project.isLibrary)
        note(`${revision.label} has no committed output, so it is built in a temporary folder. That runs its modules.`);
      copy = copyRevision(revision, [former.root, root], path.join(scratch, "copy"));
    }
    const { side, uncertain } = !isBuilt
      ? committedOutput(
          revision,
          output,
          former.root,
          head,
          path.join(scratch, `output-${nameOfProfile(head.project)}`),
        )
      : await rebuild(revision, { ...former, profile }, head, copy as Copy);
    const all = [...found.uncertain, ...uncertain, ...varying, ...deployedInputs(revision, former.root, head)];
    // A static and a dynamic module may import the same package.
    return { side, uncertain: [...new Map(all.map((each) => [`${each.input} ${each.cause}`, each])).values()] };
  }
  return {
    former: former && { root: former.root, outs: outputsAt(former.root, revision, defaultOut(former.root)) },
    of,
  };
}

/** Calls `work` with one profile's baseline, whose files last until it ends. */
export function withBaseline(
  options: Against & Pick<ProjectOptions, "agent">,
  head: Compiled,
  note: (text: string) => void,
  work: (baseline: Baseline) => Promise<void>,
): Promise<void> {
  const { project } = head;
  const revision = openRevision(realPath(project.root), options, note);
  const named = options.agent && path.resolve(options.agent);
  return withScratch(async (scratch) =>
    work(await baselinesAt(revision, project, { scratch, named, out: undefined, note }).of(head, [])),
  );
}
