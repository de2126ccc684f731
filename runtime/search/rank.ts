import { isForModel } from "../catalogue.js";
import { byName } from "../paths.js";
import type { Skill } from "../skill.js";
import type { View } from "../view.js";
import { indexSkills, type Postings } from "./postings.js";
import { PARTIAL, termsOf } from "./terms.js";

export interface SearchResult<Name extends string = string> {
  name: Name;
  description: string;
  score: number;
}

// The parameters of BM25. A high saturation (k1) gives more weight to a term that a skill or a request repeats.
const SATURATION = 3;
const LENGTH_WEIGHT = 0.5;
const PARTIAL_WEIGHT = 0.5;

type Ranker = (query: string, limit: number) => SearchResult[];

/** One term's entries in one index, with the arrays that its positions point into. */
interface Part {
  positions: number[];
  weights: number[];
  damping: Float64Array;
  scores: Float64Array;
}

// A search spends its time in these two loops.
function countShown({ positions, damping }: Part): number {
  let hits = 0;
  for (let index = 0; index < positions.length; index++)
    if ((damping[positions[index] as number] as number) > 0) hits++;
  return hits;
}

function addScores({ positions, weights, damping, scores }: Part, most: number): void {
  for (let index = 0; index < positions.length; index++) {
    const at = positions[index] as number;
    const weight = weights[index] as number;
    (scores[at] as number) += (most * weight) / (weight + (damping[at] as number));
  }
}

/** Creates a ranker for the skills that the model can see in a view. Hidden skills have no effect on any score. */
function createRanker(view: View, built: Postings): Ranker {
  const shown = new Set(view.skills.filter((skill) => isForModel(skill.header)));
  const count = shown.size;
  const isBuilt = built.skills.map((skill) => shown.delete(skill));
  const added = indexSkills([...shown].sort((a, b) => byName(a.header, b.header)));
  const skills = [...built.skills, ...added.skills];
  const lengths = [...built.lengths, ...added.lengths].map((length, at) => (isBuilt[at] === false ? -1 : length));
  const meanLength = lengths.reduce((sum, length) => sum + Math.max(0, length), 0) / count || 1;
  /** BM25's length normalisation for each skill. It is 0 for a hidden skill. */
  const damping = Float64Array.from(lengths, (length) =>
    length < 0 ? 0 : SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * length) / meanLength),
  );
  const scores = new Float64Array(skills.length);

  /** Adds one term's contribution to the scores, and returns the upper bound of that contribution. */
  function score(term: string, repeats: number): number {
    const parts = [built, added].map(({ terms }, part) => {
      const [positions, weights] = terms.get(term) ?? [[], []];
      const start = part * isBuilt.length;
      return { positions, weights, damping: damping.subarray(start), scores: scores.subarray(start) };
    });
    const rarity = Math.log((count + 1) / parts.reduce((hits, part) => hits + countShown(part), 0.5));
    const weight = (term[0] === PARTIAL ? PARTIAL_WEIGHT : 1) * ((repeats * (SATURATION + 1)) / (repeats + SATURATION));
    const most = weight * rarity * (SATURATION + 1);
    for (const part of parts) addScores(part, most);
    return most;
  }

  return (query, limit) => {
    const repeats = new Map<string, number>();
    for (const term of termsOf(query)) repeats.set(term, (repeats.get(term) ?? 0) + 1);
    scores.fill(0);
    let unbeatable = 1;
    for (const [term, times] of repeats) unbeatable += score(term, times);
    const named = view.find(query);
    if (named?.header.name === query) scores[skills.indexOf(named)] = unbeatable;

    let best: SearchResult[] = [];
    let least = 0;
    const trim = (): SearchResult[] => best.sort((a, b) => b.score - a.score).slice(0, Math.max(0, limit));
    for (let at = 0; at < scores.length; at++) {
      const score = scores[at] as number;
      if (score <= least || !damping[at]) continue;
      const { name, description } = (skills[at] as Skill).header;
      // Sorting a few now and then costs far less than sorting every match.
      if (best.push({ name, description, score }) > 2 * limit + 20) {
        best = trim();
        least = best.at(-1)?.score ?? 0;
      }
    }
    return trim();
  };
}

/** Returns the best matches in a view. `built` is the index of the agent's built skills. */
export function rank(
  view: View & { ranker?: [Postings, Ranker] },
  built: Postings,
  query: string,
  limit: number,
): SearchResult[] {
  if (view.ranker?.[0] !== built) view.ranker = [built, createRanker(view, built)];
  return view.ranker[1](query, limit);
}
