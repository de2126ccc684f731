#!/usr/bin/env node
/** The `skillc` executable: a small `require` that runs the files in dist/cli/ from V8's code cache. */
import { fs, path, sha256, url } from "../../runtime/adapters/node-builtins.js";
import { codeCacheFolder, compileWithCache } from "./code-cache.js";

const cacheFolder = codeCacheFolder(__dirname, SKILLC_CLI_DIGEST);
// V8 compiles a function when it is first called, so each command has different code to cache.
const command = /^[a-z]+$/.exec(process.argv[2] ?? "")?.[0] ?? "help";
const modules = new Map<string, { exports: unknown }>();

function load(specifier: string): unknown {
  if (!specifier.startsWith("./")) return require(specifier);
  const loaded = modules.get(specifier);
  if (loaded) return loaded.exports;
  const module = { exports: {} };
  modules.set(specifier, module);
  const file = path.join(__dirname, "cli", specifier);
  const bytes = fs.readFileSync(file);
  // V8 compares only the length of the source, so the name has its digest.
  const cacheName = [process.version, process.arch, command, sha256(bytes).slice(0, 16)].join("-");
  const script = compileWithCache(bytes.toString(), file, cacheFolder && path.join(cacheFolder, cacheName));
  // Each file is one function. `import()` does not work inside cached code, so it is passed in.
  script.runInThisContext()(module, load, url.pathToFileURL(file).href, (name: string) => import(name));
  return module.exports;
}

load("./main.cjs");
