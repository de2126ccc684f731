import { stem } from "./stem.js";

const STOP_WORDS = new Set(
  "a about after all also am an and any are as at be been before being both but by can could d did do does each for from get give had has have he hello help her here hi his how i if in into is it its just know let like ll m may me might more most much must my need no not of on once only or other our over please provide re s she should so some such t tell than thank thanks that the their them then there these they this those through to too us use ve very want was we were what when where which while who why will with would you your".split(
    " ",
  ),
);

const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}";
const PREFIX_LENGTH = 4;
let runs: RegExp | undefined;

/** Marks a term that is only part of a word, and so weaker evidence than the word. */
export const PARTIAL = "~";

/**
 * The search terms of a text. A word gives its English stem and its first letters, which stand in for stemming in
 * other languages. Scripts without spaces give pairs of characters. Texts that share `stems` stem each word once.
 */
export function termsOf(text: string, stems = new Map<string, string>()): string[] {
  runs ??= new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize();
  const terms: string[] = [];
  for (const [run, unspaced] of plain.replace(/\p{P}/gu, " ").matchAll(runs)) {
    if (unspaced) {
      const chars = [...run];
      for (const [index, char] of chars.entries()) {
        if (index > 0) terms.push(chars[index - 1] + char);
        if (/[\p{sc=Han}\p{sc=Hang}]/u.test(char)) terms.push(PARTIAL + char);
      }
      continue;
    }
    // Index a camel-case word whole and in parts, so that "GitHub" matches "github" and "pdfReader" matches "reader".
    const parts = run.split(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u);
    for (const part of parts.length > 1 ? [run, ...parts] : parts) {
      const word = part.toLowerCase();
      if (STOP_WORDS.has(word)) continue;
      if (!stems.has(word)) stems.set(word, stem(word));
      terms.push(stems.get(word) as string);
      if (word.length >= PREFIX_LENGTH) terms.push(PARTIAL + word.slice(0, PREFIX_LENGTH));
    }
  }
  return terms;
}

export const wholeTermsOf = (text: string, stems?: Map<string, string>): string[] =>
  termsOf(text, stems).filter((term) => !term.startsWith(PARTIAL));
