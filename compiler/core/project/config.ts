import { getNodePath, type Node } from "jsonc-parser";
import * as z from "zod/mini";
import { isSafeName } from "../../../runtime/paths.js";
import { isGitUrl, isRefName } from "../../base/git/git-url.js";
import { type Problem, validate } from "../../base/text/schema-issues.js";
import { CODES } from "../diagnostics/codes.js";
import { nodesIn, parseJson, readJson } from "../diagnostics/json.js";
import type { Place, Report } from "../diagnostics/report.js";
import { VARIABLE_NAME } from "../model/expansion.js";

function optionalField<Schema extends z.ZodMiniType>(description: string, schema: Schema): z.ZodMiniOptional<Schema> {
  const optional = z.optional(schema);
  z.globalRegistry.add(optional as z.ZodMiniType, { description });
  return optional;
}

// Each schema is created once and shared, because creating them takes a noticeable part of a small build.
const path = z.string().check(z.trim(), z.minLength(1));
const paths = z.array(path);
const flag = z.boolean();
const glob = path.check(z.regex(/^(?!!)/, 'a pattern cannot start with "!"; list what to leave out'));
const patterns = z.array(path.check(z.regex(/^(?!!)/, 'a pattern cannot start with "!"')));
const count = z.int().check(z.positive(), z.maximum(2 ** 31 - 1));

const level = z.optional(z.enum(["off", "warn", "error"]));
const fatalLevel = z.optional(z.literal("error", "cannot be lowered, since no correct manifest could be written"));
const rules = z.strictObject(
  Object.fromEntries(Object.entries(CODES).map(([code, { isFatal }]) => [code, isFatal ? fatalLevel : level])),
);

const globs = z.optional(z.array(glob));
const neverIgnored = z.optional(z.never("cannot be silenced, since no correct manifest could be written"));
const ignore = z.strictObject(
  Object.fromEntries(Object.entries(CODES).map(([code, { isFatal }]) => [code, isFatal ? neverIgnored : globs])),
);

const budgets = z.strictObject({
  alwaysOn: optionalField("For an agent's instructions and catalogue together.", count),
  skill: optionalField("For what loading one skill returns.", count),
});

const checked = (isValid: (text: string) => boolean, expected: string) => path.check(z.refine(isValid, expected));
const nonEmptyPaths = paths.check(z.minLength(1, "expected at least one"));
const recordOf = <Value extends z.ZodMiniType>(key: RegExp, value: Value, rule: string) =>
  z.record(z.string().check(z.regex(key)), value, { error: ({ code }) => (code === "invalid_key" ? rule : undefined) });

export const LABEL = /^[A-Za-z0-9][\w.-]*$/;

const source = z.strictObject({
  git: optionalField(
    "A git URL, or owner/repo on GitHub.",
    checked(isGitUrl, "expected owner/repo, an https, http, ssh or file URL, or a path that starts with . or /"),
  ),
  package: optionalField(
    "An installed package.",
    path.check(z.regex(/^(@\w[\w.-]*\/)?\w[\w.-]*$/, 'expected the name of a package; a folder in it goes in "dir"')),
  ),
  path: optionalField("A folder.", path),
  ref: optionalField(
    "A branch, tag or commit of a git source. Default: its default branch.",
    checked(isRefName, "expected a branch, a tag or a commit"),
  ),
  dir: optionalField(
    "A folder in the source. Without one, its layout is recognised.",
    checked((dir) => !/^([/\\]|[a-z]:)|(^|[/\\])\.\.([/\\]|$)/i.test(dir), "expected a folder inside the source"),
  ),
  skills: optionalField('Names, paths or globs. One that starts with "!" leaves skills out. Default: all.', paths),
  rename: optionalField(
    "From a skill's name to a new one.",
    z.record(z.string(), checked(isSafeName, "expected a skill's name")),
  ),
  for: optionalField(
    'The agents that get the skills: "." is the root agent and the default; "a/b" is a subagent.',
    nonEmptyPaths,
  ),
  trust: optionalField(
    "Names, paths or globs of the skills whose powers, such as hooks, may reach coding agents.",
    patterns,
  ),
  modules: optionalField("Let the TypeScript of a path or package source run.", flag),
});

export type SourceConfig = z.infer<typeof source>;

/** The keys that a profile can override. */
const overridable = {
  agent: optionalField('The agent folder. Default: "agent".', path),
  bundle: optionalField("Make index.js self-contained.", flag),
  indexBodies: optionalField("Let search match the main words of each skill's body too.", flag),
  catalogueIntro: optionalField(
    "Replaces the heading and the English sentence that open the catalogue.",
    checked((text) => !/\{\{\s*skillc:/.test(text), "variables do not work here; set the key in each profile"),
  ),
  variables: optionalField(
    "The values of {{skillc:name}}, of conditions, and of skillc/variables.",
    recordOf(
      new RegExp(`^${VARIABLE_NAME}$`, "u"),
      z.union([z.string(), z.number(), flag], "expected text, a number, true or false"),
      "a variable's name starts with a letter, and has only letters, digits and -_",
    ),
  ),
  skillDirs: optionalField(
    "More skill folders or globs for them, after the agent's own. The first match by name wins.",
    paths,
  ),
  exclude: optionalField("Globs to leave out, relative to the project or to a skill folder.", z.array(glob)),
  include: optionalField(
    "Globs of files in skills to ship although git ignores them, relative like `exclude`.",
    z.array(glob),
  ),
  allowRoots: optionalField("Folders outside the repository that symlinks may point to.", paths),
  protect: optionalField(
    'Names or globs of skills, or "instructions". Any change to them is sensitive in a diff.',
    patterns,
  ),
  knownHosts: optionalField(
    'Hosts, such as "github.com" or "*.acme.com". A new link to one is not sensitive in a diff.',
    z.array(
      path.check(
        z.regex(/^(\*\.)?[\p{L}\p{N}_-]+(\.[\p{L}\p{N}_-]+)*$/u, "expected a host's name alone, such as github.com"),
      ),
    ),
  ),
  tools: optionalField(
    "The names of the host's tools, for lint: a list, or the path of a JSON file with a list or an MCP tools/list result.",
    z.union([paths, path], "expected a list of names, or the path of a JSON file"),
  ),
  rules: optionalField("The level of a diagnostic, by its code.", rules),
  ignore: optionalField(
    "By a diagnostic's code, the skill names or paths for which it is silenced. Both may be globs.",
    ignore,
  ),
  budgets: optionalField("Estimated tokens above which lint warns.", budgets),
  moduleTimeoutMs: optionalField("How long one module may run. Default: 30000.", count),
};

const choice = z.strictObject({ skills: source.shape.skills });

const profile = z.strictObject({
  ...overridable,
  sources: optionalField(
    'By the label of a source, the skills to take from it. `"skills": []` takes none.',
    z.record(z.string(), choice),
  ),
});

export const configSchema = z.strictObject({
  $schema: z.optional(z.string()),
  extends: optionalField("The path of a config to start from.", path),
  out: optionalField('The output folder. Default: ".skillc".', path),
  ...overridable,
  sources: optionalField(
    "Skills from git repositories, packages and folders, by a label of your choice.",
    recordOf(LABEL, source, "a label has only letters, digits and -_."),
  ),
  targets: optionalField(
    'Where coding agents read the agent: a Markdown file gets its instructions, a folder named "agents" its subagents, and any other folder its skills.',
    paths,
  ),
  profiles: optionalField(
    "Variants of the agent, by name. Each overrides some keys, and is built to <out>.<name>.",
    recordOf(
      /^(?!default$)[A-Za-z0-9][\w-]{0,63}$/,
      profile,
      'a profile\'s name has only ASCII letters, digits and -_, and is not "default"',
    ),
  ),
  projects: optionalField(
    "The project folders of this repository, or globs for them. Default: the workspace's packages that have an agent.",
    paths,
  ),
});

export type Config = z.infer<typeof configSchema>;

function keysAt([key, ...rest]: Problem["path"], top: { shape: object } = configSchema): string[] {
  if (key === "profiles") return keysAt(rest.slice(1), profile);
  const inner = { rules, ignore, budgets, sources: top === profile ? choice : source }[key as string];
  return Object.keys((inner ?? top).shape);
}

/** Finds what would be read otherwise than it is written. */
function misreadingOf(node: Node, text: string): string | undefined {
  const written = text.slice(node.offset, node.offset + node.length);
  const keys = getNodePath(node);
  const isKey = node.parent?.type === "property" && node.parent.children?.[0] === node;
  // JavaScript would drop this key without a word.
  if (isKey) return node.value === "__proto__" ? '"__proto__" cannot be a key.' : undefined;
  if (keys.at(-2) === "variables")
    return node.type === "number" && String(node.value) !== written
      ? `${written} would be printed as ${node.value}. Put it in quotes, or write that.`
      : undefined;
  const hasEscape =
    node.type === "string" && keys.at(-1) !== "catalogueIntro" && /[\b\t\n\f\r]/.test(node.value.trim());
  return hasEscape ? `In ${written}, a backslash starts an escape. In a path, write /.` : undefined;
}

/** One valid config file, before it is merged with those that it extends. */
export interface ConfigFile {
  file: string;
  settings: Config;
  /** Finds the key at a path, if the file has it. */
  placeOf(path: Problem["path"]): Place | undefined;
}

export function readConfigFile(file: string, report: Report, given?: string): ConfigFile | undefined {
  const fail = (place: Place, message: string): undefined => void report("invalid-config", place, message);
  const json = given === undefined ? readJson(file, report, fail) : parseJson(given, file, fail);
  if (!json) return undefined;
  const { tree, text, data = {}, at, placeOf } = json;
  for (const node of nodesIn(tree)) {
    const problem = misreadingOf(node, text);
    if (problem) return fail(at(node.offset), problem);
  }
  const { value, problems } = validate(configSchema, data, keysAt);
  for (const { path, message } of problems) {
    const mayBeVariable = path.length === 3 && path[0] === "profiles";
    const advised = mayBeVariable ? message.replace(" Available:", ' A variable goes under "variables".$&') : message;
    fail(placeOf(path) ?? { file, line: 1 }, advised);
  }
  return value && { file, settings: value, placeOf };
}
