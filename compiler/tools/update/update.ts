import { rawTextOf, withScratch } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import type { Diagnostic } from "../../core/diagnostics/diagnostic.js";
import type { SkillSource } from "../../core/model/skill.js";
import { recordIn } from "../../core/project/layers.js";
import type { ProjectOptions } from "../../core/project/project.js";
import { layersAt } from "../../core/project/settings.js";
import { failingChanges, type Gate } from "../review/gate.js";
import { removeProperty } from "./edit-config.js";
import { type Merge, mergeForks } from "./merge.js";
import { reviewSources } from "./review.js";
import { editSettings, type Settings } from "./settings.js";
import { openUpstreams, type Upstreams } from "./upstream.js";

export interface UpdateOptions extends ProjectOptions, Gate {
  dryRun?: boolean;
  keepPins?: boolean;
}

/** Moves the pins of the sources in `labels`, or of all, and merges their forks. Nothing is saved unless the gate passes. */
async function update(labels: string[], options: UpdateOptions, settings: Settings, scratch: string) {
  const { project, profiles, lock, sourceOf, save } = settings;
  const unpinned = labels.map(sourceOf).filter(({ kind }) => kind !== "git");
  const shouldUpdate = (label: string): boolean => (labels.length > 0 ? labels.includes(label) : !options.keepPins);
  const merges: Merge[] = [];
  async function copiesAt(commits: ReadonlyMap<string, string>): Promise<Map<string, SkillSource[]>> {
    const copies = new Map<string, SkillSource[]>();
    let upstreams: Upstreams | undefined;
    for (const [label, commit] of commits) {
      const pin = lock.pins.get(label);
      if (!pin?.forks.size || (labels.length > 0 && !labels.includes(label))) continue;
      upstreams ??= openUpstreams(profiles);
      const own = await mergeForks({ project, upstreams, source: sourceOf(label), pin, commit, scratch });
      merges.push(...own);
      copies.set(
        label,
        own.map(({ preview }) => preview),
      );
    }
    return copies;
  }
  const review = await reviewSources([profiles, profiles], lock, shouldUpdate, copiesAt);
  const { report, pins } = review;
  const forks = merges.flatMap((merge) => merge.update ?? []);
  const sources = [...new Set([...lock.pins.keys(), ...pins.keys()])]
    .map((label) => ({ label, before: lock.pins.get(label)?.commit ?? null, after: pins.get(label)?.commit ?? null }))
    .filter(({ before, after }) => before !== after);
  const isOfChanged = ({ source }: Diagnostic): boolean =>
    sources.some(({ label }) => label === source) || forks.some((fork) => fork.source === source);
  const diagnostics = review.diagnostics.filter(
    (each) =>
      each.code === "target-grants" || (isOfChanged(each) && (each.severity !== "info" || each.code === "test-file")),
  );
  const hidden = review.plans[0].sources.flatMap(({ label, pin, hidden: skills = [] }) => {
    const old = lock.pins.get(label);
    const changed = skills.filter(
      ({ skill }) => old?.skills.has(skill) && old.skills.get(skill) !== pin?.skills.get(skill),
    );
    return changed.map(({ name, by }) => ({ skill: name, source: label, by, base: old?.commit as string }));
  });
  const isKept = (label: string, name: string): boolean =>
    pins.get(label)?.forks.has(name) === true ||
    forks.some((fork) => fork.source === label && (fork.from ?? fork.skill) === name);
  const dropped = [...lock.pins].flatMap(([source, pin]) =>
    [...pin.forks].flatMap(([skill, { commit: base }]) => (isKept(source, skill) ? [] : { skill, source, base })),
  );
  const isRefused = review.refusals.length > 0;
  const isSaved = !options.dryRun && !isRefused && failingChanges(options, report.changes).length === 0;
  const changes = merges.flatMap((merge) => merge.change ?? []);
  const hasMoved = isSaved && (await save(pins, undefined, changes));
  return {
    root: project.root,
    unpinned,
    report,
    sources,
    forks,
    hidden,
    dropped,
    diagnostics,
    isRefused,
    isSaved,
    hasMoved,
  };
}

export const updateSources = (labels: string[], options: UpdateOptions) =>
  editSettings({ ...options, repairsLock: true }, (settings) =>
    withScratch((scratch) => update(labels, options, settings, scratch)),
  );

/** The paths in a config at which it declares a source, or a profile chooses from it. */
const mentionsOf = (label: string, settings: Record<string, unknown>): string[][] => [
  ...(Object.hasOwn(recordIn(settings.sources), label) ? [["sources", label]] : []),
  ...Object.entries(recordIn(settings.profiles)).flatMap(([name, profile]) =>
    mentionsOf(label, recordIn(profile)).map((at) => ["profiles", name, ...at]),
  ),
];

/** Removes a source, and returns the names that the lock had for it. It builds nothing, so a broken source can go. */
export const removeSource = (label: string, options: ProjectOptions): Promise<Record<"skills" | "forks", string[]>> =>
  editSettings(options, async ({ project, configText, lock: { pins }, sourceOf, save }) => {
    const pin = pins.get(sourceOf(label).label);
    const [own, ...extended] = layersAt(project.configFiles[0] as string, rawTextOf);
    const stating = extended.find(({ settings }) => mentionsOf(label, settings).length > 0);
    if (stating)
      throw new UsageError(
        "bad-call",
        `"${label}" comes from ${relativeTo(process.cwd(), stating.file)}. Remove it there, then run \`skillc update --keep-pins\`.`,
      );
    pins.delete(label);
    await save(
      pins,
      mentionsOf(label, own?.settings ?? {}).reduce((text, at) => removeProperty(text, at, at.length - 2), configText),
    );
    return { skills: [...(pin?.skills.keys() ?? [])], forks: [...(pin?.forks.keys() ?? [])] };
  });
