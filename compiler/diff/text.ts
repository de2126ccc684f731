import { diffWordsWithSpace, structuredPatch } from "diff";
import { tokensOf } from "../model/exposure.js";
import { codePointOf, hiddenCharacters } from "../util/visible.js";
import type { Fact, Hunk, Word } from "./change.js";

/** Diffing takes time by the square of this. Past it, the text is shown as replaced whole. */
const maxEditLength = 2000;

export function hunksOf(before = "", after = ""): Hunk[] {
  const marked = (mark: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => mark + line)
      : [];
  const patch =
    before && after ? structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength }) : undefined;
  if (!patch) return [{ before: 1, after: 1, lines: [...marked("-", before), ...marked("+", after)] }];
  return patch.hunks.map(({ oldStart, newStart, lines }) => ({
    before: oldStart,
    after: newStart,
    lines: lines.filter((line) => !line.startsWith("\\") || before.endsWith("\n") !== after.endsWith("\n")),
  }));
}

export function wordsOf(before = "", after = ""): Word[] {
  const parts = diffWordsWithSpace(before, after, { maxEditLength }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.map(({ value, added, removed }) => ({
    change: added ? "added" : removed ? "removed" : "same",
    text: value,
  }));
}

function hostsIn(text: string): Set<string> {
  // What stands before an @ is a user name, however much it looks like a host.
  const urls = text.matchAll(/(?<=[a-z]):\/\/(?:[^\s/\\?#]{0,200}@)?([\p{L}\p{N}._%-]+|\[[\da-f:]+\])/giu);
  return new Set([...urls].map(([, host = ""]) => host.toLowerCase().replace(/\.+$/, "")).filter(Boolean));
}

/** What makes new text sensitive, whatever it is part of. */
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

export const textChange = (before?: string, after?: string): Required<Pick<Fact, "tokens" | "hunks" | "reasons">> => ({
  tokens: tokensOf(after) - tokensOf(before),
  hunks: hunksOf(before, after),
  reasons: reasonsIn(before, after),
});
