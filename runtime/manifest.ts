import { REBUILD, SkillcError } from "./errors.js";
import { isRecord, isText, type SkillFields } from "./fields.js";

export const FORMAT_VERSION = 1;
export const MANIFEST_FILE = "manifest.json";
export const DYNAMIC_FILE = "dynamic.js";
export const TERMS_FILE = "search-terms.json";
export const SKILL_FILE = "SKILL.md";

export type Role = "system" | "user";

export interface FileEntry {
  path: string;
  size: number;
  sha256: string;
  executable: boolean;
}

export interface SkillHeader extends SkillFields {
  name: string;
  description: string;
  /** A frontmatter `name` that differs from the path. */
  alias?: string;
  /** Frontmatter keys that skillc does not interpret, as written. */
  extra?: Record<string, unknown>;
}

export interface SkillEntry extends SkillHeader {
  source: string;
  files: FileEntry[];
}

export interface InstructionsEntry {
  source: string;
  role: Role;
  lines: string[];
}

export interface DynamicEntry {
  kind: "skill" | "instructions";
  name: string;
  source: string;
  /** The digest of the module and its imports. dynamic.js repeats it, so a file from another build is detected. */
  fingerprint: string;
}

export interface AgentEntry {
  instructions: InstructionsEntry[];
  skills: SkillEntry[];
  dynamic: DynamicEntry[];
  subagents: SubagentEntry[];
}

/** What a subagent's agent.ts or frontmatter says about it. */
export interface SubagentSettings {
  description?: string;
  /** The only tools that it may use. Without the key, it has all of them. */
  tools?: readonly string[];
  model?: string;
  /** Its other keys, as written. */
  extra?: Record<string, unknown>;
}

export interface SubagentEntry extends AgentEntry, SubagentSettings {
  name: string;
}

export interface Manifest extends AgentEntry {
  version: typeof FORMAT_VERSION;
  /** Whether the output has search-terms.json. */
  indexBodies?: boolean;
  /** The profile that this is a build of. */
  profile?: string;
  /** Replaces the opening of every catalogue, also those of subagents. */
  catalogueIntro?: string;
}

/** Matches git's own files in a folder of a skill, where they are templates. */
export const GIT_TEMPLATE = /\/\.git(ignore|attributes)$/i;

/** Where a skill's file is in the output. A template such as .gitignore is stored under a name that git does not act on. */
export const storedPath = (agentFolder: string, name: string, path: string): string =>
  `${agentFolder}skills/${name}/${path.replace(GIT_TEMPLATE, "$&.skillc")}`;

export const subagentFolder = (agentFolder: string, name: string): string => `${agentFolder}subagents/${name}/`;

/** Lists an agent and all its subagents, each with its folder in the output and its path of subagent names. */
export function everyAgent(
  agent: AgentEntry,
  folder = "",
  names: string[] = [],
): { agent: AgentEntry; folder: string; names: string[] }[] {
  return [
    { agent, folder, names },
    ...agent.subagents.flatMap((sub) => everyAgent(sub, subagentFolder(folder, sub.name), [...names, sub.name])),
  ];
}

/** Lists the files of every skill in a manifest, with paths relative to the output folder. */
export const skillFilesIn = (manifest: Manifest): FileEntry[] =>
  everyAgent(manifest).flatMap(({ agent, folder }) =>
    agent.skills.flatMap(({ name, files }) =>
      files.map((file) => ({ ...file, path: storedPath(folder, name, file.path) })),
    ),
  );

type Loose = Record<string, unknown> | null;

const all = (list: unknown, test: (item: Loose) => unknown): boolean => Array.isArray(list) && list.every(test);

const isFile = (file: Loose): boolean => isText(file?.path) && isText(file.sha256);

const isSkill = (skill: Loose): boolean =>
  isText(skill?.name) && isText(skill.description) && Array.isArray(skill.tags ?? []) && all(skill.files, isFile);

const isAgent = (agent: Record<string, unknown>): boolean =>
  all(agent.instructions, (part) => Array.isArray(part?.lines) && (part.role === "system" || part.role === "user")) &&
  all(agent.skills, isSkill) &&
  all(agent.dynamic, (module) => isText(module?.name) && isText(module.source)) &&
  all(agent.subagents, (sub) => isText(sub?.name) && isAgent(sub));

/** Takes a manifest as JSON text or already parsed, and checks as much of its shape as the runtime relies on. */
export function checkManifest(input: unknown, where = MANIFEST_FILE): Manifest {
  const damaged = (cause?: unknown): SkillcError =>
    new SkillcError("manifest-damaged", `${where} is damaged or is not a skillc manifest. ${REBUILD}`, cause);
  let value = input;
  try {
    if (isText(input)) value = JSON.parse(input);
  } catch (error) {
    throw damaged(error);
  }
  if (!isRecord(value)) throw damaged();
  if ((value.version as number) > FORMAT_VERSION) {
    throw new SkillcError(
      "manifest-version",
      `${where} has format version ${value.version}, newer than this skillc reads (${FORMAT_VERSION}). Upgrade skillc.`,
    );
  }
  if (value.version !== FORMAT_VERSION || !isAgent(value) || !isText(value.catalogueIntro ?? "")) throw damaged();
  return value as unknown as Manifest;
}
