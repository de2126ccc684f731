/** Reads and saves the config and the lock, for `add`, `update`, `remove` and `fork`. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { noSuch } from "../../../runtime/nearest.js";
import { rawTextOf } from "../../base/fs/disk.js";
import { reasonOf, UsageError } from "../../base/fs/errors.js";
import { failureOf } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import type { DeclaredSource, Pin } from "../../core/model/source.js";
import { loadProfiles, type Profiles } from "../../core/project/load.js";
import { CONFIG_FILE, findProject, LOCK_FILE, type Project, type ProjectOptions } from "../../core/project/project.js";
import { type Change, ChangedMeanwhile, changesFor, joinChanges, untilWritten } from "../../stages/output/change.js";
import { finishKilledEdit, write } from "../../stages/output/writer.js";
import { type Lock, readLock, renderLock } from "../../stages/sources/lock.js";

export interface Settings {
  /** The default build. `profiles` has it too, first. */
  project: Project;
  profiles: Profiles;
  configText: string;
  lock: Lock;
  /** Throws if no source has this label. */
  sourceOf(label: string): DeclaredSource;
  /** The profiles as they would be with this config. */
  profilesWith(configText: string): Promise<Profiles>;
  /** Writes the changes to forks and both files, or nothing. Returns whether the lock has changed. */
  save(pins: ReadonlyMap<string, Pin>, configText?: string, forks?: Change[]): Promise<boolean>;
}

const BOM = "\ufeff";

/** With `repairsLock`, merge conflicts and unreadable lines in the lock are tolerated. */
export async function openSettings(options: ProjectOptions, repairsLock = false): Promise<Settings> {
  const findings: Finding[] = [];
  const report = reportTo(findings);
  const { root } = findProject(options);
  const [configFile, lockFile] = [path.join(root, CONFIG_FILE), path.join(root, LOCK_FILE)];
  const [oldConfig, oldLock] = [rawTextOf(configFile), rawTextOf(lockFile)];
  const profiles = await loadProfiles(options, report);
  const [project] = profiles;
  const lock = readLock(lockFile, report);
  if (lock?.problem && !repairsLock)
    report("invalid-lock", { file: lockFile, line: lock.problem.line }, lock.problem.text);
  if (!lock || findings.length > 0) throw failureOf(findings, root);
  const bom = oldConfig?.startsWith(BOM) ? BOM : "";

  return {
    project,
    profiles,
    configText: oldConfig?.slice(bom.length) ?? "",
    lock,
    sourceOf(label) {
      const labels = project.sources.map((each) => each.label);
      const isMeant = (each: DeclaredSource): boolean =>
        each.location === label || lock.pins.get(each.label)?.skills.has(label) === true;
      const meant = project.sources.find(isMeant)?.label;
      const problem = meant
        ? `Give the source's label. That of "${label}" is ${meant}.`
        : noSuch("source", label, labels);
      if (!labels.includes(label)) throw new UsageError("bad-call", problem);
      return project.sources[labels.indexOf(label)] as DeclaredSource;
    },
    async profilesWith(configText) {
      const problems: Finding[] = [];
      const edited = await loadProfiles(options, reportTo(problems), configText);
      if (problems.length > 0) throw new UsageError("bad-call", problems.map(({ message }) => message).join(" "));
      return edited;
    },
    async save(pins, configText, forks = []) {
      const newLock = renderLock(pins)?.replaceAll("\n", oldLock?.includes("\r\n") ? "\r\n" : "\n");
      // The config goes first, so that not even a kill leaves a source without the pin that it had.
      const edits = [
        { file: configFile, before: oldConfig, after: configText === undefined ? oldConfig : bom + configText },
        { file: lockFile, before: oldLock, after: newLock },
      ];
      await write(root, joinChanges([...forks, ...changesFor(edits)]));
      return newLock !== oldLock;
    },
  };
}

/** Runs work that may save the settings. If one of the files changes before it does, the work starts again. */
export const editSettings = <Result>(
  options: ProjectOptions & { dryRun?: boolean; repairsLock?: boolean },
  work: (settings: Settings) => Promise<Result>,
): Promise<Result> =>
  untilWritten(async () => {
    if (options.dryRun) return work(await openSettings(options, options.repairsLock));
    await finishKilledEdit(options);
    const lockFile = path.join(findProject(options).root, LOCK_FILE);
    const lockText = rawTextOf(lockFile);
    return work(await openSettings(options, options.repairsLock)).catch(async (error: unknown) => {
      // The work may have failed on a fork that an editor or another command was writing. This waits for that command.
      await finishKilledEdit(options);
      const isRaced = reasonOf(error) === "source-changed" || rawTextOf(lockFile) !== lockText;
      throw isRaced && !(error instanceof ChangedMeanwhile) ? new ChangedMeanwhile(lockFile) : error;
    });
  });
