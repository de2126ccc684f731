/** Finds the lines that still name a skill which is gone. */

import { fullDescription } from "../../../runtime/catalogue.js";
import { type AgentEntry, SKILL_FILE } from "../../../runtime/manifest.js";
import { groupBy } from "../../base/text/lists.js";
import { escapeRegExp } from "../../base/text/text.js";
import { type LocatedText, locateText } from "../../core/diagnostics/locate.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import { type BuiltSkill, bodyIn, textIn } from "../../core/model/exposure.js";
import type { Inputs } from "./causes.js";
import type { Change, Fact, Side } from "./change.js";

const MOST_MENTIONS = 200;
const EXCERPT_LENGTH = 120;
const WORDS = /[\w-]+/g;

/** A name with a hyphen or a digit is no ordinary word. Any other must be marked as a name. */
function patternFor(name: string): RegExp {
  const word = escapeRegExp(name);
  const end = "(?![\\w-]|\\.\\w)";
  const marked = [
    `(?<=\`|\\*\\*)${word}(?=\`|\\*\\*)`,
    `(?<=(?:^|[\\s\`("'*])[/$]|\\.\\./|\\bskills/|\`[\\w-]{1,64}:)${word}${end}`,
    `(?<=\\b[Ss]ee )${word}(?=[.,;)]|$| for\\b| instead\\b)${end}`,
    `(?<=\\bskill )${word}${end}`,
    `(?<![\\w-])${word}(?=["']? skill\\b)`,
  ];
  return new RegExp(/[-_\d]/.test(name) ? `(?<![\\w-])${word}${end}` : marked.join("|"), "gm");
}

interface Searched extends LocatedText {
  /** Its path in the manifest, for a build whose sources are not at hand. */
  label: string;
}

function* textsOf(agent: AgentEntry, skills: BuiltSkill[], { expansions }: Side, inputs?: Inputs): Generator<Searched> {
  for (const { source, lines } of agent.instructions)
    yield {
      label: source,
      ...locateText(lines.join("\n"), inputs?.pathOf(source) ?? "", expansions?.get(source)?.spans),
    };
  for (const skill of skills) {
    const { entry, files } = skill;
    const at = () => placeOfKey(files.get(SKILL_FILE)?.origin ?? "", "description");
    yield { label: entry.source, text: fullDescription(entry), at };
    for (const [name, file] of files) {
      const text = name === SKILL_FILE ? bodyIn(skill) : /\.md$/i.test(name) && textIn(file);
      const label = name === SKILL_FILE ? entry.source : `${entry.name}/${name}`;
      if (text) yield { label, ...locateText(text, file.origin ?? "", file.expansion?.spans) };
    }
  }
}

function excerptAt(text: string, offset: number): string {
  const start = Math.max(text.lastIndexOf("\n", offset) + 1, offset - EXCERPT_LENGTH / 2);
  return text
    .slice(start, start + EXCERPT_LENGTH)
    .replace(/\n.*/s, "")
    .trim()
    .toWellFormed();
}

/** Gives each removal and rename among `facts` the lines of the new agent that have the old name. */
export function addMentions(
  facts: Fact[],
  agent: AgentEntry,
  skills: BuiltSkill[],
  build: Side,
  inputs?: Inputs,
): void {
  const names = new Set(agent.skills.flatMap(({ name, alias }) => [name, alias]));
  const gone = facts.flatMap((fact) => {
    const name = { "skill-removed": fact.skill, "skill-renamed": fact.from }[fact.kind as string];
    if (!name || names.has(name)) return [];
    const found = new Map<string, NonNullable<Change["mentions"]>[number]>();
    return { fact, name, pattern: patternFor(name), found };
  });
  // Looking for every name in every text would take quadratic time. A name has no word character on either side.
  const byFirstWord = groupBy(gone, ({ name }) => name.match(WORDS)?.[0] ?? "");
  for (const { label, text, at } of gone.length > 0 ? textsOf(agent, skills, build, inputs) : []) {
    const candidates = [...new Set(text.match(WORDS)), ""].flatMap((word) => byFirstWord.get(word) ?? []);
    for (const { name, pattern, found } of candidates) {
      for (const { index } of text.includes(name) ? text.matchAll(pattern) : []) {
        if (found.size >= MOST_MENTIONS) break;
        const { file, line } = inputs ? at(index) : { file: "", line: undefined };
        const mention = { file: inputs && file ? inputs.nameOf(file) : label, line, text: excerptAt(text, index) };
        found.set(`${mention.file}:${line ?? text.lastIndexOf("\n", index)}`, mention);
      }
    }
  }
  for (const { fact, found } of gone) if (found.size > 0) fact.mentions = [...found.values()];
}
