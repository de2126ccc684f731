/** Compares the settings of a subagent. */

import type { SubagentEntry } from "../../../runtime/manifest.js";
import { without } from "../../base/text/lists.js";
import { textsIn } from "../../base/text/text.js";
import { isDescribingKey } from "../../core/model/keys.js";
import { toolsIn } from "../../core/model/subagent.js";
import type { Fact } from "./change.js";
import type { Pair } from "./pairs.js";
import { risksIn, valueChange } from "./text.js";

function reasonsFor(key: string, old: unknown, now: unknown, isNew: boolean): string[] {
  const [had, has] = [old, now].map(toolsIn);
  if (key === "tools") {
    // A subagent without a limit has every tool, so a first list only narrows it.
    if (isNew || !had || had.includes("*")) return [];
    return has ? without(has, had).map((tool) => `gains the tool ${tool}`) : ["no longer limits its tools"];
  }
  if (key === "disallowedTools") return without(had, has).map((tool) => `no longer disallows the tool ${tool}`);
  // A plugin needs no config, so any key may reach a coding agent. `memory`, for one, adds the tools to write files.
  return key === "model" || key === "color" || isDescribingKey(key) ? [] : [`the key ${key} can change what it may do`];
}

function settingFacts(before: SubagentEntry | undefined, after: SubagentEntry): Fact[] {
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
    const reasons = [...reasonsFor(field, was, is, !before), ...risks.reasons];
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

export function subagentFacts(pair: Pair<SubagentEntry>): Fact[] {
  const [before, after] = pair;
  const described = {
    exposure: "always",
    ...valueChange(before?.description, after?.description),
    ...risksIn(before?.description, after?.description),
  } as const;
  if (!after) return [{ kind: "subagent-removed", ...described }];
  const facts = settingFacts(before, after);
  if (!before) return [{ kind: "subagent-added", ...described }, ...facts];
  if (before.name !== after.name)
    facts.push({ kind: "subagent-renamed", exposure: "always", from: before.name, content: null });
  if (before.description !== after.description) facts.push({ kind: "description-changed", ...described });
  return facts;
}
