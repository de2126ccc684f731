/** Adds or removes one property in JSON with comments. jsonc-parser's own edits move or drop nearby comments. */

import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { isRecord } from "../../../runtime/fields.js";

const treeOf = (text: string): Node | undefined => parseTree(text, [], { allowTrailingComma: true });
const endOf = ({ offset, length }: Node): number => offset + length;
const splice = (text: string, start: number, end: number, put = ""): string =>
  text.slice(0, start) + put + text.slice(end);

/** Formats a value on one line, so that branches that change different sources merge cleanly. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (!isRecord(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).flatMap(([key, each]) =>
    each === undefined ? [] : `${inline(key)}: ${inline(each)}`,
  );
  return pairs.length > 0 ? `{ ${pairs.join(", ")} }` : "{}";
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset - 1) + 1))?.[0] ?? "";

/** Inserts a property after `previous`. A comment at the end of that property's line stays where it is. */
function insert(text: string, object: Node, previous: Node | undefined, property: string): string {
  const properties = object.children ?? [];
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const outer = indentAt(text, object.offset);
  const indent = outer + (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  const comma = previous && commaAfter(text, previous);
  const start = comma === undefined ? (previous ? endOf(previous) : object.offset + 1) : comma + 1;
  const restOfLine = /^(?:[ \t]|\/\*.*?\*\/)*(?:\/\/.*)?(?=\r?\n)/.exec(text.slice(start))?.[0];
  const at = start + (restOfLine?.length ?? 0);
  const isFollowed = comma !== undefined || (!previous && properties.length > 0);
  const closing = properties.length === 0 && restOfLine === undefined ? eol + outer : "";
  const added = splice(text, at, at, `${eol}${indent}${property}${isFollowed ? "," : ""}${closing}`);
  return previous && comma === undefined ? splice(added, start, start, ",") : added;
}

/** Sets a property at any depth. A source is sorted in by label, because two additions at the end would conflict. */
export function setProperty(text: string, path: string[], value: unknown): string {
  const tree = treeOf(text);
  if (!tree) return setProperty(`${text.trim() && `${text.trimEnd()}\n`}{}\n`, path, value);
  const existing = findNodeAtLocation(tree, path);
  if (existing) return splice(text, existing.offset, endOf(existing), inline(value));
  const [parentPath, key] = [path.slice(0, -1), path.at(-1) as string];
  const parent = findNodeAtLocation(tree, parentPath);
  if (!parent) return setProperty(setProperty(text, parentPath, {}), path, value);
  const previous = parent.children?.findLast(({ children }) => path.length !== 2 || children?.[0]?.value < key);
  return insert(text, parent, previous, `${inline(key)}: ${inline(value)}`);
}

/** Removes a property, and the object around it if nothing else is left there. The first `kept` keys of the path stay. */
export function removeProperty(text: string, path: string[], kept = 0): string {
  const property = findNodeAtLocation(treeOf(text) as Node, path)?.parent as Node;
  const object = property.parent as Node;
  const comma = commaAfter(text, property);
  const previous = object.children?.[object.children.indexOf(property) - 1];
  const lead = /(\r?\n)?[ \t]*$/.exec(text.slice(0, property.offset))?.[0] ?? "";
  let rest = comma === undefined ? text : splice(text, comma, comma + 1);
  // Also remove the line break before the property, unless the rest of its line would join a comment above.
  const endsLine = /^[ \t]*[\r\n]/.test(rest.slice(endOf(property)));
  const isBelowComment = text.slice(previous ? endOf(previous) : object.offset, property.offset).includes("//");
  const removesLead = endsLine || (!isBelowComment && comma === undefined);
  rest = splice(rest, property.offset - (removesLead ? lead.length : 0), endOf(property));
  const before = previous && comma === undefined ? commaAfter(text, previous) : undefined;
  if (before !== undefined) rest = splice(rest, before, before + 1);
  const emptied = /^\{\s*\}/.exec(rest.slice(object.offset))?.[0];
  if (!emptied) return rest;
  return path.length > kept + 1
    ? removeProperty(rest, path.slice(0, -1), kept)
    : splice(rest, object.offset, object.offset + emptied.length, "{}");
}
