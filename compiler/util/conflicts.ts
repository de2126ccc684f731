const CONFLICT = /^<{7}.*\r?\n([\s\S]*?)(?:^\|{7}[\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7}.*(?:\r?\n)?/gm;

/** Both sides of a text with git's conflict markers, or else the text alone. */
export function versionsOf(text: string): string[] {
  const sides = text.includes("<<<<<<<") ? ["$1", "$2"].map((side) => text.replace(CONFLICT, side)) : [];
  return sides[0] === undefined || sides[0] === text ? [text] : sides;
}
