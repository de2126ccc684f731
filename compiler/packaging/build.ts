/** Builds dist/. Libraries are bundled, so that a command starts by reading a few files and an install stays small. */
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import * as z from "zod/mini";
import { manifestSchema } from "../core/model/manifest-schema.js";
import { configSchema } from "../core/project/config.js";
import { buildCli } from "./cli.js";
import { noticesFor } from "./notices.js";
import { common, forAnywhere, forBrowser, forNode, forStart } from "./options.js";
import {
  keepBuildTogether,
  RUNTIME_PRIVATE,
  requirablePlugins,
  shareRuntime,
  trimLibraries,
  wholeRuntime,
} from "./plugins.js";

const adapters = ["node", "openai", "anthropic"].map((name) => `runtime/adapters/${name}.ts`);
const entryPoints = {
  compiler: "compiler/index.ts",
  mcp: "compiler/tools/publish/mcp.ts",
  ...Object.fromEntries(
    ["esbuild", "next", "vite", "webpack"].map((name) => [name, `compiler/integrations/${name}.ts`]),
  ),
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  buildCli(),
  build({
    ...forAnywhere,
    stdin: wholeRuntime,
    outdir: undefined,
    outfile: "dist/runtime.js",
    mangleProps: RUNTIME_PRIVATE,
    minifyWhitespace: true,
    lineLimit: 200,
  }),
  build({ ...forAnywhere, entryPoints: ["runtime/index.ts", ...adapters], plugins: [shareRuntime] }),
  build({
    ...forAnywhere,
    entryPoints: { extensions: "runtime/extensions/index.ts", live: "runtime/live/index.ts" },
    plugins: [shareRuntime],
  }),
  build({
    ...forAnywhere,
    entryPoints: { markdown: "compiler/stages/parse/stored-skill.ts" },
    mainFields: ["module", "main"],
    // gray-matter keeps a Buffer of its input, which nothing reads.
    define: { "Buffer.from": "String" },
    plugins: [trimLibraries, shareRuntime],
  }),
  // These are copied into authors' bundles, or start a process or a thread, so each is one small file.
  build({ ...forAnywhere, entryPoints: ["compiler/stages/evaluate/helpers.ts"] }),
  build({ ...forAnywhere, entryPoints: { variables: "compiler/stages/evaluate/config-variables.ts" } }),
  build({ ...forBrowser, entryPoints: ["compiler/tools/inspect/page-search.ts"] }),
  build({
    ...forStart,
    entryPoints: [
      "compiler/stages/evaluate/child.ts",
      "compiler/stages/output/writer-thread.ts",
      "compiler/base/fs/stamp-thread.ts",
    ],
  }),
  build({
    ...common,
    platform: "node",
    format: "cjs",
    entryPoints: ["compiler/integrations/loader.ts"],
    outExtension: { ".js": ".cjs" },
  }),
  build({
    ...forNode,
    entryPoints,
    splitting: true,
    plugins: [trimLibraries, shareRuntime, keepBuildTogether("compiler/build/build.js"), requirablePlugins],
  }),
]);

for (const [name, schema] of Object.entries({ config: configSchema, manifest: manifestSchema })) {
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`);
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(results.map(({ metafile }) => metafile)));
