/** Builds the CLI in the form that compiler/cli/launch.ts runs. */
import { mkdirSync, writeFileSync } from "node:fs";
import { build, type Metafile, transform } from "esbuild";
import { sha256 } from "../../runtime/adapters/node-builtins.js";
import { forNode, forStart } from "./options.js";
import { keepBuildTogether, loadOnCall, trimLibraries } from "./plugins.js";

/** esbuild would define a getter for each of hundreds of exports. None is ever reassigned, so a plain object will do. */
const withPlainExports = (esModule: string): string =>
  esModule.replace(/\bexport\{([\w$, ]+)\};\n$/, (_, names: string) => {
    const fields = names.split(",").map((name) => name.split(" as ").reverse().join(":"));
    return `;module.exports={__esModule:true,${fields}};`;
  });

/** esbuild splits only ES modules, and Node 20 can cache only scripts, so each file is converted after the split. */
async function toScript(esModule: string): Promise<string> {
  // An `import()` of a bundled file becomes a `require`. Any other must still go to Node.
  const source = withPlainExports(esModule).replace(/\bawait\s+import\((?!\s*"\.\/)/g, "await importModule(");
  const { code } = await transform(source, {
    format: "cjs",
    target: forNode.target,
    minifyWhitespace: true,
    lineLimit: forNode.lineLimit,
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "moduleUrl" },
  });
  return `(function (module, require, moduleUrl, importModule) {"use strict";${code}})`;
}

export async function buildCli(): Promise<{ metafile: Metafile }> {
  const options = {
    ...forNode,
    outdir: "dist/cli",
    outExtension: forStart.outExtension,
    banner: {},
    lineLimit: 0,
    write: false as const,
  };
  // The YAML library is a quarter of what a build would load, and plain frontmatter does not need it.
  const yamlFile = "compiler/base/text/yaml.ts";
  const yaml = await build({ ...options, entryPoints: [yamlFile] });
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: ["compiler/cli/main.ts"],
    splitting: true,
    plugins: [trimLibraries, loadOnCall(yamlFile, "./yaml.cjs"), keepBuildTogether("compiler/cli/program.js")],
  });
  mkdirSync("dist/cli", { recursive: true });
  const scripts = await Promise.all(
    [...outputFiles, ...yaml.outputFiles].map(async ({ path, text }) => {
      const script = await toScript(text);
      writeFileSync(path, script);
      return script;
    }),
  );
  const define = { SKILLC_CLI_DIGEST: JSON.stringify(sha256(scripts.join("")).slice(0, 16)) };
  await build({ ...forStart, entryPoints: { cli: "compiler/cli/launch.ts" }, define });
  return { metafile };
}
