/**
 * Turns a build into modules that any bundler can follow: a stand-in for the output's index.js, and the files that it
 * imports on first use. They are real files, since Turbopack has no virtual ones.
 */

import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import {
  DYNAMIC_FILE,
  everyAgent,
  type FileEntry,
  type Manifest,
  skillFolder,
  TERMS_FILE,
} from "../../runtime/manifest.js";
import { returnDecoded } from "../emit/entry-points.js";
import { plannedCopy } from "../model/plan.js";
import { hashFile, namesIn, rawTextOf, realPath, relativeTo, replaceFile } from "../util/disk.js";
import { distFile } from "../util/package-files.js";

/** Files are grouped into modules of about this size. Only the first group is loaded when the server starts. */
const PACK_BYTES = 256 * 1024;

export interface Embedding {
  /** The output's index.js, as a real path. */
  index: string;
  /** The code to load in its place. Its imports count from `index`. */
  standIn: string;
}

export function embeddingOf({ root, out }: { root: string; out: string }): Embedding {
  const cache = realPath(path.join(root, "node_modules", ".cache", "skillc"));
  const folder = `bundle-${sha256(relativeTo(cache, realPath(out))).slice(0, 8)}`;
  return { index: path.join(realPath(out), "index.js"), standIn: path.join(cache, folder, "index.mjs") };
}

function packsOf(manifest: Manifest, out: string): FileEntry[][] {
  const files = everyAgent(manifest).flatMap(({ agent, folder }) =>
    agent.skills.flatMap(({ name, files }) =>
      files.map((file) => ({ ...file, path: skillFolder(folder, name) + file.path })),
    ),
  );
  if (manifest.indexBodies)
    files.push({ path: TERMS_FILE, ...hashFile(path.join(out, TERMS_FILE)), executable: false });
  let open = { files: [] as FileEntry[], room: PACK_BYTES };
  const packs = [open.files];
  for (const file of files) {
    // A large file stands alone, so that reading a small one never loads it.
    if (file.size > PACK_BYTES / 2) packs.push([file]);
    else {
      if (file.size > open.room) {
        open = { files: [], room: PACK_BYTES };
        packs.push(open.files);
      }
      open.files.push(file);
      open.room -= file.size;
    }
  }
  return packs;
}

export async function embed(manifest: Manifest, { index, standIn }: Embedding): Promise<void> {
  const [out, folder] = [path.dirname(index), path.dirname(standIn)];
  const specifier = (file: string): string => JSON.stringify(relativeTo(out, file).replace(/^(?!\.\.\/|\w:)/, "./"));
  fs.mkdirSync(folder, { recursive: true });

  /** Named for its content, so that one stand-in never imports a part of another build. */
  async function part(kind: string, key: string, code: () => string | Promise<string>): Promise<string> {
    const file = path.join(folder, `${kind}-${sha256(key).slice(0, 16)}.mjs`);
    if (!fs.existsSync(file)) replaceFile(file, await code());
    return specifier(file);
  }

  function encode(files: FileEntry[]): string {
    const rows = files.map((entry) => {
      const file = path.join(out, entry.path);
      return [entry.path, Buffer.from(plannedCopy(entry, { file, real: file }).read()).toString("base64")];
    });
    return JSON.stringify(Object.fromEntries(rows));
  }

  const [first = [], ...others] = packsOf(manifest, out);
  const rows: string[] = [];
  for (const files of others) {
    const from = await part("skill-files", JSON.stringify(files), () => `export default ${encode(files)};\n`);
    rows.push(`[${JSON.stringify(files.map((file) => file.path))}, () => import(${from})]`);
  }
  let dynamic = "undefined";
  if (everyAgent(manifest).some(({ agent }) => agent.dynamic.length > 0)) {
    const { withoutRequire } = await import("../evaluate/self-contained.js");
    const code = await withoutRequire(fs.readFileSync(path.join(out, DYNAMIC_FILE), "utf8"), folder);
    // Imported for the first session, since frameworks run a route's imports while they build, without its secrets.
    dynamic = `() => import(/* webpackMode: "eager" */ ${await part("dynamic", code, () => code)})`;
  }

  const code = `import { createAgent } from ${specifier(realPath(distFile("index.js")))};
const files = ${encode(first)};
const packs = [${rows.join(",\n")}];
async function read(path) {
${returnDecoded("files[path] ?? (await packs.find(([paths]) => paths.includes(path))[1]()).default[path]")}
}
export const agent = createAgent({ manifest: ${JSON.stringify(JSON.stringify(manifest))}, read, dynamic: ${dynamic} });
`;
  const before = rawTextOf(standIn) ?? "";
  if (code === before) return;
  replaceFile(standIn, code);
  // The parts of the build before this one stay, for requests that are under way.
  const isUnused = (name: string): boolean => /-\w+\.mjs$/.test(name) && !code.includes(name) && !before.includes(name);
  for (const name of namesIn(folder).filter(isUnused)) fs.rmSync(path.join(folder, name), { force: true });
}
