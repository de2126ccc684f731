/** Compares the settings of a subagent. */

import type { SubagentEntry } from "../../../runtime/manifest.js";
import { textsIn } from "../../base/text/text.js";
import { CLAUDE_CODE } from "../../core/model/clients.js";
import { isDescribingKey } from "../../core/model/keys.js";
import { toolsIn } from "../../core/model/subagent.js";
import type { Fact } from "./change.js";
import type { Pair } from "./pairs.js";
import type { Policy } from "./policy.js";
import { risksIn, valueChange } from "./text.js";

const only = (these: readonly string[] = [], others: readonly string[] = []): string[] =>
  these.filter((each) => !others.includes(each));

function reasonsFor(key: string, old: unknown, now: unknown, isNew: boolean, { hasSubagentTarget }: Policy): string[] {
  const [had, has] = [old, now].map(toolsIn);
  if (key === "tools") {
    // A subagent without a limit has every tool, so a first list only narrows it.
    if (isNew || !had || had.includes("*")) return [];
    return has ? only(has, had).map((tool) => `gains the tool ${tool}`) : ["no longer limits its tools"];
  }
  if (key === "disallowedTools") return only(had, has).map((tool) => `no longer disallows the tool ${tool}`);
  if (CLAUDE_CODE.subagentPowers.includes(key)) return [key];
  const isInert = key === "model" || key === "color" || isDescribingKey(key);
  return hasSubagentTarget && !isInert ? [`the key ${key} reaches a coding agent`] : [];
}

function settingFacts(before: SubagentEntry | undefined, after: SubagentEntry, policy: Policy): Fact[] {
  const settingsOf = (entry?: SubagentEntry): Record<string, unknown> => ({
    tools: entry?.tools,
    model: entry?.model,
    ...entry?.extra,
  });
  const [old, now] = [settingsOf(before), settingsOf(after)];
  return Object.keys({ ...old, ...now }).flatMap((field): Fact[] => {
    const [was, is] = [old[field], now[field]];
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    const risks = risksIn(textsIn(was).join("\n"), textsIn(is).join("\n"));
    const reasons = [...reasonsFor(field, was, is, !before, policy), ...risks.reasons];
    const exposure = /^(tools|disallowedTools|model)$/.test(field) ? "always" : "none";
    return [
      {
        kind: "field-changed",
        exposure,
        field,
        ...valueChange(JSON.stringify(was), JSON.stringify(is)),
        hosts: risks.hosts,
        reasons,
      },
    ];
  });
}

export function subagentFacts(pair: Pair<SubagentEntry>, policy: Policy): Fact[] {
  const [before, after] = pair;
  const described = {
    exposure: "always",
    ...valueChange(before?.description, after?.description),
    ...risksIn(before?.description, after?.description),
  } as const;
  if (!after) return [{ kind: "subagent-removed", ...described }];
  const facts = settingFacts(before, after, policy);
  if (!before) return [{ kind: "subagent-added", ...described }, ...facts];
  if (before.name !== after.name)
    facts.push({ kind: "subagent-renamed", exposure: "always", from: before.name, content: null });
  if (before.description !== after.description) facts.push({ kind: "description-changed", ...described });
  return facts;
}
