/** Orders the steps of `release`: lock the store, compare with the channel's build, and write the pointer last. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { undeployedModule } from "../../../runtime/live/install.js";
import {
  buildPath,
  filePath,
  isSignedBy,
  type Pointer,
  pointerPath,
  STORE_VERSION,
  type Stored,
} from "../../../runtime/live/pointer.js";
import { MANIFEST_FILE, TERMS_FILE } from "../../../runtime/manifest.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { realPath, repositoryOf } from "../../base/fs/paths.js";
import { GIT_ATTRIBUTES } from "../../core/model/output-files.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";
import { nextCache } from "../../core/project/cache.js";
import { DEFAULT_PROFILE } from "../../core/project/project.js";
import { renderBodyTerms } from "../../stages/emit/body-terms.js";
import { renderManifest } from "../../stages/emit/manifest.js";
import { firstGapIn } from "../../stages/output/apply.js";
import { stateOf } from "../../stages/output/change.js";
import { inTheWay } from "../../stages/output/guard.js";
import { withWriter } from "../../stages/output/writer.js";
import { type DiffReport, NO_BUILD, type Side } from "../review/change.js";
import { compareBuilds } from "../review/compare.js";
import { failingChanges, type Gate } from "../review/gate.js";
import type { Policy } from "../review/policy.js";
import type { SigningKey } from "./key.js";
import { HISTORY, type Releasable, readBuild, readPointer } from "./store.js";

export interface ReleaseOptions extends Gate {
  channel: string;
  key: SigningKey;
  policy?: Policy;
  /** Allows a channel that the store lacks, or whose build cannot be read. */
  init?: boolean;
  /** Allows another key than the one that signed the channel's pointer. */
  newKey?: boolean;
  dryRun?: boolean;
}

export interface Released {
  build: string;
  /** The build that the channel had. */
  previous: string | null;
  /** Whether the pointer was written. */
  released: boolean;
  report: DiffReport;
  notes: string[];
}

const storedAs = ({ sha256, size }: PlannedFile): Stored => ({ sha256, size });

const sideOf = ({ manifest, files }: Releasable): Side => ({
  manifest,
  files: [...files, plannedContent(MANIFEST_FILE, renderManifest(manifest))],
});

/** A missing channel is an error, because a pipeline that failed to fetch the store would otherwise skip its gate. */
function channelIn(store: string, next: Releasable, { channel, init }: ReleaseOptions): [Pointer?, Releasable?] {
  const leniently = init ? attempt : <Value>(action: () => Value): Value => action();
  const pointer = leniently(() => readPointer(store, channel));
  if (!pointer && !init)
    throw new UsageError(
      "bad-call",
      `${store} has no channel "${channel}". Copy the store here first, or add --init to start one.`,
    );
  const [was, now] = [pointer?.release, next.manifest].map((each) => each?.profile ?? DEFAULT_PROFILE);
  if (pointer && was !== now)
    throw new UsageError(
      "bad-call",
      `The channel "${channel}" serves the profile "${was}", and not "${now}". Add --profile ${was}, or name another --channel.`,
    );
  return [pointer, pointer && leniently(() => readBuild(store, pointer.release.build.sha256, next.files))];
}

export async function release(store: string, next: Releasable, options: ReleaseOptions): Promise<Released> {
  const { channel, key, policy, dryRun } = options;
  const { manifest, files } = next;
  const folder = realPath(path.resolve(store));
  const build = plannedContent(MANIFEST_FILE, JSON.stringify(manifest));
  // It is made from the files, so a rollback trusts nothing that the build's id does not cover.
  const terms = manifest.indexBodies && plannedContent(TERMS_FILE, renderBodyTerms(manifest, files, nextCache().terms));

  function missingFiles(): PlannedFile[] {
    const byPath = new Map([...files, ...(terms ? [terms] : [])].map((file) => [filePath(file.sha256), file]));
    return [...byPath.set(buildPath(build.sha256), build)].flatMap(([name, file]) => {
      if (stateOf(path.join(folder, name)) === file.sha256) return [];
      if (key.isIn(file.read()))
        throw new UsageError("unsafe-output", `${file.path} holds the private key. Nothing was released.`);
      return { ...file, path: name, executable: false };
    });
  }

  function pointerAfter(last: Pointer | undefined): string {
    const time = new Date(Math.max(Date.now(), last ? Date.parse(last.release.time) + 1 : 0)).toISOString();
    const about = {
      channel,
      profile: manifest.profile,
      time,
      build: storedAs(build),
      ...(terms && { terms: storedAs(terms) }),
    };
    return `${JSON.stringify(key.sign({ version: STORE_VERSION, ...about }), null, 2)}\n`;
  }

  return withWriter(folder, async (writer) => {
    await writer.lock();
    const expected = new Map([[pointerPath(channel), stateOf(path.join(folder, pointerPath(channel)))]]);
    const [last, current] = channelIn(store, next, options);
    const isOurs = last && (await isSignedBy(last, [key.publicKey]));
    if (last && !isOurs && !options.newKey) {
      const problem = `The channel "${channel}" was signed with another key, so running agents may refuse this release`;
      throw new UsageError("bad-call", `${problem}. If they have ${key.publicKey} in publicKey, add --new-key.`);
    }
    const steps = missingFiles();
    const report = await compareBuilds(current ? sideOf(current) : NO_BUILD, sideOf(next), { policy });
    const released = !dryRun && failingChanges(options, report.changes).length === 0;
    if (released) {
      const pointer = plannedContent(pointerPath(channel), pointerAfter(isOurs ? last : undefined));
      if (repositoryOf(folder) && !stateOf(path.join(folder, ".gitattributes")))
        steps.push(plannedContent(".gitattributes", GIT_ATTRIBUTES));
      steps.push({ ...pointer, path: `${HISTORY}/${pointer.sha256}.json` }, pointer);
      const gap = steps
        .map((step) => firstGapIn(folder, step.path))
        .find((name) => name && stateOf(path.join(folder, name)));
      if (gap) throw inTheWay(path.join(store, gap));
      await writer.commit([{ folder, steps, expected }]);
    }
    const module = current && undeployedModule(manifest, current.manifest);
    const notes = module
      ? [
          `${module} is dynamic code that the channel's build lacks. Only instances that were deployed with that code take this build.`,
        ]
      : [];
    return { build: build.sha256, previous: last?.release.build.sha256 ?? null, released, report, notes };
  });
}
