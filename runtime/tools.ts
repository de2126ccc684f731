import { type Catalogue, catalogueLine, isForModel, renderLoaded, type ToolNames } from "./catalogue.js";
import { SkillcError } from "./errors.js";
import { choices, noSuch, quote } from "./nearest.js";
import { tidyPath } from "./paths.js";
import type { ExtensionHost } from "./seam.js";
import { fileOf, type Skill, siblingsOf } from "./skill.js";
import { textOf } from "./skill-file.js";
import { type ToolInput, type ToolJsonSchema, type ToolSchema, toolSchema } from "./tool-schema.js";
import type { View } from "./view.js";

export interface Tool {
  description: string;
  inputSchema: ToolSchema;
  annotations: { readOnlyHint: boolean };
  /** The input schema as plain JSON Schema. */
  jsonSchema(): ToolJsonSchema;
  /** A model's mistake gets an answer, never an exception. */
  execute(input: unknown): Promise<string>;
}

/** Tools ask the session afresh on every call, so they follow `disable`, `enable` and each turn. */
interface ToolContext {
  names: ToolNames;
  loaded: ReadonlySet<string>;
  view(): View;
  catalogue(): Catalogue;
  permits(skill: Skill): Promise<boolean>;
  load(skill: Skill): Promise<string | undefined>;
  usable(name: string): Skill | undefined;
  host: ExtensionHost;
  onError: ((error: SkillcError) => unknown) | undefined;
}

const PAGE_LENGTH = 20_000;
// OpenAI's strict mode limits larger enums.
const MOST_ENUM_NAMES = 250;

/** A tool's answer to a call that did not do what was asked. */
export interface Miss {
  error: string;
}

type Run = (input: ToolInput) => Promise<string | Miss>;

/** `execute` gives text alone, as frameworks expect. An adapter passes a second argument with this key to learn more. */
const ON_MISS = Symbol.for("skillc.onMiss");

export function tool(description: string, inputSchema: ToolSchema, run: Run): Tool {
  const { validate, jsonSchema } = inputSchema["~standard"];
  return {
    description,
    inputSchema,
    annotations: { readOnlyHint: true },
    jsonSchema: jsonSchema.input,
    async execute(input, listener?: { [ON_MISS]?(): void }) {
      const result = validate(input);
      const answer = result.issues ? { error: `${result.issues[0]?.message}` } : await run(result.value);
      if (typeof answer === "string") return answer;
      listener?.[ON_MISS]?.();
      return answer.error;
    },
  };
}

/** For formats that can mark a result as an error. */
export async function callTool(tool: Tool, input: unknown): Promise<{ text: string; isError: boolean }> {
  let isError = false;
  const listener = {
    [ON_MISS]() {
      isError = true;
    },
  };
  const text = await (tool.execute as (input: unknown, listener: object) => Promise<string>)(input, listener);
  return { text, isError };
}

function pageOf(text: string, path: string, page: number): string | Miss {
  const pages = Math.max(1, Math.ceil(text.length / PAGE_LENGTH));
  if (page < 1 || page > pages) return { error: `${path} has pages 1 to ${pages}.` };
  // Never between the halves of a surrogate pair.
  const edge = (at: number): number => (/[\udc00-\udfff]/.test(text.charAt(at)) ? at + 1 : at);
  const part = text.slice(edge((page - 1) * PAGE_LENGTH), edge(page * PAGE_LENGTH));
  if (page === pages) return part;
  return `${part}\n\n[Page ${page} of ${pages}. For the next, use the path "${path}#page=${page + 1}".]`;
}

async function readFile(skill: Skill, asked: string, { names, host }: ToolContext): Promise<string | Miss> {
  const siblings = siblingsOf(skill);
  const wanted = tidyPath(asked);
  const paged = siblings.includes(wanted) ? null : /^(.*)#page=(\d+)$/s.exec(wanted);
  const path = paged?.[1] ?? wanted;
  if (!siblings.includes(path)) return { error: `That skill has no file ${quote(asked)}. ${choices(asked, siblings)}` };
  const bytes = await host.observe(
    { type: "read", tool: names.read_skill_file, skill: skill.header.name, path },
    fileOf(skill, path).bytes,
  );
  const text = textOf(bytes);
  if (text === undefined)
    return { error: `${path} is a binary file of ${bytes.length} bytes, and cannot be shown as text.` };
  return pageOf(text, path, Number(paged?.[2] ?? 1));
}

export function createTools(context: ToolContext, alwaysSearches?: boolean): Record<string, Tool> {
  const { names, view, catalogue, loaded, load, usable, permits, onError, host } = context;
  const forModel = (): Skill[] => view().skills.filter((skill) => isForModel(skill.header));
  const known = (): string[] => forModel().map((skill) => skill.header.name);
  const missing = (name: string): Miss => ({ error: noSuch("skill", name, known()) });
  const denied = (name: string): Miss => ({ error: `The skill ${quote(name)} may not be used in this session.` });
  const enumNames = (): string[] | undefined => {
    const all = known();
    return catalogue().unlisted === 0 && all.length > 0 && all.length <= MOST_ENUM_NAMES ? all : undefined;
  };

  /** Frameworks show a tool's error to the model, so what went wrong goes to `onError`, or in the error's cause. */
  const guarded =
    (run: Run): Run =>
    (input) =>
      run(input).catch((error: unknown) => {
        if (!(error instanceof SkillcError)) throw error;
        const message = `The skill ${quote(input.name)} cannot be read at the moment.`;
        if (!onError) throw new SkillcError(error.code, message, error);
        onError(error);
        return { error: message };
      });

  const tools: Record<string, Tool> = {};
  if (forModel().length > 0) {
    tools[names.load_skill] = tool(
      "Load a skill's full instructions. Call this before acting on a request that matches the skill's description.",
      toolSchema({ name: "The skill's name" }, enumNames),
      guarded(async ({ name = "" }) => {
        const skill = view().find(name);
        if (!skill || !isForModel(skill.header)) return missing(name);
        const body = await load(skill);
        return body === undefined ? denied(name) : renderLoaded(body, siblingsOf(skill), names);
      }),
    );
  }
  // Host-only skills count here: once the host loads one, the model may need its files.
  if (view().skills.some((skill) => skill.files.length > 1)) {
    tools[names.read_skill_file] = tool(
      "Read one of the files that a skill lists. A long file comes in pages.",
      toolSchema({ name: "The skill's name", path: "The file's path, as the skill lists it" }),
      guarded(async ({ name = "", path = "" }) => {
        const skill = usable(name);
        if (!skill) return missing(name);
        return loaded.has(skill.header.name) || (await permits(skill)) ? readFile(skill, path, context) : denied(name);
      }),
    );
  }
  if (alwaysSearches || catalogue().unlisted > 0) {
    tools[names.search_skills] = tool(
      "Find skills for a task, including those that the catalogue does not list.",
      toolSchema({ query: "A few words about the task" }),
      async ({ query = "" }) => {
        const results = await host.session.search(query);
        return results.map(catalogueLine).join("\n") || `No skill matches. ${choices(query, known())}`;
      },
    );
  }
  return tools;
}
