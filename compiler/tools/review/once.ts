/** Shows once what several profiles share, and an edit that reaches several skills. */

import { diffWordsWithSpace } from "diff";
import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { groupBy } from "../../base/text/lists.js";
import { LEVELS } from "../../core/diagnostics/diagnostic.js";
import { CONFIG_FILE } from "../../core/project/project.js";
import type { Change, DiffReport, Fact } from "./change.js";
import { byPlace } from "./compare.js";

export const idOf = (parts: unknown): string => sha256(JSON.stringify(parts)).slice(0, 32);

type Placed = Change & Pick<Fact, "sourceLines">;

const distinct = <Item>(items: Item[]): Item[] => [...new Set(items)];

/** Returns the most severe of some changes, with the reasons of all. */
export function gravestOf(changes: Change[]): Change {
  const [gravest] = changes.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level)) as [Change];
  return { ...gravest, reasons: distinct(changes.flatMap(({ reasons }) => reasons)) };
}

/** What a change of text adds and removes, apart from the text around it. Any other change has only its id. */
function editOf({ id, kind, hunks, words, bytes }: Change): unknown {
  if (bytes || !/^(body|file|instructions|description)-(added|changed)$/.test(kind)) return id;
  const lines = hunks?.flatMap((hunk) => hunk.lines.filter((line) => /^[+-]/.test(line)));
  return lines ?? words?.filter(({ change }) => change !== "same") ?? id;
}

/** A variable changes the same words in sentences that differ. */
function wordsOfEdit(change: Change): unknown {
  const lines = change.hunks?.flatMap((hunk) => hunk.lines);
  const side = (mark: string): string =>
    lines?.flatMap((line) => (line[0] === mark ? line.slice(1) : [])).join("\n") ?? "";
  const parts = lines && diffWordsWithSpace(side("-"), side("+"), { maxEditLength: 200 });
  const edits = parts?.flatMap(({ added, removed, value }) => (added || removed ? `${added ? "+" : "-"}${value}` : []));
  return edits?.length ? distinct(edits) : editOf(change);
}

/** The id covers every text that the edit reaches, so an approval extends to no other. */
function acrossSkills(changes: Change[]): Change[] {
  const keyOf = (change: Change): string => {
    const { id, kind, profiles, causes } = change;
    const edit = causes && (causes.files.length > 0 ? editOf(change) : wordsOfEdit(change));
    return causes ? JSON.stringify([kind, profiles, causes, edit]) : id;
  };
  return [...groupBy(changes, keyOf).values()].flatMap((same) => {
    if (same.length === 1) return same;
    const { subagent: _subagent, skill: _skill, ...shared } = gravestOf(same);
    if (!shared.causes) return same;
    return {
      ...shared,
      id: idOf(same.map(({ id }) => id)),
      path: shared.causes.files[0] ?? CONFIG_FILE,
      reaches: same.map(({ subagent, skill, path }) => ({ subagent, skill, path })),
      tokens: same.reduce((sum, { tokens }) => sum + tokens, 0),
    };
  });
}

/** Groups the same item of several reports. Each group has the reports' names, and their items. */
export function across<Item>(
  reports: [name: string, report: DiffReport][],
  itemsOf: (report: DiffReport) => Item[],
  keyOf: (item: Item) => string,
): [names: string[], items: [Item, ...Item[]]][] {
  const all = reports.flatMap(([name, report]) => itemsOf(report).map((item) => ({ name, item })));
  return [...groupBy(all, ({ item }) => keyOf(item)).values()].map((same) => [
    same.map(({ name }) => name),
    same.map(({ item }) => item) as [Item],
  ]);
}

function acrossProfiles(reports: [string, DiffReport][]): DiffReport {
  const unlessAll = (names: string[]): { profiles?: string[] } =>
    distinct(names).length < reports.length ? { profiles: distinct(names) } : {};
  const keyOf = (change: Change): string => {
    const { kind, subagent, skill, path, field, from } = change;
    // The same words in another place are another edit.
    const edit = (change as Placed).sourceLines ? [editOf(change), (change as Placed).sourceLines] : change.id;
    return JSON.stringify([kind, subagent, skill, path, field, from, edit]);
  };
  const changes = across(reports, (report) => report.changes, keyOf).map(([names, same]): Change => {
    const ids = same.map(({ id }) => id);
    const { profiles } = unlessAll(names);
    const id = !profiles && distinct(ids).length === 1 ? same[0].id : idOf([ids, names]);
    const [files = [], variables = []] = (["files", "variables"] as const).map((key) =>
      distinct(same.flatMap(({ causes }) => causes?.[key] ?? [])).sort(),
    );
    const causes = same.some((each) => each.causes) && { causes: { files, variables } };
    return { ...gravestOf(same), id, ...(profiles && { profiles }), ...causes };
  });
  // A request is answered by one profile, so their tokens do not add up.
  const most = (key: keyof DiffReport["tokens"]): number =>
    reports.map(([, { tokens }]) => tokens[key]).reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a));
  const routes = across(reports, (report) => report.routing, JSON.stringify);
  return {
    changes,
    tokens: { always: most("always"), load: most("load"), read: most("read") },
    routing: routes.map(([names, [route]]) => ({ ...route, ...unlessAll(names) })),
  };
}

/** Makes one report from those of a project's profiles. */
export function joinProfileReports(reports: [profile: string, report: DiffReport][]): DiffReport {
  const report = reports.length > 1 ? acrossProfiles(reports) : (reports[0]?.[1] as DiffReport);
  const changes = report.changes.map(({ sourceLines: _sourceLines, ...change }: Placed) => change);
  return { ...report, changes: acrossSkills(changes).sort(byPlace) };
}
