import { diffWordsWithSpace, structuredPatch } from "diff";
import { groupBy } from "../../base/text/lists.js";
import { codePointOf, hiddenCharacters } from "../../base/text/visible.js";
import { tokensOf } from "../../core/model/exposure.js";
import type { Fact, Hunk, Word } from "./change.js";
import { hostsIn } from "./hosts.js";

/** The time to diff grows with the square of the edit length. Past this limit, the text is shown as replaced whole. */
const maxEditLength = 2000;

/** A word diff with more edits than this is harder to read than the two versions in full. */
const MOST_EDITS = 8;

export function hunksOf(before = "", after = ""): Hunk[] {
  const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);
  const marked = (mark: string, text: string): string[] => linesOf(text).map((line) => mark + line);
  const patch =
    before && after ? structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength }) : undefined;
  if (!patch) return [{ before: 1, after: 1, lines: [...marked("-", before), ...marked("+", after)] }];
  return patch.hunks.map(({ oldStart, newStart, lines }) => ({
    before: oldStart,
    after: newStart,
    lines: lines.filter((line) => !line.startsWith("\\") || before.endsWith("\n") !== after.endsWith("\n")),
  }));
}

/** Diffs by word. A heavily rewritten text is returned whole, because its few common words would only chop it up. */
function wordsOf(before = "", after = ""): Word[] {
  const parts = (before && after && diffWordsWithSpace(before, after, { maxEditLength })) || [];
  const words = parts.map(
    ({ value, added, removed }): Word => ({
      change: added ? "added" : removed ? "removed" : "same",
      text: value,
    }),
  );
  const letters = (text: string): number => text.replace(/\s/g, "").length;
  const kept = words.reduce((sum, { change, text }) => sum + (change === "same" ? letters(text) : 0), 0);
  const edits = words.filter(({ change }) => change !== "same").length;
  if (kept > 0 && 2 * kept >= Math.min(letters(before), letters(after)) && edits <= MOST_EDITS) return words;
  const whole: Word[] = [
    { change: "removed", text: before },
    { change: "added", text: after },
  ];
  return whole.filter(({ text }) => text);
}

type Risks = Required<Pick<Fact, "hosts" | "reasons">>;

/** Lists each hidden character with its neighbours, so that an edit elsewhere on its line does not make it new. */
const hiddenIn = (text: string): { char: string; place: string }[] =>
  hiddenCharacters(text).map(({ char, offset }) => ({ char, place: text.slice(Math.max(0, offset - 8), offset + 10) }));

/** Finds what added text brings: new hosts, and hidden characters. */
export function risksIn(before = "", after = ""): Risks {
  const known = hostsIn(before);
  const old = groupBy(hiddenIn(before), ({ place }) => place);
  const added = hiddenIn(after).filter(({ place }) => !old.get(place)?.pop());
  const hidden = [...new Set(added.map(({ char }) => codePointOf(char)))];
  return {
    hosts: [...hostsIn(after)].filter((host) => !known.has(host)),
    reasons: hidden.length > 0 ? [`hidden characters ${hidden.slice(0, 5).join(" ")}`] : [],
  };
}

/** Drops the hosts that some old texts had. A link that moves between the files of a skill is not new. */
export function withoutHostsOf(oldTexts: () => string[], facts: Fact[]): Fact[] {
  if (!facts.some(({ hosts }) => hosts?.length)) return facts;
  const known = hostsIn(oldTexts().join("\n"));
  return facts.map((fact) => ({ ...fact, hosts: fact.hosts?.filter((host) => !known.has(host)) }));
}

export const textChange = (
  before?: string,
  after?: string,
): Required<Pick<Fact, "tokens" | "hunks" | "content">> & Risks => ({
  tokens: tokensOf(after) - tokensOf(before),
  hunks: hunksOf(before, after),
  ...risksIn(before, after),
  content: [before, after],
});

/** Describes a change to a description or a field, as a word diff. */
export const valueChange = (before?: string, after?: string): Required<Pick<Fact, "words" | "content">> => ({
  words: wordsOf(before, after),
  content: [before, after],
});
