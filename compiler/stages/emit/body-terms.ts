/** Generates search-terms.json for `indexBodies`, with the main terms of each skill's body. */

import { everyAgent, type Manifest, SKILL_FILE, storedPath } from "../../../runtime/manifest.js";
import { compareText } from "../../../runtime/paths.js";
import { wholeTermsOf } from "../../../runtime/search/terms.js";
import { bodyOf } from "../../../runtime/skill-file.js";
import { groupBy } from "../../base/text/lists.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import { type PlannedFile, readerOf } from "../../core/model/plan.js";
import type { Table } from "../../core/project/cache.js";

const MAX_TERMS = 128;
/** The total weight of a body of any length. It is about that of a description of twenty words. */
const TOTAL_WEIGHT = 40;
/** Longer runs of letters are digests or encoded data. */
const MAX_TERM_LENGTH = 30;

function weighTerms(body: string, stems: Map<string, string>): string {
  const terms = wholeTermsOf(body, stems).filter((term) => term.length <= MAX_TERM_LENGTH);
  const main = [...groupBy(terms, (term) => term)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, MAX_TERMS)
    .map(([term, uses]) => ({ term, weight: Math.sqrt(uses.length) }));
  // A word of a short body must not outweigh the same word in a description.
  const scale = Math.min(0.5, TOTAL_WEIGHT / main.reduce((sum, { weight }) => sum + weight, 0));
  const groups = [...groupBy(main, ({ weight }) => Math.max(0.01, weight * scale).toFixed(2))];
  const words = (group: typeof main): string =>
    group
      .map(({ term }) => term)
      .sort(compareText)
      .join(" ");
  return JSON.stringify(Object.fromEntries(groups.map(([weight, group]) => [weight, words(group)])));
}

/** Renders one line for each SKILL.md, keyed by its digest. Constant lines separate them, so that branches merge. */
export function renderBodyTerms(manifest: Manifest, files: readonly PlannedFile[], cache: Table<string>): string {
  const read = readerOf(files);
  const stems = new Map<string, string>();
  let text = `{ "//": "${GENERATED_MARK}"\n`;
  for (const { agent, folder } of everyAgent(manifest)) {
    for (const { name, files: own } of agent.skills) {
      const [main] = own;
      if (!main || cache.after.has(main.sha256)) continue;
      const file = storedPath(folder, name, SKILL_FILE);
      const terms = cache.before.get(main.sha256) ?? weighTerms(bodyOf(Buffer.from(read(file)).toString()), stems);
      cache.after.set(main.sha256, terms);
      text += `,\n"${main.sha256}": { "file": ${JSON.stringify(file)}, "terms": ${terms} }\n`;
    }
  }
  return `${text}}\n`;
}
