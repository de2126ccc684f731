/** The esbuild plugins that shape dist/. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Plugin } from "esbuild";
import { relativeTo } from "../base/fs/paths.js";

/** Drops what libraries load and we never use. */
export const trimLibraries: Plugin = {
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
export const requirablePlugins: Plugin = {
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
export const wholeRuntime = {
  // The word lists come first, so that the code which repeats itself lies within the reach of gzip.
  contents: ["search/terms.ts", "nearest.ts", ...RUNTIME].map((name) => `export * from "./${name}";`).join(""),
  resolveDir: "runtime",
};

/** Keys that no code outside runtime.js reads or writes. A user's minifier could not know that it may shorten them. */
export const RUNTIME_PRIVATE =
  /^(access|answerFor|built|caller|claimed|damping|fail|gap|given|hasFailed|header|host|identity|info|infos|lengths|load|memories|modules|open|postings|ranker|positions|result|scores|system|usable|user|view|weights)$/;

/** Every entry takes the runtime from one file, so there is one `SkillcError` and little to load at the start. */
export const shareRuntime: Plugin = {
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
export const keepBuildTogether = (core: string): Plugin => ({
  name: "keep-build-together",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
      const file = path.startsWith(".") ? `./${relativeTo(".", join(resolveDir, path))}` : path;
      const isExternal = bundler.initialOptions.external?.some((name) => path.startsWith(name));
      return kind === "dynamic-import" && !isExternal ? { path: file, namespace: "lazy" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const names = path.startsWith(".") ? "*" : "{ default }";
      return { contents: `import "./${core}"; export ${names} from "${path}";`, resolveDir: "." };
    });
  },
});

/** Stands in for a file of functions, and requires its `script` when one of them is first called. */
export const loadOnCall = (file: string, script: string): Plugin => ({
  name: "load-on-call",
  setup(bundler) {
    bundler.onResolve({ filter: /\.cjs$/ }, ({ path }) => (path === script ? { path, external: true } : undefined));
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      if (path !== resolve(file)) return undefined;
      const names = readFileSync(path, "utf8").match(/(?<=^export (?:const|function) )\w+/gm) ?? [];
      const stubs = names.map((name) => `export const ${name} = (...args) => require("${script}").${name}(...args);`);
      return { contents: stubs.join("\n") };
    });
  },
});
