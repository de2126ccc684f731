import type { Session } from "../../../runtime/api.js";
import { fullDescription } from "../../../runtime/catalogue.js";
import { wholeTermsOf } from "../../../runtime/search/terms.js";
import { withoutCommonWords } from "./common-words.js";
import type { Respondent } from "./run.js";

/** Lists the words of a request that also occur in a skill's indexed text. */
export async function sharedWords(
  input: string,
  name: string,
  session: Session,
  indexBodies: boolean,
): Promise<string[]> {
  const skill = session.getSkill(name);
  const { category = "", tags, examples } = skill;
  const known = new Set(wholeTermsOf([name, fullDescription(skill), category, ...tags, ...examples].join(" ")));
  const inBody = new Set(indexBodies ? wholeTermsOf(await skill.body()) : []);
  // Only a body's main terms are indexed, so a search must confirm that the word counts.
  const finds = async (word: string): Promise<boolean> =>
    (await session.search(word, { limit: Number.POSITIVE_INFINITY })).some((result) => result.name === name);
  const shared = new Set<string>();
  for (const word of withoutCommonWords(input.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [])) {
    const terms = wholeTermsOf(word);
    for (const term of terms) {
      // In a script without spaces, a "word" is a whole phrase, of which the term is the part that matched.
      if (known.has(term) || (inBody.has(term) && (await finds(word))))
        shared.add(terms.length > 1 && word.includes(term) ? term : word);
    }
  }
  return [...shared];
}

/** Answers a case by search. As many best matches as it expects count as loaded, if they share a whole word with it. */
export const lexical =
  (indexBodies: boolean): Respondent =>
  async ({ input, expected_skills: expected = [] }, session) => {
    const best = (await session.search(input, { limit: Math.max(1, expected.length) })).map(({ name }) => name);
    const matches = [];
    for (const skill of new Set([
      ...best,
      ...expected.filter((name) => session.skills.some((each) => each.name === name)),
    ]))
      matches.push({ skill, words: await sharedWords(input, skill, session, indexBodies) });
    const relevant = matches.filter(({ skill, words }) => words.length > 0 || expected.includes(skill));
    const loaded = matches
      .filter(({ skill, words }) => words.length > 0 && best.includes(skill))
      .map(({ skill }) => skill);
    return { loaded, matches: relevant };
  };
