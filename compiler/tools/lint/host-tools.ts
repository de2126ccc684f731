/** Reads the config's `tools`: the names of the host's tools. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { TOOL_NAMES } from "../../../runtime/catalogue.js";
import { isRecord } from "../../../runtime/fields.js";
import { isFolder, realDisk } from "../../base/fs/disk.js";
import { readJson } from "../../core/diagnostics/json.js";
import type { Report } from "../../core/diagnostics/report.js";
import { type Project, placeInConfig } from "../../core/project/project.js";

export interface HostTools {
  names: ReadonlySet<string>;
  /** Words that are like a tool's name and rightly so: parameters, their values, and skillc's own tools. */
  others: ReadonlySet<string>;
}

export const OWN_TOOLS = [...Object.values(TOOL_NAMES), "run_skill_script"];
const SHAPES = 'Give a list of names, or the result of MCP\'s tools/list: { "tools": [{ "name": "…" }] }.';

function wordsOfSchemas(data: unknown, words: Set<string>): Set<string> {
  for (const [key, value] of typeof data === "object" && data ? Object.entries(data) : []) {
    if (key === "properties" && isRecord(value)) for (const name of Object.keys(value)) words.add(name);
    if (key === "enum" && Array.isArray(value)) for (const each of value) words.add(String(each));
    wordsOfSchemas(value, words);
  }
  return words;
}

function listIn(file: string, project: Project, report: Report): unknown[] | undefined {
  if (!realDisk.stat(file)?.isFile()) {
    const problem = `"tools" names ${path.basename(file)}, which ${isFolder(file) ? "is a folder" : "does not exist"}.`;
    return void report("invalid-config", placeInConfig(project, "tools"), problem, "Correct the path, or give a list.");
  }
  const json = readJson(file, report, (place, problem) => report("invalid-config", place, problem, SHAPES));
  if (!json) return undefined;
  const result = Object(json.data).result ?? json.data;
  const list: unknown = Array.isArray(result) ? result : Object(result).tools;
  const fail = (problem: string, fix = SHAPES): undefined => void report("invalid-config", { file }, problem, fix);
  if (Object(result).nextCursor ?? Object(result).next_cursor)
    return fail("This is only one page of the tools.", "Join the pages, and drop nextCursor.");
  if (!Array.isArray(list))
    return fail(Object(result).error ? "This is a server's error, and not its tools." : "This is not a list of tools.");
  const bad = list.findIndex((each) => !isToolName(nameOf(each)));
  return bad < 0 ? list : fail(`Tool ${bad + 1} of the list needs a name that has no blanks.`);
}

const isToolName = (name: unknown): boolean => typeof name === "string" && /^[^\s\p{C}]+$/u.test(name.trim());

/** OpenAI's format nests a tool under `function`, and gives a built-in one only a `type`. */
const nameOf = (tool: unknown): unknown =>
  typeof tool === "string"
    ? tool
    : (Object(tool).name ??
      Object(tool).function?.name ??
      (Object(tool).type === "function" ? undefined : Object(tool).type));

export function hostToolsOf(project: Project, report: Report): HostTools | undefined {
  const { tools } = project;
  const list = typeof tools === "string" ? listIn(tools, project, report) : tools;
  const names = list && new Set(list.map((each) => String(nameOf(each)).trim()));
  return names && { names, others: wordsOfSchemas(list, new Set(OWN_TOOLS)) };
}
