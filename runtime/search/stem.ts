/** Porter's stemmer for English, at two thirds of the size of the `stemmer` package. A test holds the two equal. */

const SUFFIXES: Record<string, string>[] = [
  {
    ational: "ate",
    tional: "tion",
    enci: "ence",
    anci: "ance",
    izer: "ize",
    bli: "ble",
    alli: "al",
    entli: "ent",
    eli: "e",
    ousli: "ous",
    ization: "ize",
    ation: "ate",
    ator: "ate",
    alism: "al",
    iveness: "ive",
    fulness: "ful",
    ousness: "ous",
    aliti: "al",
    iviti: "ive",
    biliti: "ble",
    logi: "log",
  },
  { icate: "ic", ative: "", alize: "al", iciti: "ic", ical: "ic", ful: "", ness: "" },
];
const PATTERNS = SUFFIXES.map((table) => new RegExp(`.(${Object.keys(table).join("|")})$`));

/** Writes a word as `C` for each consonant and `v` for each vowel. */
const shapeOf = (word: string): string => word.replace(/[^aeiouy]|^y|(?<=[aeiou])y/g, "C").replace(/[^C]/g, "v");

/** Roughly, the number of syllables. */
const measureOf = (word: string): number => shapeOf(word).split("vC").length - 1;

const isShort = (word: string): boolean => /^C+vC$/.test(shapeOf(word)) && !/[wxy]$/.test(word);

export function stem(lowerCase: string): string {
  let word = lowerCase;
  /** Shortens the word, unless `shorten` declines. The pattern starts with the last letter before the suffix. */
  function step(suffix: RegExp, shorten: (base: string, suffix: string) => string | false): void {
    const found = suffix.exec(word);
    word = (found && shorten(word.slice(0, found.index + 1), found[1] as string)) || word;
  }
  if (word.length < 3) return word;
  word = word.replace(/(.(ss|i))es$|(.[^s])s$/, "$1$3");
  step(/.(eed|ed|ing)$/, (base, suffix) =>
    suffix === "eed"
      ? measureOf(base) > 0 && `${base}ee`
      : /v/.test(shapeOf(base)) &&
        (/(at|bl|iz)$/.test(base) || isShort(base) ? `${base}e` : base.replace(/([^aeiouylsz])\1$/, "$1")),
  );
  step(/.y$/, (base) => /v/.test(shapeOf(base)) && `${base}i`);
  for (const [index, pattern] of PATTERNS.entries())
    step(pattern, (base, suffix) => measureOf(base) > 0 && base + SUFFIXES[index]?.[suffix]);
  step(
    /.(al|ance|ence|er|ic|able|ible|ant|ement|ment|ent|ou|ism|ate|iti|ous|ive|ize|(?<=[st])ion)$/,
    (base) => measureOf(base) > 1 && base,
  );
  step(/.e$/, (base) => measureOf(base) > +isShort(base) && base);
  step(/ll$/, (base) => measureOf(word) > 1 && base);
  return word;
}
