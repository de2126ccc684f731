import type { Extension, ExtensionHost } from "../api.js";
import { unlessAborted } from "../deadline.js";
import { isText } from "../fields.js";
import type { SearchResult } from "./rank.js";

/** Returns an extension's ranking. If it gives none that is valid, that is reported and the last ranking stays. */
export async function rerank(
  extension: Extension,
  query: string,
  ranking: SearchResult[],
  host: ExtensionHost,
  signal: AbortSignal | undefined,
): Promise<SearchResult[]> {
  try {
    const ask = (): unknown => extension.rank?.(query, structuredClone(ranking), host);
    const given = await unlessAborted(signal, ask, "extension-failed", "An extension gave no answer");
    const results = [...(given as Iterable<SearchResult | undefined>)];
    if (results.every((each) => isText(each?.name) && isText(each.description))) return results as SearchResult[];
    throw new Error("An extension's rank must return results with a name and a description.");
  } catch (error) {
    host.report(error);
    return ranking;
  }
}
