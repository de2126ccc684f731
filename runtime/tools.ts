import type { CallOptions, ExtensionHost, Tool } from "./api.js";
import { type Catalogue, catalogueLine, isForModel, renderLoaded, type ToolNames } from "./catalogue.js";
import { SkillcError } from "./errors.js";
import { isText } from "./fields.js";
import { SKILL_FILE } from "./manifest.js";
import { choices, noSuch, quote } from "./nearest.js";
import { findPath, skillsAndFiles, tidyPath } from "./paths.js";
import { type Skill, siblingsOf } from "./skill.js";
import { textOf } from "./skill-file.js";
import { type ToolInput, type ToolSchema, toolSchema } from "./tool-schema.js";
import type { View } from "./view.js";

/** What the tools need of their session. They read it on every call, so they follow `disable` and each turn. */
interface ToolContext {
  names: ToolNames;
  view(): View;
  catalogue(): Catalogue;
  load(skill: Skill, call: CallOptions): Promise<string | undefined>;
  usable(name: string): Skill | undefined;
  host: ExtensionHost;
  onError: ((error: SkillcError) => unknown) | undefined;
}

const PAGE_LENGTH = 20_000;
// OpenAI's strict mode limits larger enums.
const MOST_ENUM_NAMES = 250;

/** A tool's answer to a call that did not do what was asked. */
export interface ToolFailure {
  error: string;
}

type Run = (input: ToolInput, call: CallOptions) => Promise<string | ToolFailure>;

/** `execute` returns only text, as frameworks expect. `callTool` learns of a failure by a callback under this key. */
export const ON_FAILURE = Symbol.for("skillc.onMiss");

export interface Listener {
  abortSignal?: AbortSignal;
  [ON_FAILURE]?(): void;
}

export function tool(description: string, inputSchema: ToolSchema, run: Run): Tool {
  const { validate, jsonSchema } = inputSchema["~standard"];
  return {
    description,
    inputSchema,
    annotations: { readOnlyHint: true },
    jsonSchema: jsonSchema.input,
    async execute(input, listener?: Listener) {
      const call = { signal: listener?.abortSignal };
      const result = validate(input);
      const answer = result.issues ? { error: `${result.issues[0]?.message}` } : await run(result.value, call);
      if (isText(answer)) return answer;
      listener?.[ON_FAILURE]?.();
      return answer.error;
    },
  };
}

/** Runs a tool and also says whether it failed, for formats that can mark a result as an error. */
export async function callTool(
  tool: { execute(input: never, call: Listener): unknown },
  input: unknown,
  { signal }: CallOptions = {},
): Promise<{ text: string; isError: boolean }> {
  let isError = false;
  const listener = {
    abortSignal: signal,
    [ON_FAILURE]() {
      isError = true;
    },
  };
  const result = await tool.execute(input as never, listener);
  return { text: isText(result) ? result : JSON.stringify(result ?? null), isError };
}

function pageOf(text: string, path: string, page: number): string | ToolFailure {
  const pages = Math.ceil(text.length / PAGE_LENGTH) || 1;
  if (page < 1 || page > pages) return { error: `${path} has pages 1 to ${pages}.` };
  // A page never ends between the halves of a surrogate pair.
  const edge = (at: number): number => (/[\udc00-\udfff]/.test(text[at] ?? "") ? at + 1 : at);
  const part = text.slice(edge((page - 1) * PAGE_LENGTH), edge(page * PAGE_LENGTH));
  if (page === pages) return part;
  return `${part}\n\n[Page ${page} of ${pages}. For the next, use the path "${path}#page=${page + 1}".]`;
}

export const denied = (name: string): ToolFailure => ({
  error: `The skill ${quote(name)} may not be used in this session.`,
});

export const loadFirst = (names: ToolNames, skill: string): string =>
  ` Call ${names.load_skill} with the name ${quote(skill)} first.`;

export const noFile = (asked: string, siblings: string[]): ToolFailure => ({
  error: `That skill has no file ${quote(asked)}. ${choices(asked, siblings)}`,
});

/** Resolves a path that a skill mentions, to its own file or to a file of another skill that the model may use. */
function locate(skill: Skill, path: string, { usable }: ToolContext): [Skill, string] | undefined {
  const own = findPath(path, siblingsOf(skill));
  if (own) return [skill, own];
  for (const [name, file] of skillsAndFiles(tidyPath(path))) {
    const other = usable(name);
    if (other?.files.some((each) => each.path === file)) return [other, file];
  }
  return undefined;
}

async function loadForModel(
  skill: Skill,
  { load, names }: ToolContext,
  call: CallOptions,
): Promise<string | ToolFailure> {
  const body = await load(skill, call);
  return body === undefined ? denied(skill.header.name) : renderLoaded(body, siblingsOf(skill), names);
}

async function readFile(
  from: Skill,
  asked: string,
  context: ToolContext,
  call: CallOptions,
): Promise<string | ToolFailure> {
  const { names, host } = context;
  const own = await host.session.openSkill(from.header.name, call);
  if (!own) return denied(from.header.name);
  const whole = locate(from, asked, context);
  const paged = whole ? null : /^(.*)#page=(\d+)$/s.exec(asked);
  const written = tidyPath(paged?.[1] ?? asked);
  const [skill, path = ""] = whole ?? locate(from, written, context) ?? [];
  if (!skill) {
    // A model that guesses a path has often skipped the skill itself, and guesses again unless it is told so.
    const { name } = from.header;
    const advice = host.session.loaded.includes(name) ? "" : loadFirst(names, name);
    return { error: noFile(asked, siblingsOf(from)).error + advice };
  }
  // Reading a SKILL.md loads that skill, because skills refer to each other by linking to it.
  if (path === SKILL_FILE) return loadForModel(skill, context, call);
  const opened = skill === from ? own : await host.session.openSkill(skill.header.name, call);
  if (!opened) return denied(skill.header.name);
  const event = { type: "read", tool: names.read_skill_file, skill: opened.name, sha256: opened.sha256, path };
  const bytes = await host.observe(event, opened.file(path).bytes, call);
  const text = textOf(bytes);
  if (text === undefined)
    return { error: `${path} is a binary file of ${bytes.length} bytes, and cannot be shown as text.` };
  return pageOf(text, written, +(paged?.[2] ?? 1));
}

/** With `isFixed`, neither the set of tools nor their definitions depend on the session's skills. */
export function createTools(context: ToolContext, alwaysSearches?: boolean, isFixed?: boolean): Record<string, Tool> {
  const { names, view, catalogue, usable, onError, host } = context;
  const forModel = (): Skill[] => view().skills.filter((skill) => isForModel(skill.header));
  const known = (): string[] => forModel().map((skill) => skill.header.name);
  const missing = (name: string): ToolFailure => ({ error: noSuch("skill", name, known()) });
  const enumNames = (): string[] | undefined => {
    const all = known();
    return !isFixed && catalogue().unlisted === 0 && all.length > 0 && all.length <= MOST_ENUM_NAMES ? all : undefined;
  };

  /** Frameworks show a tool's error to the model, so its details go to `onError`, or in the error's `cause`. */
  const guarded =
    (run: Run): Run =>
    (input, call) =>
      run(input, call).catch((error: unknown) => {
        if (!(error instanceof SkillcError)) throw error;
        const message = `The skill ${quote(input.name)} cannot be read at the moment.`;
        if (!onError) throw new SkillcError(error.code, message, error);
        onError(error);
        return { error: message };
      });

  const tools: Record<string, Tool> = {};
  if (isFixed || forModel().length > 0) {
    tools[names.load_skill] = tool(
      "Load a skill's full instructions. Call this before acting on a request that matches the skill's description.",
      toolSchema({ name: "The skill's name" }, enumNames),
      guarded(async ({ name = "" }, call) => {
        const skill = view().find(name);
        return skill && isForModel(skill.header) ? loadForModel(skill, context, call) : missing(name);
      }),
    );
  }
  // Host-only skills count here: once the host loads one, the model may need its files.
  if (isFixed || view().skills.some((skill) => skill.files.length > 1)) {
    tools[names.read_skill_file] = tool(
      "Read one of the files that a skill lists. A long file comes in pages.",
      toolSchema({ name: "The skill's name", path: "The file's path, as the skill lists it" }),
      guarded(async ({ name = "", path = "" }, call) => {
        const skill = usable(name);
        return skill ? readFile(skill, path, context, call) : missing(name);
      }),
    );
  }
  if (alwaysSearches || catalogue().unlisted > 0) {
    tools[names.search_skills] = tool(
      "Find skills for a task, including those that the catalogue does not list.",
      toolSchema({ query: "A few words about the task" }),
      async ({ query = "" }, call) => {
        const results = await host.session.search(query, call);
        const lines = results.map((result) =>
          catalogueLine({ ...result, extra: view().find(result.name)?.header.extra }),
        );
        return lines.join("\n") || `No skill matches. ${choices(query, known())}`;
      },
    );
  }
  return tools;
}
