import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { positionAt } from "../../base/text/text.js";
import type { Place, Report } from "./report.js";
import { readText } from "./source-text.js";

export interface Json {
  /** Absent for an empty file, as is `data`. */
  tree: Node | undefined;
  data: unknown;
  text: string;
  at(offset: number): Place;
  /** Finds the key or the item at a path, if the file has it. */
  placeOf(path: (string | number)[]): Place | undefined;
}

type Fail = (place: Place, problem: string) => void;

/** What is usually wrong, by how the text goes on where the parser stops. */
const SLIPS: [RegExp, string][] = [
  [/^```/, "it has a code fence"],
  [/^['‘’“”]/, 'text goes in straight double quotes, "like this"'],
  [/^#/, "a comment starts with //"],
  [/^[^\S \t\n]|^\u200b/, "this is a no-break space or another special blank"],
  [/^(True|False|None|TRUE|FALSE)\b/, "write true, false or null"],
  [/^(event|data):\s/, 'this is a stream of events. Keep only what follows "data:"'],
  [/^[\w-]+ ?:/, "a key goes in double quotes"],
  [/^"[^"\n]*\\[^"\\/bfnrtu]/, "a backslash starts an escape. In a path, write /"],
];

export function* nodesIn(node: Node | undefined): Generator<Node> {
  const pending = node ? [node] : [];
  for (const each of pending) {
    yield each;
    for (const child of each.children ?? []) pending.push(child);
  }
}

function repeatedKeyIn(tree: Node | undefined): Node | undefined {
  for (const { type, children = [] } of nodesIn(tree)) {
    const seen = new Set<unknown>();
    const keys = type === "object" ? children.flatMap((property) => property.children?.[0] ?? []) : [];
    const repeat = keys.find(({ value }) => seen.has(value) || !seen.add(value));
    if (repeat) return repeat;
  }
  return undefined;
}

/** Parses JSON that people write. Comments and trailing commas are allowed, as in tsconfig.json. */
export function parseJson(text: string, file: string, fail: Fail): Json | undefined {
  const at = (offset: number): Place => ({ file, ...positionAt(text, offset) });
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    return void fail(at(0), "This JSON is nested too deeply.");
  }
  if (errors[0]) {
    const what = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    const rest = text.slice(errors[0].offset, errors[0].offset + 500);
    const cause = SLIPS.find(([slip]) => slip.test(rest))?.[1] ?? what.toLowerCase();
    return void fail(at(errors[0].offset), `This is not valid JSON: ${cause}.`);
  }
  const repeat = repeatedKeyIn(tree);
  if (repeat) return void fail(at(repeat.offset), `"${repeat.value}" is given twice.`);
  return {
    tree,
    text,
    data: tree && getNodeValue(tree),
    at,
    placeOf(path) {
      const node = tree && findNodeAtLocation(tree, path);
      return node && at((node.parent?.type === "property" ? node.parent : node).offset);
    },
  };
}

export function readJson(file: string, report: Report, fail: Fail): Json | undefined {
  const text = readText({ file, real: file }, report);
  return text === undefined ? undefined : parseJson(text, file, fail);
}
