import type { Diagnostic } from "../../core/diagnostics/diagnostic.js";
import type { ProjectOptions } from "../../core/project/project.js";
import { failingChanges, type Gate } from "../review/gate.js";
import { removeProperty } from "./edit-config.js";
import { reviewSources } from "./review.js";
import { editSettings } from "./settings.js";

export interface UpdateOptions extends ProjectOptions, Gate {
  dryRun?: boolean;
  keepPins?: boolean;
}

/** Moves the pins of the sources in `labels`, or of all. The lock is saved only if the changes pass the gate. */
export const updateSources = (labels: string[], options: UpdateOptions) =>
  editSettings({ ...options, repairsLock: true }, async ({ project, lock, sourceOf, save }) => {
    const unpinned = labels.map(sourceOf).filter(({ kind }) => kind !== "git");
    const shouldUpdate = (label: string): boolean => (labels.length > 0 ? labels.includes(label) : !options.keepPins);
    const { report, pins, refusals, diagnostics: all } = await reviewSources([project, project], lock, shouldUpdate);
    const sources = [...new Set([...lock.pins.keys(), ...pins.keys()])]
      .map((label) => ({ label, before: lock.pins.get(label)?.commit ?? null, after: pins.get(label)?.commit ?? null }))
      .filter(({ before, after }) => before !== after);
    const isOfMoved = ({ source }: Diagnostic): boolean => sources.some(({ label }) => label === source);
    const diagnostics = all.filter(
      (each) =>
        each.code === "target-grants" || (isOfMoved(each) && (each.severity !== "info" || each.code === "test-file")),
    );
    const isRefused = refusals.length > 0;
    const isSaved = !options.dryRun && !isRefused && failingChanges(options, report.changes).length === 0;
    const hasMoved = isSaved && (await save(pins));
    return { root: project.root, unpinned, report, sources, diagnostics, isRefused, isSaved, hasMoved };
  });

/** Removes a source, and returns how many skills the lock had for it. It builds nothing, so a broken source can go. */
export const removeSource = (label: string, options: ProjectOptions): Promise<number> =>
  editSettings(options, async ({ configText, lock: { pins }, sourceOf, save }) => {
    const count = pins.get(sourceOf(label).label)?.skills.size ?? 0;
    pins.delete(label);
    await save(pins, removeProperty(configText, ["sources", label]));
    return count;
  });
