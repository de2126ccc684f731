/** The case-insensitive Levenshtein distance. Even the smallest library for it would break the runtime's size limit. */
function editDistance(word: string, other: string): number {
  const chars = [...other.toLowerCase()];
  let row = [...chars.keys(), chars.length];
  for (const char of word.slice(0, 100).toLowerCase()) {
    let left = Infinity;
    row = row.map((above, index) => {
      left = Math.min(left + 1, above + 1, (row[index - 1] ?? Infinity) + +(char !== chars[index - 1]));
      return left;
    });
  }
  return row.pop() as number;
}

const MOST_CHOICES = 20;

/** Lists the valid choices for an error message: all of them if they are few, and otherwise the nearest. */
export function choices(wanted: string, candidates: readonly string[]): string {
  if (candidates.length <= MOST_CHOICES) return `Available: ${candidates.join(", ") || "none"}.`;
  const nearest = candidates
    .map((name) => ({ name, gap: editDistance(wanted, name) }))
    .sort((a, b) => a.gap - b.gap)
    .slice(0, MOST_CHOICES / 2);
  return `Nearest of ${candidates.length}: ${nearest.map(({ name }) => name).join(", ")}.`;
}

export const quote = (asked: unknown): string => JSON.stringify(String(asked).slice(0, 200));

export const noSuch = (kind: string, asked: unknown, known: readonly string[]): string =>
  `There is no ${kind} ${quote(asked)}. ${choices(String(asked), known)}`;

/** Returns the candidate that `word` is probably a typo for. */
export function suggest(
  word: string,
  candidates: readonly string[],
  mostTypos = Math.ceil(word.length / 3),
): string | undefined {
  return candidates
    .filter((name) => editDistance(word, name) <= mostTypos)
    .sort((a, b) => editDistance(word, a) - editDistance(word, b))[0];
}

export function unknownKey(key: string, known: readonly string[]): string {
  const meant = suggest(key, known);
  return `Unknown key "${key}". ${meant ? `Did you mean "${meant}"?` : choices(key, known)}`;
}

export function checkKeys(given: object, known: string[], reject: (message: string, key: string) => void): void {
  for (const key of Object.keys(given)) if (!known.includes(key)) reject(unknownKey(key, known), key);
}
