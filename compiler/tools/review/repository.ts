/** `diff --against`: compares every project of a repository with a git ref, and makes one report of them. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { compareText } from "../../../runtime/paths.js";
import { memoized } from "../../base/fs/memoized.js";
import { realPath } from "../../base/fs/paths.js";
import type { CompileOptions } from "../../build/compile.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import { seenFrom } from "../../core/diagnostics/formats.js";
import { inProfile, type Settings } from "../../core/project/layers.js";
import { loadProfiles } from "../../core/project/load.js";
import { findProject } from "../../core/project/project.js";
import { listIn } from "../../core/project/settings.js";
import {
  type Files,
  hasAgent,
  hasProfile,
  projectsAt,
  projectsIn,
  settingsAt,
  WORKING_TREE,
} from "../../core/project/workspace.js";
import { ACCEPTED_FILE } from "./accepted.js";
import { diffProject } from "./against.js";
import { outputsAt } from "./baseline/baseline.js";
import { abandonedOutput } from "./baseline/committed.js";
import { type Against, openRevision, type Revision } from "./baseline/revision.js";
import { type Change, classify, type DiffReport, type Fact } from "./change.js";
import { byPlace } from "./compare.js";
import { configFacts } from "./config.js";
import { across, gravestOf, idOf } from "./once.js";

/** Shows a change that several projects share once. Its id covers them, so an approval extends to no other. */
function merged([projects, changes]: [string[], Change[]]): Change {
  const gravest = gravestOf(changes);
  return { ...gravest, id: projects.join() === "." ? gravest.id : idOf([gravest.id, projects]), projects };
}

function mergeReports(reports: [project: string, report: DiffReport][]): DiffReport {
  const sorted = reports.toSorted(([a], [b]) => compareText(a, b));
  const sum = (key: keyof DiffReport["tokens"]): number => sorted.reduce((all, [, { tokens }]) => all + tokens[key], 0);
  const changes = across(
    sorted,
    (report) => report.changes,
    ({ id }) => id,
  );
  const routes = across(sorted, (report) => report.routing, JSON.stringify);
  return {
    changes: changes.map(merged).sort(byPlace),
    tokens: { always: sum("always"), load: sum("load"), read: sum("read") },
    routing: routes.map(([projects, [route]]) => ({ ...route, projects })),
  };
}

const reportOf = (facts: Fact[]): DiffReport => ({
  changes: facts.map(classify),
  tokens: { always: 0, load: 0, read: 0 },
  routing: [],
});

const projectFact = (verb: "added" | "removed", name: string, reasons: string[] = []): Fact => ({
  kind: `project-${verb}`,
  exposure: "always",
  path: name,
  reasons,
  content: null,
});

/** `projects` are those of the working tree, and those of the revision. */
async function diffWorkspace(
  root: string,
  [listed, earlier]: [string[], string[]],
  options: CompileOptions,
  revision: Revision,
  note: (text: string) => void,
): Promise<DiffReport> {
  // A project that is only taken off the list would otherwise leave the gate unseen.
  const unlisted = earlier.filter((name) => !listed.includes(name) && hasAgent(path.join(root, name), WORKING_TREE));
  const sharedAt = (files: Files): Settings => inProfile(settingsAt(root, files), undefined);
  const ofRoot = (): Fact[] => configFacts(sharedAt(revision), sharedAt(WORKING_TREE));
  const reports: [string, DiffReport][] = listed.includes(".") ? [] : [[".", reportOf(ofRoot())]];
  const accountedFor = new Set<string | undefined>();
  for (const name of [...listed, ...unlisted]) {
    const moreFacts = (didExist: boolean): Fact[] => {
      if (unlisted.includes(name))
        return [projectFact("removed", name, ["it still has an agent, which the gate will no longer cover"])];
      return didExist ? [] : [projectFact("added", name)];
    };
    const comparison = { revision, moreFacts, note: (text: string) => note(`${name}: ${text}`) };
    const { report, formerRoot } = await diffProject({ ...options, cwd: path.join(root, name) }, comparison).catch(
      (error: unknown) => {
        throw error instanceof CompileError ? new CompileError(seenFrom(root, error), root) : error;
      },
    );
    reports.push([name, report]);
    accountedFor.add(formerRoot).add(path.join(root, name));
  }
  for (const name of earlier.filter((each) => !accountedFor.has(path.join(root, each)))) {
    const folder = path.join(root, name);
    const isProtected = listIn(settingsAt(folder, revision).protect).length > 0;
    const removal = projectFact("removed", name, isProtected ? ["protected"] : []);
    const abandoned = outputsAt(folder, revision).flatMap((out) => abandonedOutput(revision, out, folder));
    reports.push([name, reportOf([removal, ...abandoned])]);
  }
  return mergeReports(reports);
}

/** Every profile is compared all the same, so that a change has the id that it has in the whole report. */
function narrowed(report: DiffReport, profile: string | undefined, root: string): DiffReport {
  if (profile === undefined) return report;
  const hasIt = memoized((name) => hasProfile(path.join(root, name), profile, WORKING_TREE));
  const isIn = ({ profiles, projects }: Pick<Change, "profiles" | "projects">): boolean =>
    profiles?.includes(profile) !== false && projects?.some(hasIt) !== false;
  const changes = report.changes.filter((each) =>
    each.kind.startsWith("profile-") ? each.path === profile : isIn(each),
  );
  return { ...report, changes, routing: report.routing.filter(isIn) };
}

export interface Compared {
  report: DiffReport;
  /** The changes of all profiles, if `report` has only those of one. */
  all?: Change[];
  /** The text of skillc.accepted at the ref. */
  acceptedAtBase?: string;
}

/** Compares the working tree's sources with a git ref. */
export async function diffAgainst(options: CompileOptions & Against, note: (text: string) => void): Promise<Compared> {
  const root = realPath(findProject(options).root);
  const revision = openRevision(root, options, note);
  const isNarrowed = options.agent !== undefined || options.out !== undefined;
  const projects: [string[], string[]] = isNarrowed
    ? [[], []]
    : [projectsAt(root), projectsIn(root, revision, () => revision.foldersIn(root))];
  const isWorkspace = projects.flat().some((name) => name !== ".");
  // This throws if no project has the profile.
  if (!projects[0].some((name) => hasProfile(path.join(root, name), options.profile, WORKING_TREE)))
    await loadProfiles(options, () => {});
  const { report, formerRoot = root } = isWorkspace
    ? { report: await diffWorkspace(root, projects, options, revision, note), formerRoot: root }
    : await diffProject(options, { revision, note });
  const acceptedAtBase = revision.read(path.join(formerRoot, ACCEPTED_FILE));
  return { report: narrowed(report, options.profile, root), all: report.changes, acceptedAtBase };
}
