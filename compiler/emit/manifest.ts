import type { AgentEntry, FileEntry, Manifest, SkillEntry } from "../../runtime/manifest.js";

// The layout is made for git: one line per file and per line of instructions, and nothing that sums up the whole.

const json = JSON.stringify;

function block(open: string, items: string[], close: string, indent: string): string {
  return items.length === 0 ? open + close : `${open}\n${indent}  ${items.join(`,\n${indent}  `)}\n${indent}${close}`;
}

/** An object with a line per key. `lists` renders the items of those arrays that take a line each. */
function object(value: object, indent: string, lists: Record<string, (item: never, indent: string) => string>): string {
  const rows = Object.entries(value).map(([key, field]) => {
    const item = lists[key];
    const items = item && (field as never[]).map((each) => item(each, `${indent}    `));
    return `"${key}": ${items ? block("[", items, "]", `${indent}  `) : json(field)}`;
  });
  return block("{", rows, "}", indent);
}

const file = ({ path, size, sha256, executable }: FileEntry): string =>
  `{ "path": ${json(path)}, "size": ${size}, "sha256": "${sha256}", "executable": ${executable} }`;

// In watch mode an unchanged skill is the same object, and is rendered once.
const rendered = new WeakMap<SkillEntry, string>();

function skill(entry: SkillEntry, indent: string): string {
  const text = rendered.get(entry) ?? object(entry, indent, { files: file });
  rendered.set(entry, text);
  return text;
}

const agent = (entry: AgentEntry, indent: string): string =>
  object(entry, indent, {
    instructions: (part: object, inner) => object(part, inner, { lines: (line: string) => json(line) }),
    skills: skill,
    dynamic: (module: object, inner) => object(module, inner, {}),
    subagents: agent,
  });

export const renderManifest = (manifest: Manifest): string => `${agent(manifest, "")}\n`;
