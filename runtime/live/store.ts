/** Fetches from a store, within limits of time and size. */

import { type Fetch, urlIn } from "../adapters/fetch.js";
import { withDeadline } from "../deadline.js";
import { webSha256 } from "../digest.js";
import { SkillcError } from "../errors.js";
import { refused, type Stored } from "./pointer.js";

export interface Store {
  /** Names a file in a message. It leaves out the URL's query, which may hold a secret. */
  where(path: string): string;
  /** Fetches a file that may be replaced. */
  fetchNewest(path: string, mostBytes: number): Promise<Uint8Array>;
  /** Fetches a file that is named by its content, and checks it. */
  fetchStored(path: string, file: Stored): Promise<Uint8Array>;
}

/** A large file gets more time: as much as it takes at 100 KB a second. */
const SLOWEST_BYTES_PER_MS = 100;

/** Returns `undefined` as soon as the body has more bytes than it may. */
async function bodyOf(response: Response, mostBytes: number): Promise<Uint8Array | undefined> {
  const reader = response.body?.getReader();
  const bytes = new Uint8Array(mostBytes);
  let size = 0;
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    if (size + part.value.length > mostBytes) return void reader?.cancel().catch(() => {});
    bytes.set(part.value, size);
    size += part.value.length;
  }
  return bytes.subarray(0, size);
}

export function openStore(url: string | URL, request: Fetch, timeoutMs: number): Store {
  const base = new URL(url);
  base.pathname = base.pathname.replace(/\/?$/, "/");
  const where = (path: string): string => base.origin + base.pathname + path;

  async function download(path: string, mostBytes: number, headers?: Record<string, string>): Promise<Uint8Array> {
    // The wording does not vary with the runtime's own message, so that one outage is reported once.
    let problem = "no answer";
    let timer: ReturnType<typeof setTimeout> | undefined;
    const ending = new AbortController();
    const { signal } = ending;
    // A connection that was kept open may have been closed by the server meanwhile.
    const ask = async (retries: number): Promise<Response> => {
      try {
        return await request(urlIn(base, path), { signal, ...(headers && { headers }) });
      } catch (error) {
        if (retries === 0 || signal.aborted) throw error;
        return ask(retries - 1);
      }
    };
    async function get(): Promise<Uint8Array> {
      const response = await ask(2);
      const bytes = response.ok ? await bodyOf(response, mostBytes) : undefined;
      if (bytes) return bytes;
      problem = response.ok ? `more than ${mostBytes} bytes` : `HTTP ${response.status}`;
      throw new Error(problem);
    }
    try {
      timer = setTimeout(() => ending.abort(), timeoutMs + mostBytes / SLOWEST_BYTES_PER_MS);
      return await withDeadline(signal, (inTime) => inTime(get));
    } catch (error) {
      const reason = signal.aborted ? "no answer in time" : problem;
      ending.abort();
      throw new SkillcError("store-failed", `Cannot fetch ${where(path)}: ${reason}.`, error);
    } finally {
      clearTimeout(timer);
    }
  }

  return {
    where,
    fetchNewest: (path, mostBytes) => download(path, mostBytes, { "cache-control": "no-cache" }),
    async fetchStored(path, { sha256, size }) {
      const bytes = await download(path, size);
      if ((await webSha256(bytes)) === sha256) return bytes;
      throw refused(where(path), "is not what was released");
    },
  };
}
