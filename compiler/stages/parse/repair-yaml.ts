import { attempt } from "../../base/fs/errors.js";
import { readPlainYaml } from "../../base/text/plain-yaml.js";
import { parseYaml, yamlProblem } from "../../base/text/yaml.js";

const PAIR = /^( *(?:- +)?)([\p{L}_][\p{L}\p{N}_.-]*):[ \t]+(\S.*)$/u;

/** Whether a value leaves a quote or bracket open. It is then multi-line or ambiguous, and is not repaired. */
function isUnclosed(value: string): boolean {
  const first = value.charAt(0);
  if (first === '"' || first === "'") return !value.replaceAll('\\"', "").includes(first, 1);
  return /[[{]/.test(first) && value.split(/[[{]/).length > value.split(/[\]}]/).length;
}

/** Replaces the lines from `index` up to `end` with one valid line. */
interface Repair {
  index: number;
  end: number;
  indent: string;
  text: string;
}

/** Quotes each `key: value` line that is not YAML by itself. The lines keep their numbers. */
function quoteInvalidLines(yaml: string): { yaml: string; repaired: Repair[] } {
  const repaired: Repair[] = [];
  const anchors = new Set([...yaml.matchAll(/\s&([\w-]+)/g)].map(([, name]) => name));
  const lines = yaml.split("\n");
  for (let index = 0, end = 1; index < lines.length; index = end++) {
    const [, indent = "", key, written = ""] = PAIR.exec(lines[index] as string) ?? [];
    const value = written.trimEnd();
    if (!key || /^(&\S+$|#)/.test(value)) continue;
    // Lines that are indented below a key with a value continue that value.
    const isContinuation = (line: string): boolean => !line.trim() || line.search(/\S/) > indent.length;
    while (end < lines.length && isContinuation(lines[end] as string)) end++;
    const isAlias = [...value.matchAll(/\*([\w-]+)/g)].some(([, name]) => anchors.has(name));
    const more = lines.slice(index + 1, end).map((line) => line.trim());
    // A continuation that looks like a badly indented key or list item is ambiguous, so it is not repaired.
    const isProse = !more.some((line) => /^([\w-]+:(\s|$)|- |#)/.test(line));
    if (isUnclosed(value) || isAlias || !isProse || attempt(() => parseYaml(`${key}: ${value}`))) continue;
    const text = `${key}: ${JSON.stringify([value, ...more].filter(Boolean).join(" "))}`;
    repaired.push({ index, end, indent, text });
    lines.fill("", index, end)[index] = indent + text;
  }
  return { yaml: lines.join("\n"), repaired };
}

/** Moves an error's offset back to the unclosed quote or bracket, which the parser notices only further down. */
function unclosedBefore(yaml: string, offset: number): number {
  const before = yaml.slice(0, offset).trimEnd();
  const start = [...before.matchAll(/^[^\s#]/gm)].at(-1)?.index ?? 0;
  const entry = yaml.slice(start, offset);
  const value = PAIR.exec(entry.split("\n")[0] as string)?.[3];
  return value && isUnclosed(value) && !attempt(() => parseYaml(entry)) ? start + entry.indexOf(value) : offset;
}

/** Parses YAML. If that fails, it quotes the invalid `key: value` lines and tries again. */
export function parseLeniently(written: string): ReturnType<typeof quoteInvalidLines> & {
  data?: unknown;
  problem?: ReturnType<typeof yamlProblem>;
} {
  const parse = (yaml: string): unknown => readPlainYaml(yaml) ?? parseYaml(yaml.slice(0, -1));
  try {
    return { yaml: written, repaired: [], data: parse(written) };
  } catch {
    const quoted = quoteInvalidLines(written);
    try {
      return { ...quoted, data: parse(quoted.yaml) };
    } catch (error) {
      const { reason, offset } = yamlProblem(error);
      return { ...quoted, problem: { reason, offset: unclosedBefore(quoted.yaml, offset) } };
    }
  }
}
