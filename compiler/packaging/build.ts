/** Builds dist/. Libraries are bundled, so that a command starts by reading a few files and an install stays small. */
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import * as z from "zod/mini";
import manifest from "../../package.json" with { type: "json" };
import { manifestSchema } from "../model/manifest-schema.js";
import { configSchema } from "../project/config.js";
import { relativeTo } from "../util/disk.js";
import { noticesFor } from "./notices.js";

/** Drops what libraries load and we never use. */
const trimLibraries: Plugin = {
  name: "trim-libraries",
  setup(bundler) {
    // gray-matter's own engines are a second YAML parser and `eval`. We pass ours.
    bundler.onLoad({ filter: /gray-matter[/\\]lib[/\\]engines\.js$/ }, () => ({ contents: "module.exports = {};" }));
    // jsonc-parser's formatter builds a table of 1,200 strings as it loads.
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
    // commander needs child_process only for commands that are separate programs, and gray-matter needs fs only to
    // read a file. The one would slow every start, and the other would tie skillc/markdown to Node.
    bundler.onResolve({ filter: /^(node:child_process|fs)$/ }, ({ path, importer }) =>
      /node_modules[/\\](commander|gray-matter)[/\\]/.test(importer) ? { path, namespace: "unused" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {};" }));
  },
};

/** Lets a CommonJS config `require` a plugin. This is not in the sources, as older TypeScript cannot read it in types. */
const requirablePlugins: Plugin = {
  name: "requirable-plugins",
  setup: (bundler) =>
    bundler.onLoad({ filter: /integrations[/\\](esbuild|vite|webpack)\.ts$/ }, ({ path }) => ({
      contents: `${readFileSync(path, "utf8")}skillc.default = skillc; export { skillc as "module.exports" };`,
      loader: "ts",
    })),
};

/** Adapters and extensions are entries of their own. */
const CORE_FOLDERS = ["runtime", "runtime/search"].map((folder) => resolve(folder));
const RUNTIME = CORE_FOLDERS.flatMap((folder) =>
  readdirSync(folder).map((name) => relativeTo("runtime", join(folder, name))),
).filter((name) => name.endsWith(".ts") && name !== "index.ts");
const wholeRuntime = { contents: RUNTIME.map((name) => `export * from "./${name}";`).join(""), resolveDir: "runtime" };

/** Every entry takes the runtime from one file, so there is one `SkillcError` and little to load at the start. */
const shareRuntime: Plugin = {
  name: "share-runtime",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind !== "entry-point" && CORE_FOLDERS.includes(dirname(join(resolveDir, path)))
        ? { path: "./runtime.js", external: true }
        : undefined,
    ),
};

/**
 * esbuild makes a chunk for each set of entries that share a file, and a build would load twenty of them. Files that
 * all entries import stay together, so each `import()` is made to import the code that a build needs too.
 */
const keepBuildTogether: Plugin = {
  name: "keep-build-together",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
      const file = path.startsWith(".") ? `./${relativeTo(".", join(resolveDir, path))}` : path;
      return kind === "dynamic-import" ? { path: file, namespace: "lazy" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const core = path.includes("/cli/") ? "cli/program.js" : "pipeline/build.js";
      const names = path.startsWith(".") ? "*" : "{ default }";
      return { contents: `import "./compiler/${core}"; export ${names} from "${path}";`, resolveDir: "." };
    });
  },
};

const common = {
  bundle: true,
  format: "esm",
  target: "node20.19",
  outdir: "dist",
  entryNames: "[name]",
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
  define: { SKILLC_VERSION: JSON.stringify(manifest.version) },
  external: ["esbuild", "tsx"],
  // The MCP SDK uses nearly all of zod. With a copy of its own, reading a config loads only what that needs.
  alias: {
    "zod/mini": "./node_modules/zod/src/mini/index.ts",
    "zod/v4/locales/en.js": "./node_modules/zod/src/v4/locales/en.ts",
  },
  // For the CommonJS libraries, which require only built-in modules.
  banner: { js: "var require = process.getBuiltinModule;" },
} satisfies BuildOptions;

const forAnywhere = { ...common, platform: "neutral" } satisfies BuildOptions;
const adapters = ["node", "openai", "anthropic"].map((name) => `runtime/adapters/${name}.ts`);
const entryPoints = {
  cli: "compiler/cli/main.ts",
  compiler: "compiler/index.ts",
  mcp: "compiler/publish/mcp.ts",
  ...Object.fromEntries(
    ["esbuild", "next", "vite", "webpack"].map((name) => [name, `compiler/integrations/${name}.ts`]),
  ),
};

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...forAnywhere, stdin: wholeRuntime, outdir: undefined, outfile: "dist/runtime.js" }),
  build({ ...forAnywhere, entryPoints: ["runtime/index.ts", ...adapters], plugins: [shareRuntime] }),
  build({ ...forAnywhere, entryPoints: { extensions: "runtime/extensions/index.ts" }, plugins: [shareRuntime] }),
  build({
    ...forAnywhere,
    entryPoints: { markdown: "compiler/parse/stored-skill.ts" },
    mainFields: ["module", "main"],
    // gray-matter keeps a Buffer of its input, which nothing reads.
    define: { "Buffer.from": "String" },
    plugins: [trimLibraries, shareRuntime],
  }),
  // These are copied into authors' bundles, or start a process or a thread, so each is one small file.
  build({ ...forAnywhere, entryPoints: ["compiler/evaluate/helpers.ts"] }),
  build({ ...forNode, entryPoints: ["compiler/evaluate/child.ts", "compiler/output/writer-thread.ts"] }),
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
    plugins: [trimLibraries, shareRuntime, keepBuildTogether, requirablePlugins],
  }),
]);
chmodSync("dist/cli.js", 0o755);

for (const [name, schema] of Object.entries({ config: configSchema, manifest: manifestSchema })) {
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`);
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesFor(results.map(({ metafile }) => metafile)));
