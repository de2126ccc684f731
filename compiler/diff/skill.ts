import { FIELDS, RISK_LEVELS, readFields } from "../../runtime/fields.js";
import { SKILL_FILE, type SkillEntry } from "../../runtime/manifest.js";
import { type BuiltSkill, bodyIn, listedText, loadedText, textIn, textsIn, tokensOf } from "../model/exposure.js";
import { BEHAVIOUR_KEYS } from "../model/keys.js";
import type { PlannedFile } from "../model/plan.js";
import type { Exposure, Fact } from "./change.js";
import { type Pair, pairUp, verbOf } from "./pairs.js";
import { newCommands, reasonsIn, textChange, valueChange } from "./text.js";

const HEADER_FIELDS = [...FIELDS, "alias", "extra", "source"] as const;
type HeaderField = (typeof HEADER_FIELDS)[number];

/** These shape the catalogue. */
const SHOWN: HeaderField[] = ["category", "tags", "deferred", "disableModelInvocation"];

const NEEDS = { allowedTools: "allows the tool", requiresEnv: "needs the variable", dependencies: "depends on" };

/** A tool that no skill claims is open to every session. */
const unclaimed = (tool: string): string => `no longer locks the tool ${tool}`;

const differs = (key: string, before: SkillEntry | undefined, after: SkillEntry): boolean =>
  JSON.stringify(before?.extra?.[key]) !== JSON.stringify(after.extra?.[key]);

/** What a coding agent may now do that it could not before. */
function agentKeyReasons(before: SkillEntry | undefined, after: SkillEntry): string[] {
  const barred = (entry?: SkillEntry): readonly string[] =>
    readFields({ allowedTools: entry?.extra?.["disallowed-tools"] }, () => {}).allowedTools ?? [];
  return [
    // A hook is a command, and may also be the guard that blocks one.
    ...(differs("hooks", before, after) ? ["hooks"] : []),
    ...(before && differs("shell", before, after) ? ["another shell runs its commands"] : []),
    ...barred(before).flatMap((tool) => (barred(after).includes(tool) ? [] : `no longer disallows the tool ${tool}`)),
  ];
}

function exposureOf(field: HeaderField, before: SkillEntry, after: SkillEntry): Exposure {
  if (field !== "extra") return SHOWN.includes(field) ? "always" : "none";
  if (differs("when_to_use", before, after)) return "always";
  return BEHAVIOUR_KEYS.some((key) => differs(key, before, after)) ? "load" : "none";
}

function reasonsFor(field: HeaderField, before: SkillEntry | undefined, after: SkillEntry): string[] {
  const text = (entry?: SkillEntry): string => textsIn(entry?.[field]).join("\n");
  if (field === "allowedTools" && before?.allowedTools && !after.allowedTools) return ["no longer limits its tools"];
  if (field === "unlocksTools") {
    const only = (one?: SkillEntry, other?: SkillEntry): string[] =>
      (one?.unlocksTools ?? []).filter((tool) => !other?.unlocksTools?.includes(tool));
    return [...only(after, before).map((tool) => `unlocks the tool ${tool}`), ...only(before, after).map(unclaimed)];
  }
  if (field === "extra") return [...agentKeyReasons(before, after), ...reasonsIn(text(before), text(after))];
  if (field === "allowedTools" || field === "requiresEnv" || field === "dependencies") {
    return (after[field] ?? [])
      .filter((item) => !before?.[field]?.includes(item))
      .map((item) => `${NEEDS[field]} ${item}`);
  }
  if (field !== "riskLevel") return reasonsIn(text(before), text(after));
  // Without its level, a skill slips past a host's filter.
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
    else description.reasons.push(...(before?.unlocksTools ?? []).map(unclaimed));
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
  // They all change one line of the catalogue, whose cost is counted once.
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
  // Text that replaces a binary is still to be read.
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

/** With the list of files, which no single change accounts for. */
export function loadTokens([before, after]: Pair<BuiltSkill>): number {
  return tokensOf(after && loadedText(after)) - tokensOf(before && loadedText(before));
}
