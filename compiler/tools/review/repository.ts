/** `diff --against`: compares every project of a repository with a git ref, and makes one report of them. */

import { path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { compareText } from "../../../runtime/paths.js";
import { realPath } from "../../base/fs/paths.js";
import { groupBy } from "../../base/text/lists.js";
import type { CompileOptions } from "../../build/compile.js";
import { CompileError, LEVELS } from "../../core/diagnostics/diagnostic.js";
import { seenFrom } from "../../core/diagnostics/formats.js";
import { findProject } from "../../core/project/project.js";
import { listIn } from "../../core/project/settings.js";
import { hasAgent, projectsAt, projectsIn, settingsAt, WORKING_TREE } from "../../core/project/workspace.js";
import { ACCEPTED_FILE } from "./accepted.js";
import { diffProject } from "./against.js";
import { outputAt } from "./baseline/baseline.js";
import { abandonedOutput } from "./baseline/committed.js";
import { type Against, openRevision, type Revision } from "./baseline/revision.js";
import { type Change, classify, type DiffReport, type Fact } from "./change.js";
import { byPlace } from "./compare.js";
import { configFacts } from "./config.js";

/** Shows a change that several projects share once. Its id covers them, so an approval extends to no other. */
function merged(shared: [project: string, change: Change][]): Change {
  const [projects, changes] = [shared.map(([project]) => project), shared.map(([, change]) => change)];
  const [gravest] = changes.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level)) as [Change];
  const id = projects.join() === "." ? gravest.id : sha256(JSON.stringify([gravest.id, projects])).slice(0, 32);
  return { ...gravest, id, reasons: [...new Set(changes.flatMap(({ reasons }) => reasons))], projects };
}

function mergeReports(reports: [project: string, report: DiffReport][]): DiffReport {
  const sorted = reports.toSorted(([a], [b]) => compareText(a, b));
  const across = <Item>(itemsOf: (report: DiffReport) => Item[], keyOf: (item: Item) => string): [string, Item][][] => {
    const all = sorted.flatMap(([project, report]) => itemsOf(report).map((item): [string, Item] => [project, item]));
    return [...groupBy(all, ([, item]) => keyOf(item)).values()];
  };
  const sum = (key: keyof DiffReport["tokens"]): number => sorted.reduce((all, [, { tokens }]) => all + tokens[key], 0);
  return {
    changes: across(
      ({ changes }) => changes,
      ({ id }) => id,
    )
      .map(merged)
      .sort(byPlace),
    tokens: { always: sum("always"), load: sum("load"), read: sum("read") },
    routing: across(
      ({ routing }) => routing,
      (route) => JSON.stringify(route),
    ).flatMap((same) => (same[0] ? { ...same[0][1], projects: same.map(([project]) => project) } : [])),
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
  const ofRoot = (): Fact[] => configFacts(settingsAt(root, revision), settingsAt(root, WORKING_TREE));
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
    reports.push([name, reportOf([removal, ...abandonedOutput(revision, outputAt(folder, revision), folder)])]);
  }
  return mergeReports(reports);
}

/** Compares the working tree's sources with a git ref. Also returns the text of skillc.accepted at that ref. */
export async function diffAgainst(
  options: CompileOptions & Against,
  note: (text: string) => void,
): Promise<{ report: DiffReport; acceptedAtBase: string | undefined }> {
  const root = realPath(findProject(options).root);
  const revision = openRevision(root, options, note);
  const acceptedIn = (folder: string): string | undefined => revision.read(path.join(folder, ACCEPTED_FILE));
  const isNarrowed = options.agent !== undefined || options.out !== undefined;
  const projects: [string[], string[]] = isNarrowed
    ? [[], []]
    : [projectsAt(root), projectsIn(root, revision, () => revision.foldersIn(root))];
  if (projects.flat().some((name) => name !== "."))
    return { report: await diffWorkspace(root, projects, options, revision, note), acceptedAtBase: acceptedIn(root) };
  const { report, formerRoot } = await diffProject(options, { revision, note });
  return { report, acceptedAtBase: acceptedIn(formerRoot ?? root) };
}
