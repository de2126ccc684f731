/** Finds names that a text plainly gives as those of the host's tools, and that the host lacks. */

import { suggest } from "../../../runtime/nearest.js";
import { memoized } from "../../base/fs/memoized.js";
import { type LocatedText, MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { HostTools } from "./host-tools.js";
import type { Block } from "./skill-names.js";

/** An identifier of several words, in snake, kebab or camel case, that is no part of a path, an address or a member. */
const IDENTIFIER =
  /(?<![\w./\\$@#-])[a-z][a-z0-9]{0,40}(?:(?:[_-]{1,2}[A-Za-z0-9]|[A-Z])[a-z0-9]{0,40}){1,9}(?![\w/-]|\.\w)/g;
/** Claude Code calls the tool of an MCP server `mcp__server__tool`. */
const QUALIFIED = /^(mcp__.+?__)(.+)/;
const AS_ARGUMENT = /(?<!(tool|name)["']?)[=:]\s?["']$|\n[a-z][\w-]*( [\w-]+){0,3} $/;
const DENIED = /(\b(no|not|never|instead of|formerly|deprecated|old)|n't)(\s(use|call|the|a|tool))*\s[`*]*$/i;

const MOST_COMPARED = 300;

const wordsOf = (name: string): string[] =>
  name.split(/[_-]+|(?=[A-Z])/).map((word) => word.toLowerCase().replace(/s$/, ""));
const styleOf = (name: string): string => /[_-]/.exec(name)?.[0] ?? (/[a-z][A-Z]/.test(name) ? "camel" : "");
const bareOf = (name: string): string => QUALIFIED.exec(name)?.[2] ?? name;

/** Names the tool that a name is a typo of, or that has its words in another order, or with one more or one less. */
export function nearestTool({ names }: HostTools, name: string): string | undefined {
  const known = [...names].map(bareOf);
  const words = wordsOf(bareOf(name));
  const isVariant = (tool: string): boolean => {
    const [few, many] = [words, wordsOf(tool)].sort((a, b) => a.length - b.length) as [string[], string[]];
    const mostAdded = styleOf(tool) === styleOf(bareOf(name)) ? 1 : 0;
    return few.length > 1 && many.length - few.length <= mostAdded && few.every((word) => many.includes(word));
  };
  return suggest(bareOf(name), known, name.length > 12 ? 2 : 1) ?? known.find(isVariant);
}

export function checkToolNames(blocks: Block[], at: LocatedText["at"], tools: HostTools, report: Report): void {
  const known = [...tools.names].map(bareOf);
  const [styles, verbs] = [new Set(known.map(styleOf)), new Set(known.map((name) => wordsOf(name)[0]))];
  // A model may call a tool by its own name or under a server's, whichever the host's list has.
  const bareNames = new Set(known);
  const isTool = (name: string): boolean => bareNames.has(bareOf(name));
  const nearest = memoized((name) => nearestTool(tools, name));
  const uses = blocks.flatMap((block) =>
    [...block.text.matchAll(IDENTIFIER)].map(({ 0: name, index }) => ({ name, index, block })),
  );
  const serverOf = (name: string): string | undefined => QUALIFIED.exec(name)?.[1];
  const servers = new Set([...tools.names, ...uses.map(({ name }) => name).filter(isTool)].map(serverOf));

  // What an example passes to a tool or to a command is an argument, whatever the prose calls it.
  const passed = new Set(
    uses.flatMap(({ name, index, block }) =>
      block.isCode && AS_ARGUMENT.test(block.text.slice(Math.max(0, index - 60), index)) ? name : [],
    ),
  );

  const compared = new Set<string>();
  function isMeantAsTool({ name, index, block }: (typeof uses)[number]): boolean {
    const before = block.text.slice(Math.max(0, index - 60), index);
    const after = block.text.slice(index + name.length, index + name.length + 20);
    if (DENIED.test(before)) return false;
    if (serverOf(name)) return servers.has(serverOf(name));
    if (passed.has(name) && !after.startsWith("(")) return false;
    const isQuoted = before.endsWith("`") && /^[`(]/.test(after);
    const isCall = after.startsWith("(") && !/\b(def|function|fn|func|new)\s$/.test(before);
    // Prose has hyphens of its own, but no underscores.
    if (block.isCode ? !isCall : !isQuoted && !name.includes("_")) return false;
    if (!block.isCode && /^(\(\))?[`*]*\s(MCP\s)?tool\b(?![-\w])/.test(after)) return styles.has(styleOf(name));
    const isCalled = isCall || /\b(call|calls|calling|invoke|tool)\s[`*]*$/i.test(before);
    if (/^[`*]*(\s?[=:]\s?\S|\s(param|argument|field|option|flag|key|propert|variable|skill))/.test(after) && !isCalled)
      return false;
    const hasVerb = verbs.has(wordsOf(name)[0]);
    // Each new name is compared with every tool.
    if (compared.add(name).size > MOST_COMPARED) return false;
    // The start of a tool's name is often the product's.
    if (!isCalled && known.some((tool) => tool.startsWith(`${name}_`) || tool.startsWith(`${name}-`))) return false;
    if (nearest(name)) return hasVerb || isCalled || suggest(name, known, 1) !== undefined;
    return !block.isCode && isCalled && styles.has(styleOf(name)) && (hasVerb || !isCall);
  }

  const unknown = uses.filter((use) => !isTool(use.name) && !tools.others.has(use.name) && isMeantAsTool(use));
  for (const { name, index, block } of unknown.slice(0, MOST_PER_FILE))
    report("unknown-tool", at(block.start + index), name, nearest(name));
}
