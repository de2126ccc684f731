/** The runtime's search knows the common words of English only, so that it stays small. An eval must know more. */

import { ces, dan, deu, fin, fra, ita, nld, nob, pol, por, porBr, ron, rus, spa, swe, tur, ukr } from "stopword";
import { wholeTermsOf } from "../../../runtime/search/terms.js";

const LANGUAGES = [ces, dan, deu, fin, fra, ita, nld, nob, pol, por, porBr, ron, rus, spa, swe, tur, ukr].map(
  (words) => new Set(words),
);

/**
 * Leaves out the common words of a request's language. "die" or "pour" mean something in English, so a language counts
 * only if it has more of the request's words than English has.
 */
export function withoutCommonWords(words: string[]): string[] {
  const lower = words.map((word) => word.toLowerCase());
  const english = lower.filter((word) => wholeTermsOf(word).length === 0).length;
  const counts = LANGUAGES.map((common) => lower.filter((word) => common.has(word)).length);
  const likely = LANGUAGES.filter((_, index) => (counts[index] as number) > Math.max(1, english));
  return words.filter((word) => !likely.some((common) => common.has(word.toLowerCase())));
}
