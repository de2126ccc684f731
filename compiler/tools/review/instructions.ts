import type { AgentEntry, InstructionsEntry } from "../../../runtime/manifest.js";
import type { Fact } from "./change.js";
import { pairUp, verbOf } from "./pairs.js";
import { textChange, valueChange } from "./text.js";

/** Returns the path inside the agent's own folder, which stays the same when the agent is moved. */
const localPath = ({ source }: { source: string }): string => /(instructions\/)?[^/]*$/.exec(source)?.[0] ?? source;

export function instructionFacts(before: AgentEntry, after: AgentEntry, isMoved: boolean): Fact[] {
  const textOf = (part: InstructionsEntry): string => `${part.lines.join("\n")}\n`;
  const stemOf = (part: InstructionsEntry): string => localPath(part).replace(/\.\w+$/, "");
  const pairs = pairUp(before.instructions, after.instructions, { name: stemOf, keys: [textOf], text: textOf });
  const facts = pairs.flatMap((pair): Fact[] => {
    const [old, now] = pair;
    const path = (now ?? old)?.source;
    const [oldText, newText] = pair.map((part) => part && textOf(part));
    const found: Fact[] = [];
    if (oldText !== newText)
      found.push({ kind: `instructions-${verbOf(pair)}`, exposure: "always", path, ...textChange(oldText, newText) });
    for (const field of old && now ? (["role", "source"] as const) : []) {
      if (old?.[field] === now?.[field] || (field === "source" && isMoved)) continue;
      const exposure = field === "role" ? "always" : "none";
      found.push({ kind: "field-changed", exposure, path, field, ...valueChange(old?.[field], now?.[field]) });
    }
    return found;
  });
  const kept = pairs.filter(([old, now]) => old && now) as [InstructionsEntry, InstructionsEntry][];
  kept.sort(([a], [b]) => before.instructions.indexOf(a) - before.instructions.indexOf(b));
  const order = kept.map(([, now]) => after.instructions.indexOf(now));
  if (order.some((index, at) => index < (order[at - 1] ?? 0))) {
    const [old, now] = [before, after].map((agent) => agent.instructions.map(localPath).join(", "));
    facts.push({ kind: "instructions-changed", exposure: "always", field: "order", ...valueChange(old, now) });
  }
  return facts;
}
