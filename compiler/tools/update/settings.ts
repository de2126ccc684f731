/** Reads and saves the config and the lock, for `add`, `update` and `remove`. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { noSuch } from "../../../runtime/nearest.js";
import { rawTextOf } from "../../base/fs/disk.js";
import { UsageError, writingTo } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { replaceFile } from "../../base/fs/replace-file.js";
import { CompileError, toDiagnostics } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import type { DeclaredSource, Pin } from "../../core/model/source.js";
import { CONFIG_FILE, LOCK_FILE, loadProject, type Project, type ProjectOptions } from "../../core/project/project.js";
import { readLock, renderLock } from "../../stages/sources/lock.js";

export interface Settings {
  project: Project;
  configText: string;
  pins: Map<string, Pin>;
  /** Throws if no source has this label. */
  sourceOf(label: string): DeclaredSource;
  /** The project as it would be with this config. */
  projectWith(configText: string): Promise<Project>;
  /** Writes both files, or neither. Returns whether the lock has changed. */
  save(pins: ReadonlyMap<string, Pin>, configText?: string): Promise<boolean>;
}

const BOM = "\ufeff";

function writeOrRemove(file: string, text: string | undefined): void {
  if (text === undefined) fs.rmSync(file, { force: true });
  else if (text !== rawTextOf(file)) replaceFile(realPath(file), text);
}

/** With `repairsLock`, merge conflicts and unreadable lines in the lock are tolerated. */
export async function openSettings(options: ProjectOptions, repairsLock = false): Promise<Settings> {
  const findings: Finding[] = [];
  const report = reportTo(findings);
  const project = await loadProject(options, report);
  const [configFile, lockFile] = [CONFIG_FILE, LOCK_FILE].map((name) => path.join(project.root, name)) as [
    string,
    string,
  ];
  const [oldConfig, oldLock] = [rawTextOf(configFile), rawTextOf(lockFile)];
  const lock = readLock(lockFile, report);
  if (lock?.problem && !repairsLock)
    report("invalid-lock", { file: lockFile, line: lock.problem.line }, lock.problem.text);
  if (!lock || findings.length > 0) throw new CompileError(toDiagnostics(findings, project.root), project.root);
  const bom = oldConfig?.startsWith(BOM) ? BOM : "";

  return {
    project,
    configText: oldConfig?.slice(bom.length) ?? "",
    pins: lock.pins,
    sourceOf(label) {
      const source = project.sources.find((each) => each.label === label);
      if (source) return source;
      throw new UsageError(
        "bad-call",
        noSuch(
          "source",
          label,
          project.sources.map((each) => each.label),
        ),
      );
    },
    async projectWith(configText) {
      const problems: Finding[] = [];
      const edited = await loadProject(options, reportTo(problems), configText);
      if (problems.length > 0) throw new UsageError("bad-call", problems.map(({ message }) => message).join(" "));
      return edited;
    },
    save: (pins, configText) =>
      writingTo(configFile, () => {
        if (rawTextOf(configFile) !== oldConfig || rawTextOf(lockFile) !== oldLock) {
          throw new UsageError(
            "source-changed",
            `${CONFIG_FILE} or ${LOCK_FILE} changed while this command ran. Run this again.`,
          );
        }
        const text = renderLock(pins);
        writeOrRemove(lockFile, oldLock?.includes("\r\n") ? text?.replaceAll("\n", "\r\n") : text);
        try {
          if (configText !== undefined) writeOrRemove(configFile, bom + configText);
        } catch (error) {
          writeOrRemove(lockFile, oldLock);
          throw error;
        }
        return rawTextOf(lockFile) !== oldLock;
      }),
  };
}
