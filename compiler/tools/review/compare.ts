import { type AgentEntry, SKILL_FILE, type SubagentEntry, subagentFolder } from "../../../runtime/manifest.js";
import { compareText } from "../../../runtime/paths.js";
import {
  alwaysOnTokens,
  type BuiltSkill,
  bodyIn,
  instructionsText,
  listedText,
  skillsFrom,
} from "../../core/model/exposure.js";
import { type Inputs, withCauses, withFile } from "./causes.js";
import { type Change, classify, type DiffReport, type Fact, type Side, type Uncertainty } from "./change.js";
import { dynamicCodeOf, outputFacts } from "./generated.js";
import { instructionFacts } from "./instructions.js";
import { addMentions } from "./mentions.js";
import { pairUp, verbOf } from "./pairs.js";
import { NO_POLICY, type Policy, withoutKnownHosts, withProtection } from "./policy.js";
import { type Requests, routingChanges } from "./routing.js";
import { loadTokens, skillFacts } from "./skill.js";
import { subagentFacts } from "./subagent.js";
import { risksIn, valueChange, withoutHostsOf } from "./text.js";
import { versionFacts } from "./versions.js";

interface AgentSide {
  agent: AgentEntry;
  folder: string;
  /** The subagent's path of names, or "" for the root agent. */
  route: string;
  dynamicCode: string | undefined;
  skillsOf: ReturnType<typeof skillsFrom>;
  build: Side;
  inputs: Inputs | undefined;
}

const NO_AGENT: AgentEntry = { instructions: [], skills: [], dynamic: [], subagents: [] };

function dynamicFacts(before: AgentSide, after: AgentSide): Fact[] {
  const isSameCode = after.dynamicCode !== undefined && before.dynamicCode === after.dynamicCode;
  const pairs = pairUp(before.agent.dynamic, after.agent.dynamic, { name: ({ kind, name }) => `${kind} ${name}` });
  return pairs.flatMap((pair): Fact[] => {
    const [old, now] = pair;
    if (old?.fingerprint === now?.fingerprint) return [];
    const { kind, name, source } = (now ?? old) as NonNullable<typeof now>;
    const place = {
      ...(kind === "skill" && { skill: name }),
      path: source,
      content: [old?.fingerprint, now?.fingerprint],
    };
    if (isSameCode && old?.source === now?.source) return [{ kind: "dynamic-changed", exposure: "none", ...place }];
    return [{ kind: `dynamic-${verbOf(pair)}`, exposure: "always", ...place, reasons: now ? ["dynamic code"] : [] }];
  });
}

function introFacts(...sides: [Side, Side]): Fact[] {
  const [old, now] = sides.map(({ manifest }) => manifest.catalogueIntro);
  const change = { ...valueChange(old, now), ...risksIn(old, now) };
  return old === now ? [] : [{ kind: "field-changed", exposure: "always", field: "catalogueIntro", ...change }];
}

const tokensOfRequest = ({ agent, build }: AgentSide): number => alwaysOnTokens(agent, build.manifest.catalogueIntro);

function agentFacts(before: AgentSide, after: AgentSide, tokens: DiffReport["tokens"], policy: Policy): Fact[] {
  const routes = [before.route, after.route];
  const { reachesTarget } = after.route ? NO_POLICY : policy;
  const { inputs } = after;
  const isMoved = before.folder !== after.folder;
  const [oldSkills, newSkills] = [before, after].map((side) => side.skillsOf(side.agent, side.folder));
  const skills = pairUp<BuiltSkill>(oldSkills ?? [], newSkills ?? [], {
    name: ({ entry }) => entry.name,
    keys: [(skill) => bodyIn(skill).trim(), ({ entry }) => entry.description],
    text: (skill) => `${skill.entry.description}\n${bodyIn(skill)}`,
  }).flatMap((pair) => {
    const facts = skillFacts(pair, reachesTarget).flatMap((fact) => {
      const file = pair[1]?.files.get(fact.path ?? SKILL_FILE);
      return isMoved && fact.field === "source"
        ? []
        : withFile(
            withCauses(fact, file?.expansion ?? inputs?.usedByModule?.(file?.origin ?? ""), inputs),
            file,
            inputs,
          );
    });
    if (facts.length > 0) tokens.load += loadTokens(pair);
    const main = pair[1]?.files.get(SKILL_FILE);
    if (policy.requireBump && inputs?.isOwn(main?.origin ?? "") !== false)
      facts.push(...versionFacts(pair, facts).map((fact) => withFile(fact, main, inputs)));
    return withProtection(
      facts,
      policy,
      routes,
      pair.flatMap((skill) => skill?.entry.name ?? []),
    );
  });
  addMentions(skills, after.agent, newSkills ?? [], after.build, inputs);
  const instructions = withoutHostsOf(
    () => [instructionsText(before.agent)],
    instructionFacts(before.agent, after.agent, isMoved).map((fact) =>
      withCauses(fact, after.build.expansions?.get(fact.path ?? "") ?? inputs?.usedByModule?.(fact.path ?? ""), inputs),
    ),
  ).concat(after.route ? [] : introFacts(before.build, after.build));
  const dynamic = dynamicFacts(before, after).flatMap((fact) =>
    withProtection([fact], policy, routes, fact.skill ? [fact.skill] : undefined),
  );
  const own = [...withProtection(instructions, policy, routes), ...dynamic, ...skills];
  if (own.some((fact) => fact.exposure === "always")) tokens.always += tokensOfRequest(after) - tokensOfRequest(before);

  const subagents = pairUp(before.agent.subagents, after.agent.subagents, {
    name: ({ name }) => name,
    keys: [instructionsText, ({ description }) => description],
    text: (sub) => [instructionsText(sub), ...sub.skills.map(listedText)].join("\n"),
  });
  return own.concat(
    subagents.flatMap((pair) => {
      const name = (pair[1] ?? pair[0])?.name as string;
      const inner = (side: AgentSide, sub: SubagentEntry | undefined): AgentSide => ({
        ...side,
        agent: sub ?? NO_AGENT,
        folder: subagentFolder(side.folder, sub?.name ?? name),
        route: [side.route, sub?.name ?? name].filter(Boolean).join("/"),
      });
      const facts = subagentFacts(pair).concat(
        agentFacts(inner(before, pair[0]), inner(after, pair[1]), tokens, policy),
      );
      return facts.map((fact) => ({ ...fact, subagent: fact.subagent ? `${name}/${fact.subagent}` : name }));
    }),
  );
}

const EXPOSURE_ORDER = ["always", "load", "read", "none"];

function uncertaintyFact({ input, cause, remedy, state }: Uncertainty): Fact {
  return { kind: "baseline-uncertain", exposure: "always", path: input, reasons: [cause, remedy], content: state };
}

export const byPlace = (a: Change, b: Change): number =>
  EXPOSURE_ORDER.indexOf(a.exposure) - EXPOSURE_ORDER.indexOf(b.exposure) ||
  compareText(a.subagent ?? "", b.subagent ?? "") ||
  compareText(a.skill ?? "", b.skill ?? "") ||
  compareText(a.path ?? "", b.path ?? "");

interface CompareOptions {
  /** The inputs of the old build that could not be reproduced. */
  uncertain?: Uncertainty[];
  /** Changes that lie outside the two builds. */
  facts?: Fact[];
  policy?: Policy;
  requests?: Requests;
  inputs?: Inputs;
}

/** Finds what changed for the model. */
export async function compareBuilds(
  before: Side,
  after: Side,
  { uncertain = [], facts = [], policy = NO_POLICY, requests, inputs }: CompareOptions = {},
): Promise<DiffReport> {
  const tokens = { always: 0, load: 0, read: 0 };
  const sideOf = (side: Side): AgentSide => ({
    agent: side.manifest,
    folder: "",
    route: "",
    dynamicCode: dynamicCodeOf(side),
    skillsOf: skillsFrom(side.files),
    build: side,
    inputs,
  });
  const found = agentFacts(sideOf(before), sideOf(after), tokens, policy);
  const changes = found
    .concat(outputFacts(before, after, found), facts, uncertain.map(uncertaintyFact))
    .map((fact) => classify(withoutKnownHosts(fact, policy)));
  for (const change of changes) if (change.exposure === "read") tokens.read += change.tokens;
  changes.sort(byPlace);
  return { changes, tokens, routing: changes.length > 0 ? await routingChanges(before, after, requests) : [] };
}
