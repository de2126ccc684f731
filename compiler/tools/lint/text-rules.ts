import { codePointOf, hiddenCharacters } from "../../base/text/visible.js";
import { type LocatedText, MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Variables } from "../../core/model/expansion.js";

export function checkHidden({ text, at }: LocatedText, report: Report): void {
  let lineEnd = -1;
  let count = 0;
  for (const { char, offset } of hiddenCharacters(text)) {
    // Authors put this before a fence to show it inside another fence. It hides nothing.
    const escapesFence =
      /^\u200b```/.test(text.slice(offset, offset + 4)) && (offset === 0 || text[offset - 1] === "\n");
    if (escapesFence || offset <= lineEnd || ++count > MOST_PER_FILE) continue;
    lineEnd = `${text}\n`.indexOf("\n", offset);
    report("hidden-unicode", at(offset), `the character ${codePointOf(char)}`);
  }
}

const HOME =
  /(?<![\w.:/~}-])(?:\/(?:Users|home)\/|[A-Za-z]:(?:\\{1,2}|\/)Users(?:\\{1,2}|\/))([\p{L}][\p{L}\p{N}._-]+)(?=[/\\])/gu;
// Matches placeholder user names, and standard accounts such as "ubuntu" or "runner".
const GENERIC_ACCOUNT =
  /^(your.*|my.*|some.*|.*user\d?|.*name|me|you|foo|bar|example|test|dev|developer|admin|alice|bob|j(ohn|ane)?(\.?doe)?|public|shared|default|runner|node|app|agent|ubuntu|vscode|linuxbrew|jovyan|claude|site|sandbox|vagrant|circleci|jenkins|deploy|nonroot|work(space)?)$/i;

export function checkHomePaths({ text, at }: LocatedText, report: Report): void {
  const personal = [...text.matchAll(HOME)].filter(([, account = ""]) => !GENERIC_ACCOUNT.test(account));
  for (const { 0: path, index } of personal.slice(0, MOST_PER_FILE))
    report("home-path", { ...at(index), cause: `paths in ${path}` }, path);
}

export function checkArguments({ text, at }: LocatedText, report: Report): void {
  const found = /(?<!\\)\$ARGUMENTS\b/.exec(text);
  if (found) report("unfilled-argument", at(found.index), found[0]);
}

/**
 * Reports "undefined" or "[object Object]" that a template produced by accident. An occurrence counts as deliberate if
 * the modules' source has it next to the same words.
 */
export function checkInterpolation({ text, at }: LocatedText, moduleSource: () => string, report: Report): void {
  for (const { 0: word, index } of [...text.matchAll(/undefined|\[object (?:Object|Promise)\]/g)].slice(0, 200)) {
    const before = /\S+ ?$/.exec(text.slice(Math.max(0, index - 12), index))?.[0];
    const after = /^ ?\S+/.exec(text.slice(index + word.length, index + word.length + 12))?.[0];
    const phrases = [before && before + word, after && word + after, !before && !after && `\n${word}\n`];
    const contexts = phrases.filter((phrase) => phrase !== false && phrase !== undefined);
    // The word plus one character, as in "undefined.", would match source code too easily.
    const isDeliberate = contexts.some(
      (phrase) =>
        (phrase.length > word.length + 1 || contexts.length === 1) &&
        moduleSource().includes(phrase.replaceAll("\\", "")),
    );
    if (!isDeliberate && !(before && after && moduleSource().includes(before + word + after))) {
      report("bad-interpolation", at(index), word);
    }
  }
}

export function checkUnfilled({ text, at }: LocatedText, variables: Variables, report: Report): void {
  const uses = [...text.matchAll(/\{\{\s*skillc:([^\s{}]+)\s*\}\}/g)];
  const found = uses.find(([, name = ""]) => Object.hasOwn(variables, name));
  if (found) report("unfilled-variable", at(found.index), found[0]);
}

export function checkUnprefixed({ text, at }: LocatedText, variables: Variables, report: Report): void {
  const uses = [...text.matchAll(/(?<![$\\])\{\{ ?([^\s{}]{1,200}) ?\}\}/g)];
  const found = uses.find(([, name = ""]) => Object.hasOwn(variables, name));
  if (found) report("unfilled-variable", at(found.index), found[0], found[1]);
}
