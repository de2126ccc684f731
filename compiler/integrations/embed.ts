/**
 * Turns a build into modules that any bundler can follow: a replacement for the output's index.js, and the modules that
 * it imports on first use. They are written to disk, because Turbopack has no virtual modules.
 */

import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, type FileEntry, type Manifest, skillFilesIn, TERMS_FILE } from "../../runtime/manifest.js";
import { hashFile, namesIn, rawTextOf } from "../base/fs/disk.js";
import { distFile } from "../base/fs/package-files.js";
import { realPath, relativeTo } from "../base/fs/paths.js";
import { replaceFile } from "../base/fs/replace-file.js";
import { hasDynamicModules } from "../core/model/output-files.js";
import { plannedCopy } from "../core/model/plan.js";
import { returnDecoded } from "../stages/emit/entry-points.js";

/** Files are grouped into modules of about this size. Only the first group is loaded when the server starts. */
const PACK_BYTES = 256 * 1024;

export interface Embedding {
  /** The output's index.js, as a real path. */
  index: string;
  /** The path of the module to load in its place. That module's imports are relative to `index`. */
  replacement: string;
}

export function embeddingOf({ root, out }: { root: string; out: string }): Embedding {
  const cache = realPath(path.join(root, "node_modules", ".cache", "skillc"));
  const folder = `bundle-${sha256(relativeTo(cache, realPath(out))).slice(0, 8)}`;
  return { index: path.join(realPath(out), "index.js"), replacement: path.join(cache, folder, "index.mjs") };
}

function packsOf(manifest: Manifest, out: string): FileEntry[][] {
  const files = skillFilesIn(manifest);
  if (manifest.indexBodies)
    files.push({ path: TERMS_FILE, ...hashFile(path.join(out, TERMS_FILE)), executable: false });
  let open = { files: [] as FileEntry[], room: PACK_BYTES };
  const packs = [open.files];
  for (const file of files) {
    // A large file gets a module of its own, so that reading a small file never loads it.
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

export async function embed(manifest: Manifest, { index, replacement }: Embedding): Promise<void> {
  const [out, folder] = [path.dirname(index), path.dirname(replacement)];
  const specifier = (file: string): string => JSON.stringify(relativeTo(out, file).replace(/^(?!\.\.\/|\w:)/, "./"));
  // Packages are resolved from this folder, which must therefore exist.
  fs.mkdirSync(folder, { recursive: true });

  /** Writes a module and returns its import specifier. The name has a content hash, so that two builds never mix. */
  async function writeModule(kind: string, key: string, code: () => string | Promise<string>): Promise<string> {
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
    const from = await writeModule("skill-files", JSON.stringify(files), () => `export default ${encode(files)};\n`);
    rows.push(`[${JSON.stringify(files.map((file) => file.path))}, () => import(${from})]`);
  }
  let dynamic = "undefined";
  if (hasDynamicModules(manifest)) {
    const { withoutRequire } = await import("../stages/evaluate/self-contained.js");
    const code = await withoutRequire(fs.readFileSync(path.join(out, DYNAMIC_FILE), "utf8"), folder);
    // This is imported at the first session, because frameworks run a route's imports at build time, when secrets are
    // not set.
    dynamic = `() => import(/* webpackMode: "eager" */ ${await writeModule("dynamic", code, () => code)})`;
  }

  const code = `import { createAgent } from ${specifier(realPath(distFile("index.js")))};
const files = ${encode(first)};
const packs = [${rows.join(",\n")}];
async function read(path) {
${returnDecoded("files[path] ?? (await packs.find(([paths]) => paths.includes(path))[1]()).default[path]")}
}
export const agent = createAgent({ manifest: ${JSON.stringify(JSON.stringify(manifest))}, read, dynamic: ${dynamic} });
`;
  const before = rawTextOf(replacement) ?? "";
  if (code === before) return;
  replaceFile(replacement, code);
  // Keep the previous build's modules, because requests in progress may still import them.
  const isUnused = (name: string): boolean => /-\w+\.mjs$/.test(name) && !code.includes(name) && !before.includes(name);
  for (const name of namesIn(folder).filter(isUnused)) fs.rmSync(path.join(folder, name), { force: true });
}
