/** Builds dist/. Libraries are bundled, so that a command starts by reading a few files and an install stays small. */
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import * as z from "zod/mini";
import { configSchema } from "../project/config.js";
import { manifestSchema } from "../model/manifest-schema.js";
import { noticesFor } from "./notices.js";

/** Drops what two libraries load and we never use. */
const trimLibraries: Plugin = {
  name: "trim-libraries",
  setup(bundler) {
    // gray-matter's own engines are a second YAML parser and `eval`. We pass ours.
    bundler.onLoad({ filter: /gray-matter[/\\]lib[/\\]engines\.js$/ }, () => ({ contents: "module.exports = {};" }));
    // commander needs child_process only for commands that are separate programs, and loading it slows every start.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes("commander") ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};

/**
 * Sets aside all that the CLI loads with `import()`, to be built on its own. Splitting it together with cli.js would
 * cut `skillc build` into twenty files, each of which takes time to load.
 */
const deferred: Record<string, string> = {};
const deferImports: Plugin = {
  name: "defer-imports",
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const name = `cli-${basename(path, ".js")}`;
      deferred[name] = path.startsWith(".") ? join(resolveDir, path) : path;
      return { path: `./${name}.js`, external: true };
    }),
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
  minifyWhitespace: true,
  lineLimit: 200,
  mainFields: ["module", "main"],
  external: ["esbuild", "tsx"],
  // For the CommonJS libraries, which require only built-in modules.
  banner: { js: "var require = process.getBuiltinModule;" },
  plugins: [trimLibraries],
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
  build({
    ...forNode,
    entryPoints: {
      child: "compiler/evaluate/child.ts",
      "writer-thread": "compiler/output/writer-thread.ts",
    },
  }),
  // publint takes it for CommonJS when minified.
  build({ ...forNode, minifyWhitespace: false, entryPoints: { mcp: "compiler/publish/mcp.ts" } }),
  build({ ...forNode, entryPoints: { cli: "compiler/cli/main.ts" }, plugins: [trimLibraries, deferImports] }),
  build({
    ...forNode,
    splitting: true,
    chunkNames: "compiler-[name]-[hash]",
    entryPoints: { compiler: "compiler/index.ts" },
  }),
]);
// Chunks stay beside their entry: see distFile.
results.push(await build({ ...forNode, splitting: true, chunkNames: "cli-chunk-[hash]", entryPoints: deferred }));
chmodSync("dist/cli.js", 0o755);

for (const [name, schema] of Object.entries({ config: configSchema, manifest: manifestSchema })) {
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`);
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(results.map(({ metafile }) => metafile)));
