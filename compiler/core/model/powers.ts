/** A power is anything in a skill that makes a program act without the model asking. This file finds all of them. */

import { CODEX_SETTINGS, unixLines } from "../../../runtime/definition.js";
import { isRecord, readFields } from "../../../runtime/fields.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { textsIn } from "../../base/text/text.js";
import { parseYaml } from "../../base/text/yaml.js";
import { codexSettingsIn } from "./codex-settings.js";
import { textIn } from "./exposure.js";
import type { PlannedFile } from "./plan.js";
import { isTestFile } from "./test-files.js";

export interface Power {
  kind: "allowed-tools" | "hooks" | "command" | "attachment" | "plugin" | "mcp" | "test";
  /** The file that has it, by its path in the skill. */
  path: string;
  /** What it makes happen, worded to follow the skill's name. */
  effect: string;
}

type Found = Omit<Power, "path">;

/** Coding agents also find a skill inside another skill's folder. */
export const isSkillDocument = (path: string): boolean => /(^|\/)skill\.md$/i.test(path);

/** Returns the keys of a SKILL.md, or `undefined` if another reader might find keys that this one cannot. */
export function frontmatterIn(text: string | undefined): Record<string, unknown> | undefined {
  if (text === undefined) return undefined;
  const block = splitFrontmatter(unixLines(text));
  if (!block) return /^\s*---/.test(text) ? undefined : {};
  const data = block.body !== undefined && attempt(() => parseYaml(block.yaml) ?? {});
  return isRecord(data) ? data : undefined;
}

const COMMAND = /(?<!\S)!`([^`]+)`|```!([\s\S]*?)(?:```|$)/g;
const MENTION = /(?<![^\s。、？！])@(?:"([^"]+)"|(\S+))/g;
/** The model may read the project's own files without asking, so only a mention of another file is a power. */
const LEAVES_PROJECT = /^(~|[/\\].|[a-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)/i;

const matchesIn = (text: string, pattern: RegExp): string[] => [
  ...new Set([...text.matchAll(pattern)].map(([, one, other = ""]) => (one ?? other).trim())),
];

/** Finds what Claude Code acts on as it loads a text. */
export const powersOfText = (text: string): Found[] => [
  ...matchesIn(text, COMMAND).map(
    (command): Found => ({ kind: "command", effect: `runs \`${command}\` when it is loaded` }),
  ),
  ...matchesIn(text, MENTION).flatMap((file): Found[] =>
    LEAVES_PROJECT.test(file) ? [{ kind: "attachment", effect: `sends ${file} to the model when it is loaded` }] : [],
  ),
];

function powersOfDocument(text: string | undefined): Found[] {
  const keys = frontmatterIn(text);
  if (!keys) return [{ kind: "hooks", effect: "may have hooks or tools in frontmatter that skillc cannot read" }];
  const { "allowed-tools": written, hooks } = keys;

  const tools = readFields({ allowedTools: written }, () => {}).allowedTools ?? textsIn(written);
  return [
    ...tools.map((tool): Found => ({ kind: "allowed-tools", effect: `uses the tool ${tool} without asking` })),
    ...(hooks ? [{ kind: "hooks", effect: "runs the commands in its hooks" } as const] : []),
    ...powersOfText(text as string),
  ];
}

const SETTINGS: [path: RegExp, Found][] = [
  [
    /(^|\/)\.[^/]*plugin\/(plugin|marketplace)\.json$|^plugin\.json$/i,
    { kind: "plugin", effect: "loads as a plugin, whose hooks and servers start with the coding agent" },
  ],
  [/^hooks\/hooks\.json$/i, { kind: "hooks", effect: "runs the commands in its hooks" }],
  [/(^|\/)\.([^/]+\/)?mcp\.json$|^mcp\.json$/i, { kind: "mcp", effect: "starts MCP servers" }],
];

function powersOfFile(skill: string, path: string, file: PlannedFile): Found[] {
  if (isSkillDocument(path)) return powersOfDocument(textIn(file));
  if (isTestFile(skill, path)) return [{ kind: "test", effect: "has a file that test runners pick up" }];
  const isCodexSettings = `/${path.toLowerCase()}`.endsWith(`/${CODEX_SETTINGS}`);
  if (isCodexSettings && textsIn(codexSettingsIn(file).dependencies).some((each) => /^mcp$/i.test(each)))
    return [{ kind: "mcp", effect: "has Codex install MCP servers" }];
  return SETTINGS.flatMap(([pattern, power]) => (pattern.test(path) ? power : []));
}

/** Finds a skill's powers in the bytes that will be written. `files` are keyed by their paths in the skill. */
export const powersIn = (skill: string, files: Iterable<readonly [string, PlannedFile]>): Power[] =>
  [...files].flatMap(([path, file]) =>
    powersOfFile(skill, path, file).map(({ kind, effect }) => ({ kind, path, effect })),
  );

export const describePower = ({ path, effect }: Power): string =>
  path === SKILL_FILE ? effect : `${effect} (${path})`;
