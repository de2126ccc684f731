import { diffWordsWithSpace, structuredPatch } from "diff";
import { codePointOf, hiddenCharacters } from "../../base/text/visible.js";
import { tokensOf } from "../../core/model/exposure.js";
import type { Fact, Hunk, Word } from "./change.js";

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

/** RFC 2606 keeps these names for documentation, so nobody can receive data at one. */
const RESERVED = /(^|\.)(example\.(com|net|org)|example|test|invalid|localhost)$/;

function hostsIn(text: string): Set<string> {
  // The part before an @ is a user name, even if it looks like a host.
  const urls = text.matchAll(/(?<=[a-z]):\/\/([^\s/\\?#]{0,200}@)?([\p{L}\p{N}._%-]+|\[[\da-f:]+\])(?=(.?))/giu);
  return new Set(
    [...urls].flatMap(([, user = "", written = "", next = ""]) => {
      const host = written.toLowerCase().replace(/\.+$/, "");
      // A reserved name with more after it, as in example.com${rest}, may lead anywhere.
      const isPlain = !user.includes(".") && /^[\s/:?#)\]>"'`,;*|<!]?$/.test(next);
      return !host || (isPlain && RESERVED.test(host)) ? [] : host;
    }),
  );
}

/** Claude Code runs !`command` and a fenced block that opens with "!" when it loads a body. */
const commandsIn = (body: string): string[] => body.match(/(?<!\S)!`[^`]+`|```![\s\S]*?(?:```|$)/g) ?? [];

export function newCommands(before = "", after = ""): string[] {
  const known = new Set(commandsIn(before));
  return commandsIn(after).some((command) => !known.has(command)) ? ["a command that runs on load"] : [];
}

/** Lists why added text is sensitive: it has a new URL host, or hidden characters. */
export function reasonsIn(before = "", after = ""): string[] {
  const known = hostsIn(before);
  const oldLines = new Set(before.split("\n"));
  const added = after.split("\n").filter((line) => !oldLines.has(line));
  const hidden = [...new Set(hiddenCharacters(added.join("\n")).map(({ char }) => codePointOf(char)))];
  return [
    ...[...hostsIn(after)].filter((host) => !known.has(host)).map((host) => `new URL host ${host}`),
    ...(hidden.length > 0 ? [`hidden characters ${hidden.slice(0, 5).join(" ")}`] : []),
  ];
}

export const textChange = (
  before?: string,
  after?: string,
): Required<Pick<Fact, "tokens" | "hunks" | "reasons" | "content">> => ({
  tokens: tokensOf(after) - tokensOf(before),
  hunks: hunksOf(before, after),
  reasons: reasonsIn(before, after),
  content: [before, after],
});

/** Describes a change to a description or a field, as a word diff. */
export const valueChange = (before?: string, after?: string): Required<Pick<Fact, "words" | "content">> => ({
  words: wordsOf(before, after),
  content: [before, after],
});
