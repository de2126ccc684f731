import { openAgent } from "../agent.js";
import type { Agent } from "../api.js";
import { messageOf, SkillcError } from "../errors.js";
import { following } from "../following.js";
import { DYNAMIC_FILE, everyAgent, MANIFEST_FILE } from "../manifest.js";
import type { Storage } from "../skill.js";
import { readLazily } from "./lazy-manifest.js";
import { fs, path, sha256, url } from "./node-builtins.js";

export { localRunner } from "./local-runner.js";
export { writeWorkspace } from "./workspace.js";

function readManifest(file: string): string {
  try {
    return new TextDecoder().decode(fs.readFileSync(file));
  } catch (error) {
    const message =
      `Cannot read ${file}. Run \`skillc build\`, or pass the folder that it wrote. A bundler leaves that folder behind: ` +
      "add the plugin skillc/next, skillc/vite, skillc/esbuild or skillc/webpack, or build with --bundle.";
    throw new SkillcError("manifest-missing", message, error);
  }
}

async function importDynamic(file: string): Promise<object> {
  try {
    // The digest in the query makes Node load a rebuilt file rather than its cached module.
    return await import(
      /* webpackIgnore: true */ /* @vite-ignore */ `${url.pathToFileURL(file)}?${sha256(fs.readFileSync(file))}`
    );
  } catch (error) {
    throw new SkillcError("dynamic-failed", `Cannot load ${file}: ${messageOf(error)}`, error);
  }
}

async function open(folder: string, isNewer?: Storage["isNewer"]): Promise<Agent> {
  const file = path.join(folder, MANIFEST_FILE);
  const manifest = readLazily(readManifest(file), file);
  const isDynamic = everyAgent(manifest).some(({ agent }) => agent.dynamic.length > 0);
  const dynamic = isDynamic ? await importDynamic(path.join(folder, DYNAMIC_FILE)) : undefined;
  // Read synchronously, because starting the thread pool takes longer than reading a skill.
  const read = (name: string): Uint8Array => fs.readFileSync(path.join(folder, name));
  return openAgent({ manifest, storage: { read, sha256, isNewer }, dynamic });
}

/**
 * Opens the output of `skillc build`, given as its folder or its manifest.
 * With `reload`, each new session uses the newest build. That is the default under `skillc dev`.
 */
export async function loadAgent(
  output: string | URL = ".skillc",
  { reload = process.env.SKILLC_RELOAD === "1" }: { reload?: boolean } = {},
): Promise<Agent> {
  // A bundler may have replaced the URL with an object of its own, which Node would refuse before we could explain.
  const given = path.resolve(
    typeof output !== "string" && output.protocol ? url.fileURLToPath(output) : String(output),
  );
  const folder = path.basename(given) === MANIFEST_FILE ? path.dirname(given) : given;
  if (!reload) return open(folder);
  const version = (): string => readManifest(path.join(folder, MANIFEST_FILE));
  // A rebuild replaces the files of sessions that began before it, so those read the newest text.
  const isNewer = (digest: string): boolean => version().includes(`"${digest}"`);
  let newest = { version: version(), agent: await open(folder, isNewer) };
  return following(
    () => newest.agent,
    async () => {
      const now = version();
      if (now !== newest.version) newest = { version: now, agent: await open(folder, isNewer) };
    },
  );
}
