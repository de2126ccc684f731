import type { SkillHeader } from "./manifest.js";
import { byName } from "./paths.js";
import { PARTIAL, termsOf } from "./terms.js";

export interface SearchResult<Name extends string = string> {
  name: Name;
  description: string;
  score: number;
}

interface Document {
  counts: Map<string, number>;
  length: number;
}

// BM25's usual constants.
const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const PARTIAL_WEIGHT = 0.5;

// Indexed per skill, on first use. Sessions share that work, while scores come from their own skills alone.
const documents = new WeakMap<SkillHeader, Document>();

function documentOf(skill: SkillHeader): Document {
  let document = documents.get(skill);
  if (!document) {
    const { name, description, category = "", tags = [], examples = [] } = skill;
    const terms = termsOf([name, name, description, category, ...tags, ...examples].join(" "));
    const counts = new Map<string, number>();
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + 1);
    document = { counts, length: terms.length };
    documents.set(skill, document);
  }
  return document;
}

export function search(skills: readonly SkillHeader[], query: string, limit = 5): SearchResult[] {
  const rows = skills.map((skill) => ({ skill, ...documentOf(skill), score: 0 }));
  const meanLength = rows.reduce((sum, row) => sum + row.length, 0) / rows.length;
  for (const term of new Set(termsOf(query))) {
    const hits = rows.filter((row) => row.counts.has(term));
    const rarity = Math.log(1 + (rows.length - hits.length + 0.5) / (hits.length + 0.5));
    const weight = rarity * (term.startsWith(PARTIAL) ? PARTIAL_WEIGHT : 1);
    for (const hit of hits) {
      const count = hit.counts.get(term) as number;
      const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * hit.length) / meanLength);
      hit.score += (weight * count * (SATURATION + 1)) / (count + damping);
    }
  }
  return rows
    .map(({ skill: { name, description }, score }) => ({ name, description, score: score + Number(name === query) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => Number(b.name === query) - Number(a.name === query) || b.score - a.score || byName(a, b))
    .slice(0, Math.max(0, limit));
}
