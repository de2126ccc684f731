import type { AgentEntry, Manifest, SkillEntry } from "../../../runtime/manifest.js";

// The layout keeps git diffs small and merges clean: a line per file and per line of instructions, and no totals.

/** Text is written out in pieces, since joining at each level would copy a large manifest several times over. */
type Render<Value> = (value: Value, indent: string, write: (text: string) => void) => void;

/** An object with a line per key. `lists` renders the items of those arrays that take a line each. */
const object =
  (lists: Record<string, Render<never>>): Render<object> =>
  (value, indent, write) => {
    const inner = `${indent}    `;
    for (const [position, key] of Object.keys(value).entries()) {
      const field = value[key as never] as never[];
      const item = lists[key];
      write(`${position > 0 ? "," : "{"}\n${indent}  "${key}": `);
      if (!item || field.length === 0) {
        write(JSON.stringify(field));
        continue;
      }
      field.forEach((each, index) => {
        write((index > 0 ? ",\n" : "[\n") + inner);
        item(each, inner, write);
      });
      write(`\n${indent}  ]`);
    }
    write(`\n${indent}}`);
  };

/** A skill is one piece, made without `object`, because a large manifest has thousands. */
const skill: Render<SkillEntry> = (entry, indent, write) => {
  let text = "{";
  for (const key in entry)
    if (key !== "files") text += `\n${indent}  "${key}": ${JSON.stringify(entry[key as never])},`;
  const files = entry.files.map(
    ({ path, size, sha256, executable }) =>
      `${indent}    { "path": ${JSON.stringify(path)}, "size": ${size}, "sha256": "${sha256}", "executable": ${executable} }`,
  );
  write([text, `${indent}  "files": [`, files.join(",\n"), `${indent}  ]`, `${indent}}`].join("\n"));
};

const agent: Render<AgentEntry> = object({
  instructions: object({ lines: (line: string, _, write) => write(JSON.stringify(line)) }),
  skills: skill,
  dynamic: object({}),
  subagents: (entry, indent, write) => agent(entry, indent, write),
});

export function renderManifest(manifest: Manifest): Buffer {
  // Room that is not written to takes no memory, so the guess is generous.
  let bytes = Buffer.allocUnsafeSlow(2048 * (manifest.skills.length + 8));
  let length = 0;
  function write(text: string): void {
    const most = length + 3 * text.length;
    if (most > bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * most);
      bytes.copy(larger, 0, 0, length);
      bytes = larger;
    }
    length += bytes.write(text, length);
  }
  agent(manifest, "", write);
  write("\n");
  return bytes.subarray(0, length);
}
