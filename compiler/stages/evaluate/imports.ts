import type { OnResolveArgs, OnResolveResult, Plugin, PluginBuild } from "esbuild";
import { fs, path as paths, url } from "../../../runtime/adapters/node-builtins.js";
import { distFile } from "../../base/fs/package-files.js";
import type { Variables } from "../../core/model/expansion.js";

export const HELPER_MODULES = ["skillc", "eve", "eve/skills", "eve/instructions"];

/** Marks a request that esbuild must resolve by itself. */
const NATIVE = { native: true };

export const resolveNatively = (build: PluginBuild, specifier: string, { kind, importer, resolveDir }: OnResolveArgs) =>
  build.resolve(specifier, { kind, importer, resolveDir, pluginData: NATIVE });

/**
 * Resolves `skillc` and eve's entry points to our define helpers. `borrowed` lists, for each of them, the other names
 * to re-export from the installed package. That package is loaded only if there are any.
 */
export const helpersPlugin = (root: string, borrowed: ReadonlyMap<string, ReadonlySet<string>>): Plugin => ({
  name: "helpers",
  setup(build) {
    build.onResolve({ filter: new RegExp(`^(${HELPER_MODULES.join("|")}|skillc-helpers)$`) }, (args) => {
      const isBorrowing = args.pluginData === NATIVE || (args.namespace === "skillc" && args.importer === args.path);
      return isBorrowing ? undefined : { path: args.path, namespace: "skillc" };
    });
    build.onLoad({ filter: /^skillc-helpers$/, namespace: "skillc" }, () => ({
      contents: fs.readFileSync(distFile("helpers.js")),
    }));
    build.onLoad({ filter: /./, namespace: "skillc" }, ({ path }) => {
      const names = [...(borrowed.get(path) ?? [])].sort();
      const rest = names.length > 0 ? `export { ${names.join(", ")} } from "${path}";` : "";
      return { contents: `export * from "skillc-helpers";\n${rest}`, resolveDir: root };
    });
  },
});

/** A name that the config lacks throws, so that a typo cannot put "undefined" into a skill. */
export const variablesPlugin = (variables: Variables): Plugin => ({
  name: "variables",
  setup(build) {
    build.onResolve({ filter: /^skillc\/variables$/ }, ({ path }) => ({ path, namespace: "skillc" }));
    build.onLoad({ filter: /^skillc\/variables$/, namespace: "skillc" }, () => ({
      contents: `export default new Proxy(Object.freeze(${JSON.stringify(variables)}), {
  get(all, name) {
    if (name in all || typeof name !== "string" || /^(then|toJSON|__esModule)$/.test(name)) return all[name];
    throw new ReferenceError("There is no variable " + JSON.stringify(name) + ".");
  },
});`,
    }));
  },
});

/** Returns the specifier by which a bundle imports an installed file, or `undefined` to compile the file in. */
type Externalise = (args: OnResolveArgs, file: string, build: PluginBuild) => Promise<string | undefined>;

/** Imports by absolute path, for code that runs on this machine during the build. */
const byAbsolutePath: Externalise = async ({ kind }, file) =>
  kind === "require-call" ? file : url.pathToFileURL(file).href;

/** Leaves installed JavaScript packages to Node. Workspace packages and TypeScript are compiled in. */
export const packagesPlugin = (externalise = byAbsolutePath): Plugin => ({
  name: "packages",
  setup(build) {
    const { isBuiltin } = process.getBuiltinModule("node:module");

    async function resolvePackage(args: OnResolveArgs): Promise<OnResolveResult | undefined> {
      const { path } = await resolveNatively(build, args.path, args);
      if (!/[/\\]node_modules[/\\].*\.([cm]?js|node)$/.test(path)) return undefined;
      const external = await externalise(args, path, build);
      return external === undefined ? undefined : { path: external, external: true };
    }

    const known = new Map<string, ReturnType<typeof resolvePackage>>();
    build.onResolve({ filter: /^[^./#]/ }, (args) => {
      if (args.pluginData === NATIVE || isBuiltin(args.path)) return undefined;
      // A path that starts with a drive letter is no package.
      if (paths.win32.isAbsolute(args.path)) return undefined;
      const key = `${args.kind} ${args.resolveDir} ${args.path}`;
      if (!known.has(key)) known.set(key, resolvePackage(args));
      return known.get(key);
    });

    // Node needs the extension in a `#lib/x` import, but authors use TypeScript's bundler mode, which does not.
    build.onResolve({ filter: /^#[^.]*$/ }, async (args) => {
      for (const ending of args.pluginData === NATIVE ? [] : ["", ".js", "/index.js"]) {
        const { path } = await resolveNatively(build, args.path + ending, args);
        if (path) return { path };
      }
      return undefined;
    });
  },
});
