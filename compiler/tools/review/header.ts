/** Compares the frontmatter of a skill. */

import { FIELDS, RISK_LEVELS, readFields } from "../../../runtime/fields.js";
import type { SkillEntry } from "../../../runtime/manifest.js";
import { blockYaml } from "../../base/text/block-yaml.js";
import { without } from "../../base/text/lists.js";
import { textsIn } from "../../base/text/text.js";
import { listedText, tokensOf } from "../../core/model/exposure.js";
import { BEHAVIOUR_KEYS, FIELD_OF, isDescribingKey } from "../../core/model/keys.js";
import type { Power } from "../../core/model/powers.js";
import type { Exposure, Fact } from "./change.js";
import { hunksOf, risksIn, valueChange } from "./text.js";

export interface HeaderContext {
  /** The powers that the skill's SKILL.md has gained. */
  gained: Power[];
  /** Whether a target gets this key of the skill. */
  reachesTarget(key: string): boolean;
  /** Whether the skill has a power, or a file that is not inert. */
  canAct(): boolean;
}

const HEADER_FIELDS = [...FIELDS, "alias", "extra", "source"] as const;
type HeaderField = (typeof HEADER_FIELDS)[number];

/** These fields change the catalogue, which the model sees on every request. */
const CATALOGUE_FIELDS: HeaderField[] = ["category", "tags", "deferred", "disableModelInvocation"];

/** A tool that no skill lists in `unlocks-tools` is available to every session. */
const noLongerLocked = (tool: string): string => `no longer locks the tool ${tool}`;

const changedKeys = (before: SkillEntry | undefined, after: SkillEntry): string[] =>
  Object.keys({ ...before?.extra, ...after.extra }).filter(
    (key) => JSON.stringify(before?.extra?.[key]) !== JSON.stringify(after.extra?.[key]),
  );

function keyReasons(key: string, before: SkillEntry | undefined, after: SkillEntry, context: HeaderContext): string[] {
  if (isDescribingKey(key)) return [];
  if (key === "disallowed-tools") {
    const [old, now] = [before, after].map((each) => readFields({ allowedTools: each?.extra?.[key] }, () => {}));
    return without(old?.allowedTools, now?.allowedTools).map((tool) => `no longer disallows the tool ${tool}`);
  }
  // A removed hook may have blocked a command. A module's `extra` can also hold the key of a field.
  if (key === "hooks" || FIELD_OF.has(key)) return [key];
  if (key === "shell" && before) return ["another shell runs its commands"];
  return context.reachesTarget(key) ? [`the key ${key} reaches a coding agent`] : [];
}

function fieldReasons(field: HeaderField, before: SkillEntry | undefined, after: SkillEntry, context: HeaderContext) {
  const effects = (kind: Power["kind"]): string[] =>
    context.gained.flatMap((power) => (power.kind === kind ? power.effect : []));
  switch (field) {
    case "allowedTools":
      return [
        ...(before?.allowedTools && !after.allowedTools ? ["no longer limits its tools"] : []),
        ...effects("allowed-tools"),
      ];
    case "unlocksTools":
      return [
        ...without(after.unlocksTools, before?.unlocksTools).map((tool) => `unlocks the tool ${tool}`),
        ...without(before?.unlocksTools, after.unlocksTools).map(noLongerLocked),
      ];
    case "disableModelInvocation": {
      const isOpened = before?.disableModelInvocation && !after.disableModelInvocation;
      return isOpened && (after.unlocksTools || context.canAct()) ? ["the model can now load it, and it can act"] : [];
    }
    case "requiresEnv":
      return without(after.requiresEnv, before?.requiresEnv).map((name) => `needs the variable ${name}`);
    case "dependencies":
      return without(after.dependencies, before?.dependencies).map((name) => `depends on ${name}`);
    case "riskLevel": {
      const [old, now] = [before, after].map((each) => RISK_LEVELS.indexOf(each?.riskLevel ?? "read")) as [
        number,
        number,
      ];
      // A skill without a risk level gets past a host's filter on that level.
      if (!after.riskLevel) return old > 0 ? ["risk level dropped"] : [];
      return now > old ? [`risk level ${after.riskLevel}`] : [];
    }
    case "extra":
      return changedKeys(before, after).flatMap((key) => {
        const powers = key === "hooks" || key === "allowed-tools" ? effects(key) : [];
        return powers.length > 0 ? powers : keyReasons(key, before, after, context);
      });
    default:
      return [];
  }
}

function risksOf(field: HeaderField, before: SkillEntry | undefined, after: SkillEntry, context: HeaderContext) {
  const text = (entry?: SkillEntry): string => textsIn(entry?.[field]).join("\n");
  const { hosts, reasons } = risksIn(text(before), text(after));
  return {
    // A source's path is no link, even where a folder is named like a host.
    hosts: field === "source" ? [] : hosts,
    reasons: [...fieldReasons(field, before, after, context), ...reasons],
  };
}

function exposureOf(field: HeaderField, before: SkillEntry, after: SkillEntry): Exposure {
  if (field !== "extra") return CATALOGUE_FIELDS.includes(field) ? "always" : "none";
  const keys = changedKeys(before, after);
  if (keys.includes("when_to_use")) return "always";
  return keys.some((key) => BEHAVIOUR_KEYS.includes(key)) ? "load" : "none";
}

function wholeSkillFact(before: SkillEntry | undefined, after: SkillEntry | undefined, context: HeaderContext): Fact {
  const { files: _files, source: _source, ...content } = (after ?? before) as SkillEntry;
  const { words } = valueChange(before?.description, after?.description);
  const whole = { exposure: "always", words, content } as const;
  if (!after) return { kind: "skill-removed", ...whole, reasons: before?.unlocksTools?.map(noLongerLocked) };
  const ofFields = new Map(HEADER_FIELDS.map((field) => [field, risksOf(field, undefined, after, context)]));
  const risks = [risksIn("", after.description), ...ofFields.values()];
  return {
    kind: "skill-added",
    ...whole,
    // The reviewer must see the keys that are approved, such as what a hook runs.
    ...(ofFields.get("extra")?.reasons[0] && { hunks: hunksOf("", blockYaml(after.extra ?? {})) }),
    reasons: risks.flatMap(({ reasons }) => reasons),
    hosts: risks.flatMap(({ hosts }) => hosts),
  };
}

function changedFacts(before: SkillEntry, after: SkillEntry, context: HeaderContext): Fact[] {
  const facts: Fact[] = [];
  const isRenamed = before.name !== after.name;
  if (isRenamed) facts.push({ kind: "skill-renamed", exposure: "always", from: before.name, content: null });
  if (before.description !== after.description) {
    const texts = [before.description, after.description] as const;
    facts.push({ kind: "description-changed", exposure: "always", ...valueChange(...texts), ...risksIn(...texts) });
  }
  for (const field of HEADER_FIELDS) {
    const [old, now] = [before, after].map((entry) => JSON.stringify(entry[field]));
    if (old === now || (isRenamed && (field === "source" || field === "alias"))) continue;
    facts.push({
      kind: "field-changed",
      exposure: exposureOf(field, before, after),
      field,
      ...(field === "alias" && before.alias && { from: before.alias }),
      ...valueChange(old, now),
      ...risksOf(field, before, after, context),
    });
  }
  return facts;
}

export function headerFacts(
  before: SkillEntry | undefined,
  after: SkillEntry | undefined,
  context: HeaderContext,
): Fact[] {
  const facts = before && after ? changedFacts(before, after, context) : [wholeSkillFact(before, after, context)];
  // These facts all change the same catalogue line, so only the first one carries its token cost.
  const shown = facts.find((fact) => fact.exposure === "always");
  if (shown) shown.tokens = tokensOf(after && listedText(after)) - tokensOf(before && listedText(before));
  return facts;
}
