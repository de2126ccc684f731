import type { Agent } from "./api.js";
import { joinParts } from "./catalogue.js";
import type { DynamicDefinition } from "./define.js";
import { readDynamicOptions } from "./definition.js";
import { webSha256 } from "./digest.js";
import { REBUILD, SkillcError } from "./errors.js";
import { rejectFrom } from "./inline.js";
import { isLazy, onFirstUse } from "./lazy.js";
import {
  type AgentEntry,
  checkManifest,
  DYNAMIC_FILE,
  type DynamicEntry,
  FORMAT_VERSION,
  type Manifest,
  type Role,
  type SubagentSettings,
  subagentFolder,
  TERMS_FILE,
} from "./manifest.js";
import { noSuch } from "./nearest.js";
import type { DynamicModule } from "./resolvers.js";
import { type BodyTerms, indexSkills, type Postings } from "./search/postings.js";
import { createSession, type Shared } from "./session.js";
import { builtSkill, freeze, type Storage } from "./skill.js";
import { createView } from "./view.js";

type DynamicTable = Record<string, { fingerprint: string; definition: DynamicDefinition } | undefined>;

export interface AgentSource {
  /** manifest.json, as text or parsed. */
  manifest: unknown;
  /** Reads a file of the build, such as `skills/research/SKILL.md`. */
  read(path: string): Uint8Array | Promise<Uint8Array>;
  /** The build's dynamic.js: the module, its default export, or a function that imports it for the first session. */
  dynamic?: object;
}

function moduleFor(entry: DynamicEntry, dynamic: object | undefined): DynamicModule {
  if (!dynamic) {
    const message = `${entry.source} is dynamic. Import the build's ${DYNAMIC_FILE} and pass it as "dynamic".`;
    throw new SkillcError("dynamic-missing", message);
  }
  const found = (("default" in dynamic ? dynamic.default : dynamic) as DynamicTable)[entry.source];
  if (!found || found.fingerprint !== entry.fingerprint) {
    const message = `${DYNAMIC_FILE} is from another build than the manifest: ${entry.source} differs. ${REBUILD}`;
    throw new SkillcError("dynamic-missing", message);
  }
  const { definition } = found;
  return { ...entry, ...readDynamicOptions(definition.options, rejectFrom(entry.source)), definition };
}

function modulesOf(entries: DynamicEntry[], dynamic: object | undefined): Shared["modules"] {
  const pick = (loaded: object | undefined): DynamicModule[] => entries.map((entry) => moduleFor(entry, loaded));
  if (!isLazy(dynamic) || entries.length === 0) {
    const modules = pick(dynamic);
    return () => modules;
  }
  return onFirstUse(dynamic as () => object, pick, "dynamic-failed", `Cannot load ${DYNAMIC_FILE}`);
}

function bodyTermsIn({ read }: Storage): (signal?: AbortSignal) => Promise<BodyTerms> {
  const parse = async (): Promise<BodyTerms> => JSON.parse(new TextDecoder().decode(await read(TERMS_FILE)));
  return onFirstUse(parse, Object, "file-unreadable", `Cannot read ${TERMS_FILE}`);
}

/** One build, as an agent holds it. */
export interface Build {
  manifest: Manifest;
  storage: Storage;
  dynamic: object | undefined;
}

/** The key of a root agent's `Build`. It is registered, because a bundled agent has its own copy of this file. */
export const BUILD = Symbol.for("skillc.build");

export function openAgent(build: Build): Agent {
  const { manifest, storage, dynamic } = build;
  const bodyTerms = manifest.indexBodies && bodyTermsIn(storage);
  let id: string | Promise<string> | undefined;
  async function buildId(): Promise<string> {
    // The layout of manifest.json has no part in the id.
    id ??= storage.sha256(new TextEncoder().encode(JSON.stringify(manifest)));
    return id;
  }

  function open(entry: AgentEntry & SubagentSettings, folder: string): Agent {
    let index: [BodyTerms | undefined, Postings] | undefined;
    const texts = (role: Role): string[] =>
      entry.instructions.filter((part) => part.role === role).map((part) => part.lines.join("\n"));
    const shared: Shared = {
      system: joinParts(texts("system")),
      user: texts("user"),
      view: createView(entry.skills.map((skill) => builtSkill(skill, folder, storage))),
      catalogueIntro: manifest.catalogueIntro,
      buildId,
      modules: modulesOf(entry.dynamic, dynamic),
      async postings(onError, signal) {
        const bodies = bodyTerms ? await bodyTerms(signal).catch((error) => void onError?.(error)) : undefined;
        if (!index || index[0] !== bodies) index = [bodies, indexSkills(shared.view.skills, bodies)];
        return index[1];
      },
    };
    const subagents = new Map(entry.subagents.map((sub) => [sub.name, open(sub, subagentFolder(folder, sub.name))]));
    const names = [...subagents.keys()];
    return freeze({
      description: entry.description,
      tools: entry.tools,
      model: entry.model,
      extra: entry.extra,
      subagents: names,
      buildId,
      [BUILD]: !folder && build,
      session: (options = {}) => createSession(shared, options),
      subagent(name: string) {
        const subagent = subagents.get(name);
        if (subagent) return subagent;
        throw new SkillcError("unknown-subagent", noSuch("subagent", name, names));
      },
    }) as Agent;
  }
  return open(manifest, "");
}

const EMPTY: AgentSource = {
  manifest: { version: FORMAT_VERSION, instructions: [], skills: [], dynamic: [], subagents: [] },
  read: () => new Uint8Array(),
};

/** Opens a build from any storage. With no argument, the agent is empty, for sessions that have only inline skills. */
export function createAgent({ manifest, read, dynamic }: AgentSource = EMPTY): Agent {
  return openAgent({ manifest: checkManifest(manifest), storage: { read, sha256: webSha256 }, dynamic });
}
