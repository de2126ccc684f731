import type { BuildOptions } from "esbuild";
import manifest from "../../package.json" with { type: "json" };

export const common = {
  bundle: true,
  format: "esm",
  target: "node20.19",
  outdir: "dist",
  entryNames: "[name]",
  // Otherwise each use of such a pattern would construct it again.
  supported: { "regexp-unicode-property-escapes": true },
  metafile: true,
  minifySyntax: true,
  legalComments: "none",
} satisfies BuildOptions;

export const forNode = {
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

export const forAnywhere = { ...common, platform: "neutral" } satisfies BuildOptions;

/** For a script that goes into a page as it is. */
export const forBrowser = {
  ...common,
  format: "iife",
  globalName: "skillc",
  target: "es2023",
  minify: true,
} satisfies BuildOptions;

/** For a file that starts a process or a thread. Node runs CommonJS without first loading its ES module loader. */
export const forStart = {
  ...forNode,
  format: "cjs",
  banner: {},
  outExtension: { ".js": ".cjs" },
} satisfies BuildOptions;
