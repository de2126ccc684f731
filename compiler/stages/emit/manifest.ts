import type { AgentEntry, FileEntry, Manifest, SkillEntry } from "../../../runtime/manifest.js";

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

const file: Render<FileEntry> = ({ path, size, sha256, executable }, _, pieces) =>
  pieces.push(
    `{ "path": ${JSON.stringify(path)}, "size": ${size}, "sha256": "${sha256}", "executable": ${executable} }`,
  );

const skillObject = object({ files: file });

/** Each skill is joined into one piece, because a large manifest would otherwise have millions. */
const skill: Render<SkillEntry> = (entry, indent, pieces) => {
  const own: string[] = [];
  skillObject(entry, indent, own);
  pieces.push(own.join(""));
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
