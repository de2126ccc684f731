import { path, sha256, url } from "../../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../../runtime/definition.js";
import { messageOf, SkillcError } from "../../../runtime/errors.js";
import { DYNAMIC_FILE } from "../../../runtime/manifest.js";
import { rawTextOf } from "../../base/fs/disk.js";
import { importCode } from "../../base/fs/import-code.js";
import { realPath } from "../../base/fs/paths.js";
import { textsIn } from "../../base/text/text.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Report } from "../../core/diagnostics/report.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { Source } from "../../core/model/skill.js";
import type { SourcePlaces } from "../../core/project/source-places.js";
import { bundle, COMMON_OPTIONS, type Context, esbuild, fileOf, importsOf, importsVariables } from "./bundle.js";
import { deployedPackagesPlugin } from "./deployed-packages.js";
import { reportBundlingProblems } from "./dynamic-advice.js";
import { packagesPlugin } from "./imports.js";
import { loaderFor } from "./sources.js";

export interface DynamicCode {
  code: string;
  fingerprints: Map<Source, string>;
}

const GENERATED = `// ${GENERATED_MARK}\n`;
// Defines `require` for CommonJS helpers that load a package. Bundlers and edge runtimes work without it.
export const REQUIRE =
  'var require = globalThis.process?.getBuiltinModule?.("node:module").createRequire(import.meta.url);\n';

/** Whether the default export is a call to `defineDynamic`. This does not run the module. */
export async function isWrittenAsDynamic({ real }: Source, context: Context): Promise<boolean> {
  const quiet = { ...context, report: () => {} };
  const byName = packagesPlugin(async ({ path }) => path);
  const bundled = await bundle(`export { default } from ${JSON.stringify(real)};`, quiet, byName);
  // Compile template literals away, so that none of the author's text can start a line and match the patterns below.
  const { code } = await esbuild().transform(bundled?.code ?? "", { supported: { "template-literal": false } });
  const initialiser = (name: string): string | undefined =>
    new RegExp(`^var ${name.replaceAll("$", "\\$&")} = (?:/\\*.*?\\*/ )?([\\w$]+[(;])`, "m").exec(code)?.[1];
  let value = /^ +([\w$]+) as default\n};/m.exec(code)?.[1]?.concat(";");
  for (let hops = 0; value?.endsWith(";") && hops < 10; hops++) value = initialiser(value.slice(0, -1));
  return value === "defineDynamic(";
}

/** Checks one input of dynamic.js, and returns a digest of it that comments, types and layout do not change. */
async function digestOfCode(file: string, isText: boolean, report: Report): Promise<string> {
  const text = unixLines(rawTextOf(file) ?? "").replace(/^\ufeff/, "");
  checkCredentials(text, file, report);
  const loader = isText ? undefined : loaderFor(file);
  if (!loader) return sha256(text);
  const options = { loader, minifyWhitespace: true, legalComments: "none", logLevel: "silent" } as const;
  // Syntax that only the project's tsconfig.json allows cannot be stripped here, so such a file counts as written.
  const { code } = await esbuild()
    .transform(text, options)
    .catch(() => ({ code: text }));
  return sha256(code);
}

/** Bundles dynamic.js, which has only these modules and what they import. */
export async function bundleDynamic(modules: Source[], context: Context): Promise<DynamicCode | undefined> {
  const { report } = context;
  const root = realPath(context.root);
  // Names are derived from paths and rows are spread over lines, so that branches that change different modules merge.
  const nameOf = (module: Source): string => `dynamic_${sha256(module.source).slice(0, 8)}`;
  const placeholder = (module: Source): string => `fingerprint of ${nameOf(module)}`;
  const entry = [
    ...modules.map((module) => `import ${nameOf(module)} from ${JSON.stringify(module.real)};`),
    "export default {",
    ...modules.map(
      (module) =>
        `${JSON.stringify(module.source)}: {\nfingerprint: "${placeholder(module)}",\ndefinition: ${nameOf(module)} },`,
    ),
    "};",
  ];
  const bundled = await bundle(entry.join("\n"), context, deployedPackagesPlugin(context));
  if (!bundled) return undefined;

  let { code } = bundled;
  const digests = new Map<string, Promise<string>>();
  function digestOf(input: string): Promise<string> {
    const isText = input.endsWith("?raw") || bundled?.metafile.inputs[input]?.with?.type === "text";
    const digest = digests.get(input) ?? digestOfCode(fileOf(root, input), isText, report);
    digests.set(input, digest);
    return digest;
  }
  const fingerprints = new Map<Source, string>();
  for (const module of modules) {
    const { inputs } = importsOf(root, [module], bundled.metafile);
    const variables = inputs.some((input) => importsVariables(input, bundled.metafile)) ? [context.variables] : [];
    checkCredentials(textsIn(variables).join("\n"), module.file, report);
    const fingerprint = sha256(JSON.stringify([...(await Promise.all(inputs.map(digestOf))), ...variables]));
    fingerprints.set(module, fingerprint);
    code = code.replace(placeholder(module), fingerprint);
  }
  await reportBundlingProblems(modules, bundled, context);
  // esbuild labels each file with its path from the project. For a file outside, that would reveal where both are.
  const outside = Object.keys(bundled.metafile.inputs).filter((input) => /^(\.\.|[a-z]:)\//i.test(input));
  for (const input of outside.sort((a, b) => b.length - a.length)) {
    const label = `<external>/${path.basename(input)}`;
    code = code.replaceAll(`// ${input}\n`, () => `// ${label}\n`).replaceAll(`"${input}"(`, () => `"${label}"(`);
  }
  return { code: GENERATED + (code.includes("var __require =") ? REQUIRE : "") + code, fingerprints };
}

/** Imports dynamic.js as if it had been written to the output. */
export async function importDynamic(code: string, { root, out }: SourcePlaces): Promise<object> {
  try {
    const { outputFiles } = await esbuild().build({
      ...COMMON_OPTIONS,
      stdin: { contents: code, resolveDir: root, sourcefile: DYNAMIC_FILE },
      define: { "import.meta.url": JSON.stringify(url.pathToFileURL(path.join(out, DYNAMIC_FILE))) },
      plugins: [packagesPlugin()],
    });
    return await importCode(outputFiles[0]?.text ?? "", DYNAMIC_FILE);
  } catch (error) {
    throw new SkillcError("dynamic-failed", `Cannot load ${DYNAMIC_FILE}: ${messageOf(error)}`, error);
  }
}
