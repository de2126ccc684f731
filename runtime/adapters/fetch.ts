import { createAgent } from "../agent.js";
import type { Agent } from "../api.js";
import { messageOf, REBUILD, SkillcError } from "../errors.js";
import { checkManifest, MANIFEST_FILE } from "../manifest.js";

export type Fetch = (url: string, init: { signal: AbortSignal; headers?: Record<string, string> }) => Promise<Response>;

/** The URL of a file in a folder. It keeps the folder's query, which may hold a signature. */
export const urlIn = (base: URL, path: string): string =>
  new URL(path.split("/").map(encodeURIComponent).join("/") + base.search, base).href;

interface FetchOptions {
  /** The build's dynamic.js module. Deploy it with your code, because fetched files are never run. */
  dynamic?: object;
  /** The timeout for each request, including its body. The default is 10 seconds. */
  timeoutMs?: number;
  /** Replaces the global `fetch`, to sign requests for example. */
  fetch?: Fetch;
}

/** Reads a build from the URL of its folder or manifest. Files are fetched when asked for. */
export async function fetchAgent(url: string | URL, options: FetchOptions = {}): Promise<Agent> {
  const { dynamic, timeoutMs = 10_000, fetch: request = fetch } = options;
  const base = new URL(url);
  base.pathname = base.pathname.replace(/\/manifest\.json$|\/?$/, "/");

  async function read(path: string): Promise<Uint8Array> {
    const response = await request(urlIn(base, path), { signal: AbortSignal.timeout(timeoutMs) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  }

  // Messages leave out the query string, which may hold a signature.
  const where = base.origin + base.pathname + MANIFEST_FILE;
  const bytes = await read(MANIFEST_FILE).catch((error: unknown) => {
    const message = `Cannot fetch ${where}: ${messageOf(error)}. ${REBUILD}`;
    throw new SkillcError("manifest-missing", message, error);
  });
  return createAgent({ manifest: checkManifest(new TextDecoder().decode(bytes), where), read, dynamic });
}
