/** Compares one project in the working tree with the same project at a git ref. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { digestOf, withScratch } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { isIgnored } from "../../base/git/git.js";
import { type Compiled, type CompileOptions, joinProfiles, runProfiles } from "../../build/compile.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import { DISK_INDEX } from "../../core/model/output-files.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";
import { inProfile, profilesIn, type Settings } from "../../core/project/layers.js";
import { compileGlobs, nameOfProfile } from "../../core/project/project.js";
import { listIn } from "../../core/project/settings.js";
import { ownFolderTest } from "../../core/project/source-places.js";
import { settingsAt, WORKING_TREE } from "../../core/project/workspace.js";
import { baselinesAt } from "./baseline/baseline.js";
import { abandonedOutput } from "./baseline/committed.js";
import type { Revision } from "./baseline/revision.js";
import { inputsOf } from "./causes.js";
import type { DiffReport, Fact, Side } from "./change.js";
import { compareBuilds } from "./compare.js";
import { changedVariables, configFact, configFacts } from "./config.js";
import { indexDeviation } from "./generated.js";
import { formerLibraryFacts, unreadFacts } from "./library.js";
import { joinProfileReports } from "./once.js";
import { evalRequests, indexOf, withExpectedIndex } from "./outputs.js";
import { type Policy, policyOf } from "./policy.js";
import { readOutput } from "./read-output.js";
import { powersInTargets, targetFacts } from "./targets.js";

const withIndex = (side: Side, index: PlannedFile): Side => ({
  ...side,
  files: side.files.map((file) => (file.path === index.path ? index : file)),
});

/** Returns the sides to compare. The new one is the plan, but with index.js from disk if that was edited by hand. */
async function sidesOf(base: Side, { plan, project }: Compiled, { repository }: Revision): Promise<[Side, Side]> {
  const file = realPath(path.join(project.out, "index.js"));
  const onDisk = isInside(file, repository.top) ? digestOf(file) : undefined;
  const isKnownIndex = onDisk === undefined || [base, plan].some((side) => indexOf(side)?.sha256 === onDisk);
  const output = isKnownIndex || isIgnored(file, project.root) ? undefined : attempt(() => readOutput(project.out));
  const written = output && (await withExpectedIndex(output));
  if (written && indexDeviation(written).length > 0) {
    const head = { ...withIndex(plan, indexOf(written) as PlannedFile), expectedIndex: written.expectedIndex };
    return [await withExpectedIndex(base), head];
  }
  // The base may have been built with --bundle, which is no change in the sources.
  return [project.bundle ? base : withIndex(base, plannedContent("index.js", DISK_INDEX)), plan];
}

/** A config at the base commit, and in the working tree. */
type ConfigPair = [before: Settings, after: Settings];

/** A branch cannot lift its own protection, or name its own hosts as known. */
async function policyFor({ project, plan }: Compiled, before: Settings): Promise<Policy> {
  const protect = [...project.protect, ...(await compileGlobs(listIn(before.protect)))];
  return { ...policyOf(project, plan), protect, knownHosts: listIn(before.knownHosts) };
}

function settingFacts(configs: ConfigPair, head: Compiled): Fact[] {
  const { root, skillDirs } = head.project;
  return configFacts(...configs, {
    hasOwnSkillDirs: () => skillDirs.map((folder) => realPath(folder.path)).every(ownFolderTest(root)),
    powers: () => powersInTargets(head),
    isLibrary: head.project.isLibrary,
  });
}

export interface Comparison {
  revision: Revision;
  /** Returns more changes, given whether the project existed at the revision. */
  moreFacts?(didExist: boolean): Fact[];
  note(text: string): void;
}

/** A profile's skills are compared with the default's when it is new, and not at all once it is gone. */
function profileFacts([before, after]: ConfigPair): Fact[] {
  const [old, now] = [profilesIn(before), profilesIn(after)];
  const fact = (verb: "added" | "removed", name: string): Fact => {
    const isProtected = verb === "removed" && listIn(inProfile(before, name).protect).length > 0;
    return {
      kind: `profile-${verb}`,
      exposure: "always",
      path: name,
      reasons: isProtected ? ["protected"] : [],
      content: null,
    };
  };
  return [
    ...now.flatMap((name) => (old.includes(name) ? [] : fact("added", name))),
    ...old.flatMap((name) => (now.includes(name) ? [] : fact("removed", name))),
  ];
}

async function compileProfiles(options: CompileOptions): Promise<[Compiled, ...Compiled[]]> {
  // A review job may check out no LFS content, and a pointer that has changed makes the baseline uncertain. A power
  // that the build refuses is shown as a sensitive change.
  const runs = await runProfiles(options, {
    rules: { "lfs-pointer": "off", "target-grants": "off" },
    trace: true,
    bears: "non-fatal",
  });
  if (runs.every(({ plan }) => plan)) return runs as [Compiled, ...Compiled[]];
  throw new CompileError(joinProfiles(runs), runs[0].project.root);
}

/** `formerRoot` is where the project was at the revision, if it existed. */
export async function diffProject(
  options: CompileOptions & Pick<Policy, "requireBump">,
  { revision, moreFacts, note }: Comparison,
): Promise<{ report: DiffReport; formerRoot?: string }> {
  const heads = await compileProfiles({ ...options, profile: undefined });
  const [{ project }] = heads;
  const root = realPath(project.root);
  return withScratch(async (scratch) => {
    const { former, of: baselineOf } = baselinesAt(revision, project, {
      scratch,
      named: options.agent === undefined ? undefined : path.resolve(options.cwd ?? ".", options.agent),
      out: options.out === undefined ? undefined : project.outs[0],
      note,
    });
    const whole: ConfigPair = [settingsAt(former?.root ?? root, revision), settingsAt(root, WORKING_TREE)];
    const folders = [former?.root ?? root, root].map((folder) => revision.nameOf(folder) || ".");
    const outs = project.outs.map(realPath);
    const shared = [
      ...(moreFacts?.(former !== undefined) ?? []),
      ...(folders[0] === folders[1]
        ? []
        : [configFact("project folder", folders[0], folders[1], ["the project has moved"])]),
      ...profileFacts(whole),
      ...(project.isLibrary ? unreadFacts : formerLibraryFacts)(heads[0], revision),
      ...(former?.outs ?? []).flatMap((out) => (outs.includes(out) ? [] : abandonedOutput(revision, out, root))),
    ];
    const reports: [string, DiffReport][] = [];
    for (const head of heads) {
      const configs = whole.map((settings) => inProfile(settings, head.project.profile)) as ConfigPair;
      const variables = changedVariables(...configs);
      const { side, uncertain } = await baselineOf(head, variables);
      const report = await compareBuilds(...(await sidesOf(side, head, revision)), {
        uncertain,
        facts: [...shared, ...settingFacts(configs, head), ...targetFacts(side, head, revision)],
        policy: { ...(await policyFor(head, configs[0])), requireBump: options.requireBump },
        requests: evalRequests(head.project),
        inputs: inputsOf(head, variables, revision),
      });
      reports.push([nameOfProfile(head.project), report]);
    }
    const { tokens } = new Map(reports).get(options.profile ?? "") ?? {};
    return { report: { ...joinProfileReports(reports), ...(tokens && { tokens }) }, formerRoot: former?.root };
  });
}
