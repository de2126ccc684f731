import { FIELDS, RISK_LEVELS, readFields } from "../../../runtime/fields.js";
import { SKILL_FILE, type SkillEntry } from "../../../runtime/manifest.js";
import { textsIn } from "../../base/text/text.js";
import { type BuiltSkill, bodyIn, listedText, loadedText, textIn, tokensOf } from "../../core/model/exposure.js";
import { BEHAVIOUR_KEYS } from "../../core/model/keys.js";
import type { PlannedFile } from "../../core/model/plan.js";
import type { Exposure, Fact } from "./change.js";
import { type Pair, pairUp, verbOf } from "./pairs.js";
import { newCommands, reasonsIn, textChange, valueChange } from "./text.js";

const HEADER_FIELDS = [...FIELDS, "alias", "extra", "source"] as const;
type HeaderField = (typeof HEADER_FIELDS)[number];

/** These fields change the catalogue, which the model sees on every request. */
const CATALOGUE_FIELDS: HeaderField[] = ["category", "tags", "deferred", "disableModelInvocation"];

const REASON_PREFIXES = {
  allowedTools: "allows the tool",
  requiresEnv: "needs the variable",
  dependencies: "depends on",
};

/** A tool that no skill lists in `unlocks-tools` is available to every session. */
const noLongerLocked = (tool: string): string => `no longer locks the tool ${tool}`;

const extraDiffers = (key: string, before: SkillEntry | undefined, after: SkillEntry): boolean =>
  JSON.stringify(before?.extra?.[key]) !== JSON.stringify(after.extra?.[key]);

/** Lists the frontmatter changes that let a coding agent do more than before. */
function agentKeyReasons(before: SkillEntry | undefined, after: SkillEntry): string[] {
  const disallowedTools = (entry?: SkillEntry): readonly string[] =>
    readFields({ allowedTools: entry?.extra?.["disallowed-tools"] }, () => {}).allowedTools ?? [];
  return [
    // Any change to hooks is sensitive: a new hook runs a command, and a removed one may have blocked a command.
    ...(extraDiffers("hooks", before, after) ? ["hooks"] : []),
    ...(before && extraDiffers("shell", before, after) ? ["another shell runs its commands"] : []),
    ...disallowedTools(before).flatMap((tool) =>
      disallowedTools(after).includes(tool) ? [] : `no longer disallows the tool ${tool}`,
    ),
  ];
}

function exposureOf(field: HeaderField, before: SkillEntry, after: SkillEntry): Exposure {
  if (field !== "extra") return CATALOGUE_FIELDS.includes(field) ? "always" : "none";
  if (extraDiffers("when_to_use", before, after)) return "always";
  return BEHAVIOUR_KEYS.some((key) => extraDiffers(key, before, after)) ? "load" : "none";
}

function reasonsFor(field: HeaderField, before: SkillEntry | undefined, after: SkillEntry): string[] {
  const text = (entry?: SkillEntry): string => textsIn(entry?.[field]).join("\n");
  if (field === "allowedTools" && before?.allowedTools && !after.allowedTools) return ["no longer limits its tools"];
  if (field === "unlocksTools") {
    const only = (one?: SkillEntry, other?: SkillEntry): string[] =>
      (one?.unlocksTools ?? []).filter((tool) => !other?.unlocksTools?.includes(tool));
    return [
      ...only(after, before).map((tool) => `unlocks the tool ${tool}`),
      ...only(before, after).map(noLongerLocked),
    ];
  }
  if (field === "extra") return [...agentKeyReasons(before, after), ...reasonsIn(text(before), text(after))];
  if (field === "allowedTools" || field === "requiresEnv" || field === "dependencies") {
    return (after[field] ?? [])
      .filter((item) => !before?.[field]?.includes(item))
      .map((item) => `${REASON_PREFIXES[field]} ${item}`);
  }
  if (field !== "riskLevel") return reasonsIn(text(before), text(after));
  // A skill without a risk level gets past a host's filter on that level.
  if (!after.riskLevel) return before?.riskLevel && before.riskLevel !== "read" ? ["risk level dropped"] : [];
  const isHigher = RISK_LEVELS.indexOf(after.riskLevel) > RISK_LEVELS.indexOf(before?.riskLevel ?? "read");
  return isHigher ? [`risk level ${after.riskLevel}`] : [];
}

function headerFacts(before: SkillEntry | undefined, after: SkillEntry | undefined): Fact[] {
  const tokens = tokensOf(after && listedText(after)) - tokensOf(before && listedText(before));
  const description = {
    ...valueChange(before?.description, after?.description),
    reasons: reasonsIn(before?.description, after?.description),
  };
  if (!before || !after) {
    if (after) description.reasons.push(...HEADER_FIELDS.flatMap((field) => reasonsFor(field, undefined, after)));
    else description.reasons.push(...(before?.unlocksTools ?? []).map(noLongerLocked));
    const { files: _files, source: _source, ...content } = (after ?? before) as SkillEntry;
    return [{ kind: after ? "skill-added" : "skill-removed", exposure: "always", tokens, ...description, content }];
  }
  const facts: Fact[] = [];
  const isRenamed = before.name !== after.name;
  if (isRenamed) facts.push({ kind: "skill-renamed", exposure: "always", from: before.name, content: null });
  if (before.description !== after.description)
    facts.push({ kind: "description-changed", exposure: "always", ...description });
  for (const field of HEADER_FIELDS) {
    const [old, now] = [before, after].map((entry) => JSON.stringify(entry[field]));
    if (old === now || (isRenamed && (field === "source" || field === "alias"))) continue;
    facts.push({
      kind: "field-changed",
      exposure: exposureOf(field, before, after),
      field,
      ...(field === "alias" && before.alias && { from: before.alias }),
      ...valueChange(old, now),
      reasons: reasonsFor(field, before, after),
    });
  }
  // These facts all change the same catalogue line, so only the first one carries its token cost.
  const shown = facts.find((fact) => fact.exposure === "always");
  if (shown) shown.tokens = tokens;
  return facts;
}

const SCRIPT =
  /(^|\/)(scripts|bin)\/|\.([cm]?[jt]sx?|py|sh|bash|zsh|fish|ps[m]?1|bat|cmd|vbs|rb|pl|php|lua|r|go|rs|exe|dll|so|jar|wasm)$/i;

type Sibling = [path: string, file: PlannedFile];

function fileFacts(pair: Pair<Sibling>): Fact[] {
  const [[from, before] = [], [to, after] = []] = pair;
  const content = [before, after].map((file) => file && [file.sha256, file.executable]);
  const place = { exposure: "read", path: to ?? from, content } as const;
  const facts: Fact[] = [];
  if (before && after && from !== to) {
    const reasons = SCRIPT.test(to as string) && !SCRIPT.test(from as string) ? ["now a script"] : [];
    facts.push({ kind: "file-renamed", ...place, from, reasons });
  }
  if (before && after && before.executable !== after.executable) {
    const reason = after.executable ? "now executable" : "no longer executable";
    facts.push({ kind: "executable-changed", ...place, reasons: [reason] });
  }
  if (before?.sha256 === after?.sha256) return facts;
  const [old, now] = [textIn(before), textIn(after)];
  const isBinary = (before && old === undefined) || (after && now === undefined);
  const { hunks, reasons, tokens } = textChange(old, now);
  if (after && (after.executable || SCRIPT.test(to as string) || now?.startsWith("#!"))) reasons.unshift("script");
  const sizes = { bytes: { before: before?.size ?? null, after: after?.size ?? null } };
  // When text replaces a binary file, the reviewer still needs to see that text.
  const detail = !isBinary && hunks.length > 0 ? { hunks } : { ...sizes, ...(now !== undefined && { hunks }) };
  return [...facts, { kind: `file-${verbOf(pair)}`, ...place, reasons, tokens, ...detail }];
}

export function skillFacts(pair: Pair<BuiltSkill>): Fact[] {
  const [before, after] = pair;
  const facts = headerFacts(before?.entry, after?.entry);
  const [oldMain, newMain] = pair.map((skill) => skill?.files.get(SKILL_FILE));
  if (oldMain?.sha256 !== newMain?.sha256) {
    const [old, now] = pair.map((skill) => skill && bodyIn(skill));
    if (old !== now) {
      const change = textChange(old, now);
      const reasons = [...newCommands(old, now), ...change.reasons];
      facts.push({ kind: `body-${verbOf(pair)}`, exposure: "load", ...change, reasons });
    } else if (facts.length === 0) {
      const change = textChange(textIn(oldMain), textIn(newMain));
      facts.push({ kind: "output-changed", exposure: "none", path: SKILL_FILE, ...change, tokens: 0 });
    }
  }
  const [oldFiles = [], newFiles = []] = pair.map((skill) =>
    [...(skill?.files ?? [])].filter(([path]) => path !== SKILL_FILE),
  );
  const files = pairUp<Sibling>(oldFiles, newFiles, {
    name: ([path]) => path,
    keys: [([, file]) => (file.size > 0 ? file.sha256 : undefined)],
    text: ([, file]) => textIn(file),
  });
  const skill = (after ?? before)?.entry.name;
  return [...facts, ...files.flatMap(fileFacts)].map((fact) => ({ skill, ...fact }));
}

/** Returns the change in the tokens of `load_skill`'s result, with its list of files, which no one change counts. */
export function loadTokens([before, after]: Pair<BuiltSkill>): number {
  return tokensOf(after && loadedText(after)) - tokensOf(before && loadedText(before));
}
