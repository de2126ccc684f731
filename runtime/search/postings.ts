import { fullDescription } from "../catalogue.js";
import type { Skill } from "../skill.js";
import { termsOf } from "./terms.js";

/** What `indexBodies` writes. For the digest of each SKILL.md, `terms` maps a weight to the body's terms that have it. */
export type BodyTerms = Record<string, { terms: Record<string, string> } | undefined>;

/** Words in examples weigh less than those in the description, because an example is only one way to ask. */
const EXAMPLE_WEIGHT = 0.4;

/** An inverted index. Sessions can share it even if they see different subsets of its skills. */
export interface Postings {
  skills: readonly Skill[];
  /** The weight of all the terms of each skill. */
  lengths: number[];
  /** For each term, the positions of the skills that have it, and its weight in each. */
  terms: Map<string, [positions: number[], weights: number[]]>;
}

export function indexSkills(skills: readonly Skill[], bodies: BodyTerms = {}): Postings {
  const terms: Postings["terms"] = new Map();
  const stems = new Map<string, string>();
  const lengths = skills.map(({ header, files }, position) => {
    const { name, category, tags = [], examples = [] } = header;
    let length = 0;
    function add(found: string[], weight: number): void {
      for (const term of found) {
        if (!terms.has(term)) terms.set(term, [[], []]);
        const [positions, weights] = terms.get(term) as [number[], number[]];
        if (positions.at(-1) === position) weights.push((weights.pop() as number) + weight);
        else {
          positions.push(position);
          weights.push(weight);
        }
        length += weight;
      }
    }
    add(termsOf([name, name, fullDescription(header), category, ...tags].join(" "), stems), 1);
    add(termsOf(examples.join(" "), stems), EXAMPLE_WEIGHT);
    for (const [weight, words] of Object.entries(bodies[`${files[0]?.sha256}`]?.terms ?? {}))
      add(words.split(" "), +weight);
    return length;
  });
  return { skills, lengths, terms };
}
