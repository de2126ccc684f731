import type { Extension } from "../api.js";
import { fullDescription, isForModel } from "../catalogue.js";
import { messageOf } from "../errors.js";
import { need } from "../options.js";
import type { SearchResult } from "../search/rank.js";
import type { SkillInfo } from "../skill.js";
import type { VectorCache } from "./vector-cache.js";
import { cosine } from "./vector-math.js";
import { type Embed, embedAll, inTime, vectorsOf } from "./vectors.js";

interface SemanticOptions {
  embed: Embed;
  /** Keeps the skills' vectors beyond this process. */
  cache?: VectorCache;
  /** How long a search waits for vectors. The default is 5 seconds. */
  timeoutMs?: number;
}

/** The most that the lexical score can add. Semantic similarity adds up to 1. */
const LEXICAL_WEIGHT = 0.9;
/** The lexical score that earns half of `LEXICAL_WEIGHT`. A weak best match therefore adds little. */
const STRONG_MATCH = 30;

const texts = new WeakMap<SkillInfo, string>();

function textFor(skill: SkillInfo): string {
  if (!texts.has(skill)) {
    const words = skill.name.replace(/(?<=\p{Ll})(?=\p{Lu})|[-_]+/gu, " ");
    texts.set(skill, [`${words}: ${fullDescription(skill)}`, ...skill.tags, ...skill.examples].join("\n"));
  }
  return texts.get(skill) as string;
}

function fuse(query: string, skills: SkillInfo[], similarities: number[], lexical: SearchResult[]): SearchResult[] {
  const byWords = new Map(lexical.map(({ name, score }) => [name, score]));
  const scale = LEXICAL_WEIGHT / ((lexical[0]?.score ?? 0) + STRONG_MATCH);
  // Rescale the cosines to the range 0 to 1, because embedding models use very different ranges.
  const least = similarities.reduce((a, b) => Math.min(a, b));
  const range = similarities.reduce((a, b) => Math.max(a, b)) - least || 1;
  return skills
    .map(({ name, description }, index) => {
      const score = ((similarities[index] as number) - least) / range + scale * (byWords.get(name) ?? 0);
      return { name, description, score: name === query ? 1 + LEXICAL_WEIGHT : score };
    })
    .sort((a, b) => b.score - a.score);
}

/** Ranks by meaning as well as by words. When the embedder fails or is late, the words alone decide. */
export function semanticSearch({ embed, cache, timeoutMs = 5000 }: SemanticOptions): Extension {
  need(typeof embed === "function", "embed", "a function");
  need(!cache || (typeof cache.get === "function" && typeof cache.set === "function"), "cache", "like a Map");
  need(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs < 2 ** 31, "timeoutMs", "a whole number above 0");
  return {
    async rank(query, lexical, { session, report }) {
      const skills = session.skills.filter(isForModel);
      if (skills.length === 0 || !query.trim()) return lexical;
      try {
        const [vectors, [asked]] = await inTime(timeoutMs, () =>
          Promise.all([vectorsOf({ embed, cache, timeoutMs, report }, skills.map(textFor)), embedAll(embed, [query])]),
        );
        const similarities = vectors.map((vector) => cosine(vector, asked as Float32Array));
        return fuse(query, skills, similarities, lexical);
      } catch (error) {
        throw new Error(`Semantic search failed, so words alone were matched: ${messageOf(error)}`, { cause: error });
      }
    },
  };
}
