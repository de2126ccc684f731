import { path } from "../../../runtime/adapters/node-builtins.js";
import { CHANNEL_RULE, isChannel, isDigest } from "../../../runtime/live/pointer.js";
import { skillFilesIn } from "../../../runtime/manifest.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, realPath, repositoryOf } from "../../base/fs/paths.js";
import { isIgnored } from "../../base/git/git.js";
import { visibleLine } from "../../base/text/visible.js";
import { compileOrThrow } from "../../build/compile.js";
import type { Diagnostic } from "../../core/diagnostics/diagnostic.js";
import { loadProject } from "../../core/project/load.js";
import { DEFAULT_PROFILE, type Project } from "../../core/project/project.js";
import { guardOutputs, guardSources } from "../../stages/output/guard.js";
import { refuseLeaks } from "../../tools/publish/export.js";
import { generateKey, readKey } from "../../tools/release/key.js";
import { release } from "../../tools/release/release.js";
import { listBuilds, type Releasable, readBuild } from "../../tools/release/store.js";
import type { Side } from "../../tools/review/change.js";
import { policyOf } from "../../tools/review/policy.js";
import { readOutput } from "../../tools/review/read-output.js";
import { showDiagnostics } from "../findings.js";
import { checkGate, type ReportFlags, showDiff } from "../show-diff.js";
import { note, print, printJson, progress } from "../terminal.js";

interface ReleaseFlags extends ReportFlags {
  channel: string;
  key?: string;
  keyEnv?: string;
  keygen?: string;
  list?: boolean;
  init?: boolean;
  newKey?: boolean;
  dryRun?: boolean;
  build?: string;
  from?: string;
  agent?: string;
  profile?: string;
}

/** Refuses a place that a build reads or that is deployed. */
function guardPlace(place: string, project: Project): void {
  guardSources(path.resolve(place), project);
  guardOutputs(place, project);
}

async function keygen(file: string, { format }: ReleaseFlags, project: Project): Promise<number> {
  guardPlace(file, project);
  if (["public", "static"].some((name) => isInside(path.resolve(file), path.join(project.root, name))))
    throw new UsageError("unsafe-output", `${file} is in a folder that web servers publish. Choose another place.`);
  const publicKey = await generateKey(file);
  if (format === "json") printJson({ ok: true, publicKey });
  else {
    print(publicKey);
    note(
      `That is the public key, for liveAgent. The private key is in ${file}: keep it out of git, with your secrets.`,
    );
  }
  return 0;
}

function list(store: string, { format, profile: wanted }: ReleaseFlags): number {
  const builds = listBuilds(store).filter(({ profile = DEFAULT_PROFILE }) => profile === (wanted ?? profile));
  if (format === "json") printJson({ ok: true, builds });
  else
    for (const { build, time, profile, channels } of builds)
      print(
        visibleLine([build, time, profile && `(profile ${profile})`, channels.join(", ")].filter(Boolean).join("  ")),
      );
  return 0;
}

/** The files of the skills, each of which must be what the manifest says. */
function releasable({ manifest, files }: Side): Releasable {
  const byPath = new Map(files.map((file) => [file.path, file]));
  return {
    manifest,
    files: skillFilesIn(manifest).map(({ path: name, sha256, size }) => {
      const file = byPath.get(name);
      if (file?.sha256 === sha256 && file.size === size) return file;
      throw new UsageError("source-changed", `${name} is missing, or has changed since it was built. Build again.`);
    }),
  };
}

async function chosenBuild(store: string, flags: ReleaseFlags): Promise<Releasable & { diagnostics?: Diagnostic[] }> {
  if (flags.build !== undefined) {
    const start = flags.build;
    const ids = listBuilds(store).map(({ build }) => build);
    const [id, another] = start.length < 7 ? [] : ids.filter((each) => isDigest(each) && each.startsWith(start));
    if (id && !another) return readBuild(store, id);
    const problem = `${store} has ${id ? "more than one" : "no"} build ${start}.`;
    throw new UsageError("bad-call", `${problem} Give an id that --list shows, or at least its first 7 characters.`);
  }
  if (flags.from !== undefined) return releasable(readOutput(flags.from));
  const run = await compileOrThrow({ ...flags, bundle: false, targets: false });
  refuseLeaks(run);
  const diagnostics = run.diagnostics.filter(({ severity }) => severity !== "info");
  if (flags.format !== "json") showDiagnostics({ diagnostics, root: run.project.root });
  return { ...releasable(run.plan), diagnostics };
}

export async function releaseCommand(store: string | undefined, flags: ReleaseFlags): Promise<number> {
  const { channel, agent, profile = DEFAULT_PROFILE } = flags;
  if ((store === undefined) === (flags.keygen === undefined))
    throw new UsageError("bad-call", "Give the store's folder, or else --keygen FILE.");
  if (store !== undefined && /^[a-z][a-z\d+]+:\/\//i.test(store))
    throw new UsageError("bad-call", "A store is a folder. Release to one, and copy it to your bucket or CDN.");
  if (store !== undefined && flags.list) return list(store, flags);
  const project = await loadProject({ agent, profile }, () => {});
  if (store === undefined) return keygen(flags.keygen as string, flags, project);

  checkGate(flags);
  if (!isChannel(channel)) throw new UsageError("bad-call", `A channel's name has ${CHANNEL_RULE}.`);
  guardPlace(store, project);
  const key = readKey(flags);
  if (flags.key !== undefined && isInside(realPath(path.resolve(flags.key)), realPath(path.resolve(store))))
    throw new UsageError("unsafe-output", `${flags.key} is in the store, which gets uploaded. Keep it elsewhere.`);
  const keyFile = flags.key && path.resolve(flags.key);
  if (keyFile && repositoryOf(keyFile) && !isIgnored(keyFile, path.dirname(keyFile)))
    note(`warning: Git does not ignore ${flags.key}. Add it to .gitignore, so that it is never committed.`);
  progress("Releasing…");
  const next = await chosenBuild(store, flags);
  if (flags.profile !== undefined && profile !== (next.manifest.profile ?? DEFAULT_PROFILE))
    throw new UsageError("bad-call", `That is not a build of the profile "${profile}".`);
  const { report, notes, ...result } = await release(store, next, { ...flags, key, policy: policyOf(project) });

  // The first release would otherwise print the whole agent.
  const stat = flags.stat || (!result.previous && !flags.full);
  const ok = showDiff(report, { ...flags, stat }, { ...result, channel, notes, diagnostics: next.diagnostics ?? [] });
  if (flags.format === "json") return ok ? 0 : 1;
  for (const each of notes) note(`warning: ${each}`);
  const outcome = result.released ? `Released ${result.build} to "${channel}".` : "Nothing was released.";
  if (flags.format === "text") print(`\n${outcome}`);
  else note(outcome);
  if (flags.dryRun || flags.init || flags.newKey) note(`The public key, for liveAgent, is ${key.publicKey}`);
  if (result.released && result.previous && result.previous !== result.build)
    note(`To roll back, release again with --build ${result.previous}`);
  return ok ? 0 : 1;
}
