/** Finds names that a text plainly gives as those of skills, and that no skill has. */

import { suggest } from "../../../runtime/nearest.js";
import { type LocatedText, MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Report } from "../../core/diagnostics/report.js";

/** A paragraph, a heading, a table's row or a code block, as it is written. `start` is its offset in the text. */
export interface Block {
  start: number;
  text: string;
  isCode?: boolean;
}

const NAME = "[a-z][a-z0-9]{0,40}(?:-[a-z0-9]{1,40}){0,9}";
const HYPHENATED = "[a-z][a-z0-9]{0,40}(?:-[a-z0-9]{1,40}){1,9}";
const MARK = "(?:\\*\\*`|`|\\*\\*)";
const END_MARK = "(?:`\\*\\*|`|\\*\\*)";
const VERB = "(?:[Uu]se|[Ll]oad|[Ii]nvoke|[Ss]ee|[Cc]all|[Rr]un|[Ff]ollow|[Rr]ead|[Cc]onsult|with|via|to)";
const form = (pattern: string): RegExp => new RegExp(pattern.replaceAll(" ", "\\s{1,9}"), "dg");

/** These say in words that the name is a skill's. */
const PLAIN_FORMS = [
  form(`\\b(?:${VERB}|[Tt]he) ${MARK}(${NAME})${END_MARK} skill\\b(?![-/'’])`),
  form(`\\b${VERB}(?: the)? skill ${MARK}(${NAME})${END_MARK}`),
  form(
    `\\b(?:[Uu]se|[Ll]oad|[Ii]nvoke|[Ss]ee|[Cc]onsult) the (${HYPHENATED})(?<!-specific|-related|-level|-based|-provided|-facing|-in) skill\\b(?![-/'’])`,
  ),
];

/** These count only in a text that names other skills in the same way. */
const SEE = form(`\\b(?:see|use) (?:${MARK})?(${NAME})(?:${END_MARK})?(?=[.;)](?:\\s|$)|$)`);
const LIST_ITEM = form(`^\\s{0,9}[-*+] ${MARK}(${NAME})${END_MARK}(?=\\s?[:—–-]|\\s*$)`);

const RELATED_HEADING = /^#+\s+(related|other|companion|sibling)\s+skills\b/i;

/** Matches prose that calls a skill optional, foreign or an example. The agent need not have such a skill. */
const OPTIONAL =
  /\b(if|when)\b[^.]{0,200}\b(available|installed|present|exists)\b|\b(e\.g\.|example|install|plugin\b|formerly|renamed|replaces|deprecated)|https?:/i;

interface Use {
  name: string;
  offset: number;
  block: Block;
}

const usesOf = (pattern: RegExp, blocks: Block[]): Use[] =>
  blocks.flatMap((block) =>
    [...block.text.matchAll(pattern)].map((match) => ({
      name: match[1] as string,
      offset: block.start + (match.indices?.[1]?.[0] as number),
      block,
    })),
  );

function underRelatedHeading(blocks: Block[]): Block[] {
  let isUnder = false;
  return blocks.filter(({ text }) => {
    if (text.startsWith("#")) isUnder = RELATED_HEADING.test(text);
    return isUnder;
  });
}

export function checkSkillNames(all: Block[], at: LocatedText["at"], known: ReadonlySet<string>, report: Report): void {
  const blocks = all.filter(({ isCode }) => !isCode);
  const byAnalogy = (uses: Use[]): Use[] =>
    2 * uses.filter(({ name }) => known.has(name)).length >= uses.length ? uses : [];
  const afterFor = ({ block, offset }: Use): boolean =>
    /\bFor\b[^.]*,\s+(see|use)\s+[`*]*$/.test(block.text.slice(0, offset - block.start).slice(-200));
  const uses = [
    ...PLAIN_FORMS.flatMap((pattern) => usesOf(pattern, blocks)),
    ...byAnalogy(usesOf(SEE, blocks).filter(afterFor)),
    ...byAnalogy(usesOf(LIST_ITEM, underRelatedHeading(blocks))),
  ];
  const optional = new Set([...new Set(uses.map(({ block }) => block))].filter(({ text }) => OPTIONAL.test(text)));
  const unknown = uses.filter(({ name, block }) => !known.has(name) && !optional.has(block));
  for (const { name, offset } of unknown.slice(0, MOST_PER_FILE))
    report("unknown-skill", at(offset), name, suggest(name, [...known], 2));
}
