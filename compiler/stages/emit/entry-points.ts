import { type AgentEntry, DYNAMIC_FILE, type Manifest } from "../../../runtime/manifest.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { PlannedFile } from "../../core/model/plan.js";

const HEADER = `// ${GENERATED_MARK}\n`;
const json = JSON.stringify;

/** Generates a function body that decodes a base64 expression to bytes, on any JavaScript runtime. */
export const returnDecoded = (expression: string): string => `  const binary = atob(${expression});
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;`;

/** Generates the index.js of `--bundle`, before the runtime and dynamic.js are bundled into it. */
export function embeddedIndex(manifest: string, files: readonly PlannedFile[], isDynamic: boolean): string {
  // Each file spans several lines, so that branches that change neighbouring files merge cleanly.
  const rows = files.map((file) => `[\n${json(file.path)},\n"${Buffer.from(file.read()).toString("base64")}"\n]`);
  return `import { createAgent } from "skillc";
${isDynamic ? `import dynamic from "./${DYNAMIC_FILE}";` : "const dynamic = undefined;"}
const manifest = \`${manifest.replace(/[\\`$]/g, "\\$&")}\`;
const files = new Map([\n${rows.join(",\n")}\n]);
function read(path) {
${returnDecoded("files.get(path)")}
}
export const agent = createAgent({ manifest, read, dynamic });
`;
}

function skillNames({ skills, dynamic }: AgentEntry, indent: string): string {
  const names = new Set([...skills, ...dynamic.filter(({ kind }) => kind === "skill")].map(({ name }) => name));
  return [...names].map((name) => `\n${indent}| ${json(name)}`).join("") || " never";
}

/** A resolver's map can return any name. `string & {}` allows that, and editors still suggest the known names. */
const otherNames = ({ dynamic }: AgentEntry): string =>
  dynamic.some(({ kind }) => kind === "skill") ? " | (string & {})" : "";

function subagentTypes({ subagents }: AgentEntry, indent: string): string {
  const inner = `${indent}  `;
  const rows = subagents.map(
    (sub) =>
      `\n${inner}${json(sub.name)}: Agent<${skillNames(sub, `${inner}  `)}\n${inner}${otherNames(sub)}, ${subagentTypes(sub, inner)}>;`,
  );
  return rows.length === 0 ? "Record<never, never>" : `{${rows.join("")}\n${indent}}`;
}

export const indexTypes = (manifest: Manifest): string => `${HEADER}import type { Agent } from "skillc";

export type SkillName =${skillNames(manifest, "  ")}
;

export declare const agent: Agent<SkillName${otherNames(manifest)}, ${subagentTypes(manifest, "")}>;
`;
