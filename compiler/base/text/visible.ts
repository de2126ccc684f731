const PICTURE = "\\p{Extended_Pictographic}";
// Scripts that spell with joiners, and those that need direction marks.
const JOINING =
  "\\p{scx=Arab}\\p{scx=Deva}\\p{scx=Beng}\\p{scx=Mlym}\\p{scx=Sinh}\\p{scx=Knda}\\p{scx=Telu}\\p{scx=Taml}\\p{scx=Guru}\\p{scx=Gujr}\\p{scx=Orya}\\p{scx=Mymr}\\p{scx=Khmr}";
const RIGHT_TO_LEFT = "\\p{sc=Arab}\\p{sc=Hebr}";

const LEGITIMATE_USES = [
  `(?<=${PICTURE}(?:\\ufe0f|\\p{Emoji_Modifier})?)\\u200d(?=${PICTURE})`,
  "(?<=[^\\p{DI}\\0-\\x7f])[\\ufe00-\\ufe0f]",
  "(?<=[#*0-9])\\ufe0f",
  "(?<=\\p{sc=Han})[\\u{e0100}-\\u{e01ef}]",
  `(?<=[${JOINING}])[\\u200c\\u200d]`,
  `(?<=[${RIGHT_TO_LEFT}]\\P{L}{0,3})[\\u200e\\u200f]`,
  // The flags of England, Scotland and Wales.
  "(?<=\\u{1f3f4})\\u{e0067}\\u{e0062}[\\u{e0061}-\\u{e007a}]{3}\\u{e007f}",
];
const INVISIBLE = "[\\p{DI}\\0-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u2028\\u2029]";

let pattern: RegExp | undefined;

/** Matches one invisible character. Group 1 captures it, unless it is a legitimate part of an emoji or a word. */
function invisibles(): RegExp {
  pattern ??= new RegExp(`(?=${INVISIBLE})(?:${LEGITIMATE_USES.join("|")}|(${INVISIBLE}))`, "gu");
  return pattern;
}

const isPlain = (text: string): boolean => !/[^\t\n -~]/.test(text);

export const codePointOf = (char: string): string =>
  `U+${(char.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, "0")}`;

/** Finds the characters that a model reads but a reviewer cannot see. */
export function hiddenCharacters(text: string): { char: string; offset: number }[] {
  if (isPlain(text)) return [];
  return [...text.matchAll(invisibles())].flatMap(({ 1: char, index }) =>
    char && char !== "\r" ? [{ char, offset: index }] : [],
  );
}

/** Replaces hidden and control characters with their code points, so that text cannot hide or control a terminal. */
export const visible = (text: string): string =>
  isPlain(text) ? text : text.replace(invisibles(), (all, char?: string) => (char ? `<${codePointOf(char)}>` : all));

export const visibleLine = (text: string): string => visible(text).replaceAll("\n", "<U+000A>");
