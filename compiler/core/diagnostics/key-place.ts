import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { offsetOfKey, positionAt } from "../../base/text/text.js";
import type { Place } from "./report.js";

/** Finds a key in a Markdown file's frontmatter or a module's default export. Falls back to the start of either. */
export function placeOfKeyIn(text: string, file: string, key?: string): Place {
  const block = splitFrontmatter(text);
  const exported = /\.md$/i.test(file) ? 0 : Math.max(0, text.search(/export\s+default|module\.exports/));
  const offset = key === undefined ? undefined : offsetOfKey(block?.yaml ?? text.slice(exported), key);
  const found = offset === undefined ? (block?.fence ?? exported) : (block?.start ?? exported) + offset;
  return { file, ...positionAt(text, found) };
}
