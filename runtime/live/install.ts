/** Turns a release into an agent, with every file that is new to this instance verified and in memory. */

import { type Build, openAgent } from "../agent.js";
import type { Agent } from "../api.js";
import { webSha256 } from "../digest.js";
import { checkManifest, everyAgent, type Manifest, skillFilesIn, TERMS_FILE } from "../manifest.js";
import { buildPath, filePath, type Release, refused, type Stored } from "./pointer.js";
import type { Store } from "./store.js";

/** The bytes of a build's files, by digest. They are `undefined` for those that the deployed build has too. */
export type Held = Map<string, Uint8Array | undefined>;

export interface Installed {
  agent: Agent;
  held: Held;
}

/** The build that came with the application's code. */
export interface Deployed extends Build {
  /** Where it has the file with each digest. */
  paths: Map<string, string>;
}

/** The most connections that a Cloudflare Worker may have open. */
const AT_ONCE = 6;

export const deployedOf = (build: Build): Deployed => ({
  ...build,
  paths: new Map(skillFilesIn(build.manifest).map(({ sha256, path }) => [sha256, path])),
});

/** Rejects with the failure of the earliest item, so that the same fault gives the same error each time. */
async function forEachAtOnce<Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  const started: Promise<unknown>[] = [];
  const queue = items.values();
  let hasFailed = false;
  async function lane(): Promise<void> {
    for (const item of queue) {
      if (hasFailed) return;
      started.push(work(item));
      await started.at(-1)?.catch(() => {
        hasFailed = true;
      });
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  for (const each of started) await each;
}

/** Fetched code is never run, so a build can use only the dynamic modules that were deployed. */
export function undeployedModule(manifest: Manifest, deployed: Manifest | undefined): string | undefined {
  const modulesOf = (each: Manifest) => everyAgent(each).flatMap(({ agent }) => agent.dynamic);
  const known = new Map((deployed ? modulesOf(deployed) : []).map((each) => [each.source, each.fingerprint]));
  return modulesOf(manifest).find(({ source, fingerprint }) => known.get(source) !== fingerprint)?.source;
}

async function readDeployed({ sha256 }: Stored, deployed: Deployed | undefined): Promise<Uint8Array | undefined> {
  const path = deployed?.paths.get(sha256);
  if (!deployed || !path) return undefined;
  try {
    const bytes = await deployed.storage.read(path);
    return (await deployed.storage.sha256(bytes)) === sha256 ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** This is apart from `install`, so that an agent holds no reference to the build before it. */
function agentOf(manifest: Manifest, files: Map<string, Stored>, held: Held, store: Store, deployed?: Deployed): Agent {
  async function read(path: string): Promise<Uint8Array> {
    const file = files.get(path) as Stored;
    // Builds and sessions share the bytes, so a reader gets a copy.
    const bytes = held.get(file.sha256)?.slice() ?? (await readDeployed(file, deployed));
    return bytes ?? store.fetchStored(filePath(file.sha256), file);
  }
  const storage = { read, sha256: deployed?.storage.sha256 ?? webSha256 };
  return openAgent({ manifest, storage, dynamic: deployed?.dynamic });
}

export async function install(
  { build, terms }: Release,
  serving: Held,
  store: Store,
  deployed: Deployed | undefined,
): Promise<Installed> {
  const where = store.where(buildPath(build.sha256));
  const text = new TextDecoder().decode(await store.fetchStored(buildPath(build.sha256), build));
  const manifest = checkManifest(text, where);
  const module = undeployedModule(manifest, deployed?.manifest);
  if (module)
    throw refused(
      where,
      `needs dynamic code that \`fallback\` lacks: ${module}. Deploy the application with that build`,
    );

  const files = new Map<string, Stored>(skillFilesIn(manifest).map((file) => [file.path, file]));
  if (terms) files.set(TERMS_FILE, terms);
  const held: Held = new Map();
  const fresh: Stored[] = [];
  for (const file of files.values()) {
    if (!serving.has(file.sha256) && !held.has(file.sha256)) fresh.push(file);
    held.set(file.sha256, serving.get(file.sha256));
  }
  await forEachAtOnce(fresh, async (file) => {
    if (!(await readDeployed(file, deployed)))
      held.set(file.sha256, await store.fetchStored(filePath(file.sha256), file));
  });
  return { agent: agentOf(manifest, files, held, store, deployed), held };
}
