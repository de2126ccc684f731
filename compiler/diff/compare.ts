import {
  type AgentEntry,
  DYNAMIC_FILE,
  type InstructionsEntry,
  MANIFEST_FILE,
  type SubagentEntry,
  subagentFolder,
} from "../../runtime/manifest.js";
import { compareText } from "../../runtime/paths.js";
import { alwaysOnTokens, type BuiltSkill, bodyIn, instructionsText, skillsFrom, textIn } from "../exposure.js";
import { TOP_FILES } from "../generated.js";
import type { Plan } from "../model.js";
import { type DiffReport, type Fact, judge } from "./change.js";
import { type Pair, pairUp, verbOf } from "./pairs.js";
import { loadTokens, skillFacts } from "./skill.js";
import { hunksOf, reasonsIn, textChange, wordsOf } from "./text.js";

export type Side = Pick<Plan, "manifest" | "files">;

interface AgentSide {
  agent: AgentEntry;
  folder: string;
  skillsOf: ReturnType<typeof skillsFrom>;
}

const NO_AGENT: AgentEntry = { instructions: [], skills: [], dynamic: [], subagents: [] };

/** The path below the agent's own folder, which a move of the agent does not change. */
const localPath = ({ source }: { source: string }): string => /(instructions\/)?[^/]*$/.exec(source)?.[0] ?? source;

function instructionFacts(before: AgentEntry, after: AgentEntry, isMoved: boolean): Fact[] {
  const textOf = (part: InstructionsEntry): string => `${part.lines.join("\n")}\n`;
  const pairs = pairUp(
    before.instructions,
    after.instructions,
    (part) => localPath(part).replace(/\.\w+$/, ""),
    textOf,
  );
  const facts = pairs.flatMap((pair): Fact[] => {
    const [old, now] = pair;
    const path = (now ?? old)?.source;
    const [oldText, newText] = pair.map((part) => part && textOf(part));
    const found: Fact[] = [];
    if (oldText !== newText)
      found.push({ kind: `instructions-${verbOf(pair)}`, exposure: "always", path, ...textChange(oldText, newText) });
    for (const field of old && now ? (["role", "source"] as const) : []) {
      if (old?.[field] === now?.[field] || (field === "source" && isMoved)) continue;
      found.push({
        kind: "field-changed",
        exposure: field === "role" ? "always" : "none",
        path,
        field,
        words: wordsOf(old?.[field], now?.[field]),
      });
    }
    return found;
  });
  const kept = pairs.filter(([old, now]) => old && now) as [InstructionsEntry, InstructionsEntry][];
  kept.sort(([a], [b]) => before.instructions.indexOf(a) - before.instructions.indexOf(b));
  const order = kept.map(([, now]) => after.instructions.indexOf(now));
  if (order.some((index, at) => index < (order[at - 1] ?? 0))) {
    const [old, now] = [before, after].map((agent) => agent.instructions.map(localPath).join(", "));
    facts.push({ kind: "instructions-changed", exposure: "always", field: "order", words: wordsOf(old, now) });
  }
  return facts;
}

function dynamicFacts(before: AgentEntry, after: AgentEntry): Fact[] {
  return pairUp(before.dynamic, after.dynamic, ({ kind, name }) => `${kind} ${name}`).flatMap((pair): Fact[] => {
    const [old, now] = pair;
    if (old?.fingerprint === now?.fingerprint) return [];
    const { kind, name, source } = (now ?? old) as NonNullable<typeof now>;
    const named = kind === "skill" && { skill: name };
    return [
      {
        kind: `dynamic-${verbOf(pair)}`,
        exposure: "always",
        ...named,
        path: source,
        reasons: now ? ["dynamic code"] : [],
      },
    ];
  });
}

function subagentFacts(pair: Pair<SubagentEntry>): Fact[] {
  const [before, after] = pair;
  const described = {
    exposure: "always",
    words: wordsOf(before?.description, after?.description),
    reasons: reasonsIn(before?.description, after?.description),
  } as const;
  if (!before || !after) return [{ kind: after ? "subagent-added" : "subagent-removed", ...described }];
  const facts: Fact[] = [];
  if (before.name !== after.name) facts.push({ kind: "subagent-renamed", exposure: "always", from: before.name });
  if (before.description !== after.description) facts.push({ kind: "description-changed", ...described });
  return facts;
}

function agentFacts(before: AgentSide, after: AgentSide, tokens: DiffReport["tokens"]): Fact[] {
  const isMoved = before.folder !== after.folder;
  const [oldSkills, newSkills] = [before, after].map((side) => side.skillsOf(side.agent, side.folder));
  const skills = pairUp<BuiltSkill>(
    oldSkills ?? [],
    newSkills ?? [],
    ({ entry }) => entry.name,
    (skill) => bodyIn(skill).trim(),
    ({ entry }) => entry.description,
  ).flatMap((pair) => {
    const facts = skillFacts(pair).filter((fact) => !(isMoved && fact.field === "source"));
    if (facts.length > 0) tokens.load += loadTokens(pair);
    return facts;
  });
  const own = [
    ...instructionFacts(before.agent, after.agent, isMoved),
    ...dynamicFacts(before.agent, after.agent),
    ...skills,
  ];
  if (own.some((fact) => fact.exposure === "always"))
    tokens.always += alwaysOnTokens(after.agent) - alwaysOnTokens(before.agent);

  const subagents = pairUp(
    before.agent.subagents,
    after.agent.subagents,
    ({ name }) => name,
    instructionsText,
    (sub) => sub.description,
  );
  return own.concat(
    subagents.flatMap((pair) => {
      const name = (pair[1] ?? pair[0])?.name as string;
      const inner = (side: AgentSide, sub: SubagentEntry | undefined): AgentSide => ({
        ...side,
        agent: sub ?? NO_AGENT,
        folder: subagentFolder(side.folder, sub?.name ?? name),
      });
      const facts = subagentFacts(pair).concat(agentFacts(inner(before, pair[0]), inner(after, pair[1]), tokens));
      return facts.map((fact) => ({ ...fact, subagent: fact.subagent ? `${name}/${fact.subagent}` : name }));
    }),
  );
}

/** The generated files. Most only mirror what is reported already, and then need no mention. */
function outputFacts(before: Side, after: Side, found: Fact[]): Fact[] {
  return TOP_FILES.flatMap((path): Fact[] => {
    const pair = [before, after].map((side) => side.files.find((file) => file.path === path));
    if (pair[0]?.sha256 === pair[1]?.sha256) return [];
    const [old, now] = pair.map(textIn);
    if (path === DYNAMIC_FILE) {
      const code = (text?: string): string | undefined => text?.replace(/^\s*fingerprint: "\w+",\n/gm, "");
      if (now !== undefined && code(old) !== code(now)) {
        const reasons = ["dynamic code", ...reasonsIn(old, now)];
        return [
          {
            kind: old ? "dynamic-changed" : "dynamic-added",
            exposure: "always",
            path,
            reasons,
            hunks: hunksOf(code(old), code(now)),
          },
        ];
      }
      if (now === undefined) return [{ kind: "dynamic-removed", exposure: "always", path }];
    }
    if (found.length > 0) return [];
    const detail = path === "index.js" ? { reasons: ["code that the host imports"] } : {};
    const isShort = path === MANIFEST_FILE || (old?.length ?? 0) + (now?.length ?? 0) < 10_000;
    return [
      { kind: "output-changed", exposure: "none", path, ...detail, ...(isShort && { hunks: hunksOf(old, now) }) },
    ];
  });
}

const EXPOSURES = ["always", "load", "read", "none"];

/** What changed for the model between two builds. */
export function compareBuilds(before: Side, after: Side): DiffReport {
  const tokens = { always: 0, load: 0, read: 0 };
  const sideOf = ({ manifest, files }: Side): AgentSide => ({
    agent: manifest,
    folder: "",
    skillsOf: skillsFrom(files),
  });
  const found = agentFacts(sideOf(before), sideOf(after), tokens);
  const changes = found.concat(outputFacts(before, after, found)).map(judge);
  for (const change of changes) if (change.exposure === "read") tokens.read += change.tokens;
  changes.sort(
    (a, b) =>
      EXPOSURES.indexOf(a.exposure) - EXPOSURES.indexOf(b.exposure) ||
      compareText(a.subagent ?? "", b.subagent ?? "") ||
      compareText(a.skill ?? "", b.skill ?? "") ||
      compareText(a.path ?? "", b.path ?? ""),
  );
  return { changes, tokens };
}
