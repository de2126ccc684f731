import { SKILL_FILE, type SkillEntry } from "../../../runtime/manifest.js";
import { type BuiltSkill, bodyIn, loadedText, textIn, tokensOf } from "../../core/model/exposure.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { type Power, powersIn, powersOfText } from "../../core/model/powers.js";
import { emitSkill } from "../../stages/emit/skill.js";
import type { Fact } from "./change.js";
import { fileFacts, fileReasons } from "./files.js";
import { headerFacts } from "./header.js";
import { type Pair, verbOf } from "./pairs.js";
import { textChange, withoutHostsOf } from "./text.js";

const mainOf = (skill: BuiltSkill | undefined): PlannedFile | undefined => skill?.files.get(SKILL_FILE);
const powersOf = (main: PlannedFile | undefined): Power[] => (main ? powersIn("", [[SKILL_FILE, main]]) : []);
const without = (powers: Power[], others: Pick<Power, "effect">[]): Power[] =>
  powers.filter(({ effect }) => !others.some((other) => other.effect === effect));

/** Whether a SKILL.md has the frontmatter that its entry in the manifest gives. */
function isAsGenerated(skill: BuiltSkill): boolean {
  const { source, files: _files, ...header } = skill.entry;
  const generated = emitSkill({ header, body: bodyIn(skill), siblings: [] }, { source, file: source });
  return generated.files[0]?.sha256 === mainOf(skill)?.sha256;
}

/** Compares two versions of a SKILL.md that differ. `isExplained` says that a field of the skill has changed. */
function mainFileFacts(pair: Pair<BuiltSkill>, gained: Power[], isExplained: boolean): Fact[] {
  const [old, now] = pair.map((skill) => skill && bodyIn(skill));
  const inText = gained.filter(({ kind }) => kind === "command" || kind === "attachment");
  // An approval of the body's change must not cover a command that the frontmatter holds.
  const elsewhere = without(inText, powersOfText(now ?? ""));
  const facts: Fact[] = [];
  if (old !== now) {
    const change = textChange(old, now);
    const reasons = [...without(inText, elsewhere).map(({ effect }) => effect), ...change.reasons];
    facts.push({ kind: `body-${verbOf(pair)}`, exposure: "load", ...change, reasons });
  }
  const reasons = elsewhere.map(({ effect }) => effect);
  if (pair[1] && !isAsGenerated(pair[1])) reasons.push("not what skillc generates from the manifest");
  if (reasons.length === 0 && (isExplained || facts.length > 0)) return facts;
  const { hunks, content } = textChange(...(pair.map((skill) => textIn(mainOf(skill))) as [string, string]));
  return [...facts, { kind: "output-changed", exposure: "none", path: SKILL_FILE, hunks, content, reasons }];
}

export function skillFacts(pair: Pair<BuiltSkill>, reachesTarget: (skill: SkillEntry, key: string) => boolean): Fact[] {
  const [before, after] = pair;
  const { entry, files } = (after ?? before) as BuiltSkill;
  const isMainChanged = mainOf(before)?.sha256 !== mainOf(after)?.sha256;
  const gained = isMainChanged ? without(powersOf(mainOf(after)), powersOf(mainOf(before))) : [];
  const header = headerFacts(before?.entry, after?.entry, {
    gained,
    reachesTarget: (key) => reachesTarget(entry, key),
    canAct: () =>
      powersOf(mainOf(after)).length > 0 ||
      [...files].some((file) => file[0] !== SKILL_FILE && fileReasons(entry.name, file).length > 0),
  });
  const facts = [
    ...header,
    ...(isMainChanged ? mainFileFacts(pair, gained, header.length > 0) : []),
    ...fileFacts(pair, entry.name),
  ];
  const oldTexts = (): string[] => [...(before?.files.values() ?? [])].map((file) => textIn(file) ?? "");
  return withoutHostsOf(oldTexts, facts).map((fact) => ({ skill: entry.name, ...fact }));
}

/** Returns the change in the tokens of `load_skill`'s result, with its list of files, which no one change counts. */
export function loadTokens([before, after]: Pair<BuiltSkill>): number {
  return tokensOf(after && loadedText(after)) - tokensOf(before && loadedText(before));
}
