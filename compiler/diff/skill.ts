import { FIELDS, RISK_LEVELS } from "../../runtime/fields.js";
import { SKILL_FILE, type SkillEntry } from "../../runtime/manifest.js";
import { type BuiltSkill, bodyIn, listedText, loadedText, textIn, textsIn, tokensOf } from "../model/exposure.js";
import type { PlannedFile } from "../model/skill.js";
import type { Fact } from "./change.js";
import { type Pair, pairUp, verbOf } from "./pairs.js";
import { reasonsIn, textChange, wordsOf } from "./text.js";

const HEADER_FIELDS = [...FIELDS, "alias", "extra", "source"] as const;
type HeaderField = (typeof HEADER_FIELDS)[number];

/** These shape the catalogue. */
const SHOWN: HeaderField[] = ["category", "tags", "deferred", "disableModelInvocation"];

function reasonsFor(field: HeaderField, before: SkillEntry | undefined, after: SkillEntry): string[] {
  const text = (entry?: SkillEntry): string => textsIn(entry?.[field]).join("\n");
  if (field === "allowedTools" && before?.allowedTools && !after.allowedTools) return ["no longer limits its tools"];
  // Some clients run these as commands.
  if (
    field === "extra" &&
    after.extra?.hooks &&
    JSON.stringify(after.extra.hooks) !== JSON.stringify(before?.extra?.hooks)
  )
    return ["hooks"];
  if (field === "allowedTools" || field === "requiresEnv" || field === "dependencies") {
    const label = { allowedTools: "allows the tool", requiresEnv: "needs the variable", dependencies: "depends on" }[
      field
    ];
    return (after[field] ?? []).filter((item) => !before?.[field]?.includes(item)).map((item) => `${label} ${item}`);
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
    words: wordsOf(before?.description, after?.description),
    reasons: reasonsIn(before?.description, after?.description),
  };
  if (!before || !after) {
    if (after) description.reasons.push(...HEADER_FIELDS.flatMap((field) => reasonsFor(field, undefined, after)));
    return [{ kind: after ? "skill-added" : "skill-removed", exposure: "always", tokens, ...description }];
  }
  const facts: Fact[] = [];
  const isRenamed = before.name !== after.name;
  if (isRenamed) facts.push({ kind: "skill-renamed", exposure: "always", from: before.name });
  if (before.description !== after.description)
    facts.push({ kind: "description-changed", exposure: "always", ...description });
  for (const field of HEADER_FIELDS) {
    const [old, now] = [before, after].map((entry) => JSON.stringify(entry[field]));
    if (old === now || (isRenamed && (field === "source" || field === "alias"))) continue;
    const exposure = SHOWN.includes(field) ? "always" : "none";
    facts.push({
      kind: "field-changed",
      exposure,
      field,
      ...(field === "alias" && before.alias && { from: before.alias }),
      words: wordsOf(old, now),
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
  const place = { exposure: "read", path: to ?? from } as const;
  const facts: Fact[] = [];
  if (before && after && from !== to) facts.push({ kind: "file-renamed", ...place, from });
  if (before && after && before.executable !== after.executable) {
    facts.push({
      kind: "executable-changed",
      ...place,
      reasons: [after.executable ? "now executable" : "no longer executable"],
    });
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
    if (old !== now) facts.push({ kind: `body-${verbOf(pair)}`, exposure: "load", ...textChange(old, now) });
    else if (facts.length === 0) {
      facts.push({
        kind: "output-changed",
        exposure: "none",
        path: SKILL_FILE,
        ...textChange(textIn(oldMain), textIn(newMain)),
        tokens: 0,
      });
    }
  }
  const [oldFiles = [], newFiles = []] = pair.map((skill) =>
    [...(skill?.files ?? [])].filter(([path]) => path !== SKILL_FILE),
  );
  const files = pairUp<Sibling>(
    oldFiles,
    newFiles,
    ([path]) => path,
    ([, file]) => (file.size > 0 ? file.sha256 : undefined),
  );
  const skill = (after ?? before)?.entry.name;
  return [...facts, ...files.flatMap(fileFacts)].map((fact) => ({ skill, ...fact }));
}

/** With the list of files, which no single change accounts for. */
export function loadTokens([before, after]: Pair<BuiltSkill>): number {
  return tokensOf(after && loadedText(after)) - tokensOf(before && loadedText(before));
}
