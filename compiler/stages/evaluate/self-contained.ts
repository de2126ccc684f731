import { fs } from "../../../runtime/adapters/node-builtins.js";
import { distFile } from "../../base/fs/package-files.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import { COMMON_OPTIONS, esbuild } from "./bundle.js";
import { REQUIRE } from "./dynamic.js";
import { packagesPlugin } from "./imports.js";

// A `require` for built-in modules only. It throws for other names, which is how packages detect that an optional
// dependency is missing.
const REQUIRE_BUILT_IN = `var require = (name) => {
  const module = globalThis.process?.getBuiltinModule?.(name);
  if (module) return module;
  throw Object.assign(new Error("Cannot find module '" + name + "'"), { code: "MODULE_NOT_FOUND" });
};`;

/** Bundles the runtime and dynamic.js into the index.js of `--bundle`. */
export async function selfContained(index: string, dynamic: string | undefined): Promise<string> {
  const { outputFiles } = await esbuild().build({
    ...COMMON_OPTIONS,
    platform: "neutral",
    stdin: { contents: index, sourcefile: "index.js" },
    banner: { js: `// ${GENERATED_MARK}` },
    plugins: [
      {
        name: "parts",
        setup(build) {
          build.onResolve({ filter: /./ }, ({ path, namespace }) =>
            namespace === "part" ? { path, external: true } : { path, namespace: "part" },
          );
          build.onLoad({ filter: /./, namespace: "part" }, ({ path }) => ({
            contents: path === "skillc" ? fs.readFileSync(distFile("runtime.js")) : dynamic,
          }));
        },
      },
    ],
  });
  return outputFiles[0]?.text as string;
}

/** Compiles in what dynamic.js's CommonJS parts `require` from `resolveDir`, which a bundler would not see. */
export async function withoutRequire(code: string, resolveDir: string): Promise<string> {
  if (!code.includes(REQUIRE)) return code;
  const { outputFiles } = await esbuild().build({
    ...COMMON_OPTIONS,
    stdin: { contents: code.replace(REQUIRE, "").replace(/^var __require = [\s\S]*?^}\);\n/m, ""), resolveDir },
    absWorkingDir: resolveDir,
    define: { __require: "require" },
    banner: { js: REQUIRE_BUILT_IN },
    plugins: [
      packagesPlugin(async ({ kind, path, importer }) =>
        kind === "require-call" || importer !== "<stdin>" ? undefined : path,
      ),
    ],
  });
  return outputFiles[0]?.text as string;
}
