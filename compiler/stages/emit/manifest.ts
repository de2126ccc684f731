import type { AgentEntry, Manifest, SkillEntry } from "../../../runtime/manifest.js";

// The layout keeps git diffs small and merges clean: a line per file and per line of instructions, and no totals.

/** Text is gathered in pieces, since joining at each level would copy a large manifest several times over. */
type Render<Value> = (value: Value, indent: string, pieces: string[]) => void;

/** An object with a line per key. `lists` renders the items of those arrays that take a line each. */
const object =
  (lists: Record<string, Render<never>>): Render<object> =>
  (value, indent, pieces) => {
    const inner = `${indent}    `;
    for (const [position, key] of Object.keys(value).entries()) {
      const field = value[key as never] as never[];
      const item = lists[key];
      pieces.push(`${position > 0 ? "," : "{"}\n${indent}  "${key}": `);
      if (!item || field.length === 0) {
        pieces.push(JSON.stringify(field));
        continue;
      }
      field.forEach((each, index) => {
        pieces.push(index > 0 ? ",\n" : "[\n", inner);
        item(each, inner, pieces);
      });
      pieces.push(`\n${indent}  ]`);
    }
    pieces.push(`\n${indent}}`);
  };

/** A skill is one piece, made without `object`, because a large manifest has thousands. */
const skill: Render<SkillEntry> = (entry, indent, pieces) => {
  let text = "{";
  for (const key in entry)
    if (key !== "files") text += `\n${indent}  "${key}": ${JSON.stringify(entry[key as never])},`;
  const files = entry.files.map(
    ({ path, size, sha256, executable }) =>
      `${indent}    { "path": ${JSON.stringify(path)}, "size": ${size}, "sha256": "${sha256}", "executable": ${executable} }`,
  );
  // Joining makes the text flat, which frees its parts.
  pieces.push([text, `${indent}  "files": [`, files.join(",\n"), `${indent}  ]`, `${indent}}`].join("\n"));
};

const agent: Render<AgentEntry> = object({
  instructions: object({ lines: (line: string, _, pieces) => pieces.push(JSON.stringify(line)) }),
  skills: skill,
  dynamic: object({}),
  subagents: (entry, indent, pieces) => agent(entry, indent, pieces),
});

export function renderManifest(manifest: Manifest): Buffer {
  const pieces: string[] = [];
  agent(manifest, "", pieces);
  pieces.push("\n");
  const bytes = Buffer.allocUnsafeSlow(pieces.reduce((size, piece) => size + Buffer.byteLength(piece), 0));
  pieces.reduce((offset, piece) => offset + bytes.write(piece, offset), 0);
  return bytes;
}
