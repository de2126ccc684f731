/** Keeps what V8 compiles of the CLI, which takes as long as a small build. Node can do so itself only from 22.8. */
import type { Script } from "node:vm";
import { fs, path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { namesIn } from "../base/fs/disk.js";
import { attempt } from "../base/fs/errors.js";
import { findUp } from "../base/fs/paths.js";
import { replaceFile } from "../base/fs/replace-file.js";

const DIGEST_LENGTH = 64;

/** Cached code is run, so it lies in the node_modules that skillc is loaded from, and never in a shared cache. */
export function codeCacheFolder(installedAt: string, buildDigest: string): string | undefined {
  const top = findUp(installedAt, (folder) => fs.existsSync(path.join(folder, "node_modules")));
  return top && path.join(top, "node_modules/.cache/skillc/code", buildDigest);
}

/** V8 may crash on damaged code, so a cache file starts with the digest of the rest. */
function read(file: string): Buffer | undefined {
  const bytes = fs.readFileSync(file);
  const code = bytes.subarray(DIGEST_LENGTH);
  return bytes.toString("latin1", 0, DIGEST_LENGTH) === sha256(code) ? code : undefined;
}

function write(file: string, script: Script): void {
  const folder = path.dirname(file);
  const code = script.createCachedData();
  replaceFile(file, Buffer.concat([Buffer.from(sha256(code)), code]));
  // The other folders are those of earlier versions of skillc.
  for (const name of namesIn(path.dirname(folder)).filter((each) => each !== path.basename(folder)))
    fs.rmSync(path.join(folder, "..", name), { recursive: true });
}

const unsaved = new Map<string, Script>();

function saveAll(): void {
  for (const [file, script] of unsaved) attempt(() => write(file, script));
}

/** Compiles `source` from `cacheFile`. If that file is missing or unusable, it is written when the process exits. */
export function compileWithCache(source: string, filename: string, cacheFile: string | undefined): Script {
  const cachedData = cacheFile ? attempt(() => read(cacheFile)) : undefined;
  const script = new (process.getBuiltinModule("node:vm").Script)(source, { filename, cachedData });
  if (cacheFile && (!cachedData || script.cachedDataRejected)) {
    if (unsaved.size === 0) process.once("exit", saveAll);
    unsaved.set(cacheFile, script);
  }
  return script;
}
