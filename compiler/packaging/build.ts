/** Builds dist/. Libraries are bundled, so that a command starts by reading a few files and an install stays small. */
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";
import * as z from "zod/mini";
import { configSchema } from "../config.js";
import { manifestSchema } from "../manifest-schema.js";
import { noticesFor } from "./notices.js";

/** gray-matter's own engines are a second YAML parser and `eval`. We pass ours, so neither ships. */
const withoutEngines: Plugin = {
  name: "without-engines",
  setup: (bundler) =>
    bundler.onLoad({ filter: /gray-matter[/\\]lib[/\\]engines\.js$/ }, () => ({ contents: "module.exports = {};" })),
};

const common = {
  bundle: true,
  format: "esm",
  target: "node20.19",
  outdir: "dist",
  metafile: true,
  minifySyntax: true,
  legalComments: "none",
} satisfies BuildOptions;

const forNode = {
  ...common,
  platform: "node",
  mainFields: ["module", "main"],
  external: ["esbuild", "tsx"],
  // For the CommonJS libraries, which require only built-in modules.
  banner: { js: "var require = process.getBuiltinModule;" },
  plugins: [withoutEngines],
} satisfies BuildOptions;

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  // What a deployed agent imports: each entry is one file.
  build({
    ...common,
    platform: "neutral",
    entryPoints: {
      index: "runtime/index.ts",
      helpers: "compiler/evaluate/helpers.ts",
      node: "runtime/adapters/node.ts",
      openai: "runtime/adapters/openai.ts",
      anthropic: "runtime/adapters/anthropic.ts",
    },
  }),
  build({ ...forNode, entryPoints: { child: "compiler/evaluate/child.ts", mcp: "compiler/publish/mcp.ts" } }),
  // Built apart, so that neither is cut into chunks for the other's sake. Chunks stay beside their entry: see distFile.
  build({ ...forNode, splitting: true, chunkNames: "cli-[name]-[hash]", entryPoints: { cli: "compiler/cli/main.ts" } }),
  build({
    ...forNode,
    splitting: true,
    chunkNames: "compiler-[name]-[hash]",
    entryPoints: { compiler: "compiler/index.ts" },
  }),
]);
chmodSync("dist/cli.js", 0o755);

for (const [name, schema] of Object.entries({ config: configSchema, manifest: manifestSchema })) {
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`);
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(results.map(({ metafile }) => metafile)));
