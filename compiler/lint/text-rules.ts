import type { Place, Report } from "../diagnostics/codes.js";
import { CREDENTIALS } from "../diagnostics/credentials.js";
import { codePointOf, hiddenCharacters } from "../util/visible.js";

/** Compiled text, and the way back from an offset in it to the author's file. */
export interface Subject {
  text: string;
  at(offset: number): Place;
}

/** A file that is wrong throughout needs saying so a few times only. */
export const MOST_PER_FILE = 20;

export function checkHidden({ text, at }: Subject, report: Report): void {
  let lineEnd = -1;
  let count = 0;
  for (const { char, offset } of hiddenCharacters(text)) {
    if (offset <= lineEnd || ++count > MOST_PER_FILE) continue;
    lineEnd = `${text}\n`.indexOf("\n", offset);
    report("hidden-unicode", at(offset), `the character ${codePointOf(char)}`);
  }
}

// What documentation puts in place of a secret: a telling word, words between hyphens, a repeat, or the alphabet.
const PLACEHOLDER =
  /example|your|placeholder|redacted|dummy|fake|replace|change.?me|insert|sample|secret|token|[-_](key|here|test|real)\b|(.)\2{5}|abcdefg|1234567|abc123|123abc|a1b2c3|1a2b3c/i;

export function checkCredentials({ text, at }: Subject, report: Report): void {
  for (const [kind, pattern] of CREDENTIALS) {
    const real = [...text.matchAll(pattern)].filter(([secret]) => !PLACEHOLDER.test(secret));
    for (const { index } of real.slice(0, MOST_PER_FILE)) report("credential", at(index), kind);
  }
}

const HOME =
  /(?<![\w.:/~}-])(?:\/(?:Users|home)\/|[A-Za-z]:(?:\\{1,2}|\/)Users(?:\\{1,2}|\/))([\p{L}][\p{L}\p{N}._-]+)(?=[/\\])/gu;
// Stand-ins for a person, and accounts that every machine of a kind has.
const NOBODY =
  /^(your.*|my.*|some.*|.*user\d?|.*name|me|you|foo|bar|example|test|dev|developer|admin|alice|bob|j(ohn|ane)?(\.?doe)?|public|shared|default|runner|node|app|agent|ubuntu|vscode|linuxbrew|jovyan|claude|site|sandbox|vagrant|circleci|jenkins|deploy|nonroot)$/i;

export function checkHomePaths({ text, at }: Subject, report: Report): void {
  const personal = [...text.matchAll(HOME)].filter(([, account = ""]) => !NOBODY.test(account));
  for (const { 0: path, index } of personal.slice(0, MOST_PER_FILE)) report("home-path", at(index), path);
}

export function checkArguments({ text, at }: Subject, report: Report): void {
  const found = /(?<!\\)\$ARGUMENTS\b/.exec(text);
  if (found) report("unfilled-argument", at(found.index), found[0]);
}

/** "undefined" is a fine word. It is a fault where the modules' own text (`written`) has it beside no such words. */
export function checkInterpolation({ text, at }: Subject, written: () => string, report: Report): void {
  for (const { 0: word, index } of [...text.matchAll(/undefined|\[object (?:Object|Promise)\]/g)].slice(0, 200)) {
    const before = /\S+ ?$/.exec(text.slice(Math.max(0, index - 12), index))?.[0];
    const after = /^ ?\S+/.exec(text.slice(index + word.length, index + word.length + 12))?.[0];
    const phrases = [before && before + word, after && word + after, !before && !after && `\n${word}\n`];
    const telling = phrases.filter((phrase) => phrase !== false && phrase !== undefined);
    // With one mark on one side, as in "undefined.", code would match too easily.
    const isWritten = telling.some(
      (phrase) =>
        (phrase.length > word.length + 1 || telling.length === 1) && written().includes(phrase.replaceAll("\\", "")),
    );
    if (!isWritten && !(before && after && written().includes(before + word + after))) {
      report("bad-interpolation", at(index), word);
    }
  }
}
