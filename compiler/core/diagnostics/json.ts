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
  at(offset: number): Place;
  /** Finds the key or the item at a path, if the file has it. */
  placeOf(path: (string | number)[]): Place | undefined;
}

type Fail = (place: Place, problem: string) => void;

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
    return void fail(at(errors[0].offset), `This is not valid JSON: ${what.toLowerCase()}.`);
  }
  return {
    tree,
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
