/** Compares the supporting files of a skill. */

import { SKILL_FILE } from "../../../runtime/manifest.js";
import { type BuiltSkill, textIn } from "../../core/model/exposure.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { powersIn } from "../../core/model/powers.js";
import type { Fact } from "./change.js";
import { whyNotInert } from "./inert.js";
import { type Pair, pairUp, verbOf } from "./pairs.js";
import { textChange } from "./text.js";

type Sibling = [path: string, file: PlannedFile];

/** Lists why a file is sensitive wherever it is added, changed or moved to. */
export function fileReasons(skill: string, sibling: Sibling): string[] {
  const powers = powersIn(skill, [sibling]).map(({ effect }) => effect);
  return powers.length > 0 ? powers : [whyNotInert(...sibling) ?? []].flat();
}

export function factsOfFile(pair: Pair<Sibling>, skill: string): Fact[] {
  const [[from, before] = [], [to, after] = []] = pair;
  const isSame = before?.sha256 === after?.sha256;
  if (isSame && from === to && before?.executable === after?.executable) return [];
  const content = [before, after].map((file) => file && [file.sha256, file.executable]);
  const place = { exposure: "read", path: to ?? from, content } as const;
  const reasons = pair[1] ? fileReasons(skill, pair[1]) : [];
  const facts: Fact[] = [];
  if (before && after && from !== to) facts.push({ kind: "file-renamed", ...place, from, reasons });
  if (before && after && before.executable !== after.executable) {
    const reason = after.executable ? "now executable" : "no longer executable";
    facts.push({ kind: "executable-changed", ...place, reasons: [reason] });
  }
  if (isSame) return facts;
  const [old, now] = [textIn(before), textIn(after)];
  const isBinary = (before && old === undefined) || (after && now === undefined);
  const { hunks, hosts, tokens, reasons: ofText } = textChange(old, now);
  const sizes = { bytes: { before: before?.size ?? null, after: after?.size ?? null } };
  // When text replaces a binary file, the reviewer still needs to see that text.
  const detail = !isBinary && hunks.length > 0 ? { hunks } : { ...sizes, ...(now !== undefined && { hunks }) };
  const kind = `file-${verbOf(pair)}` as const;
  return [...facts, { kind, ...place, reasons: [...reasons, ...ofText], hosts, tokens, ...detail }];
}

export function fileFacts(pair: Pair<BuiltSkill>, skill: string): Fact[] {
  const [before = [], after = []] = pair.map((each) =>
    [...(each?.files ?? [])].filter(([path]) => path !== SKILL_FILE),
  );
  return pairUp<Sibling>(before, after, {
    name: ([path]) => path,
    keys: [([, file]) => (file.size > 0 ? file.sha256 : undefined)],
    text: ([, file]) => textIn(file),
  }).flatMap((files) => factsOfFile(files, skill));
}
