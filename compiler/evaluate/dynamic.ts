import { fs, path, sha256, url } from "../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../runtime/definition.js";
import { messageOf, SkillcError } from "../../runtime/errors.js";
import { DYNAMIC_FILE } from "../../runtime/manifest.js";
import type { Report } from "../diagnostics/codes.js";
import { sourceText } from "../diagnostics/source-text.js";
import { GENERATED_MARK } from "../model/output-files.js";
import type { Source } from "../model/skill.js";
import type { Project } from "../project/project.js";
import { attempt, realPath } from "../util/disk.js";
import { positionAt } from "../util/text.js";
import { bundle, COMMON_OPTIONS, type Context, esbuild, fileOf, importsOf } from "./bundle.js";
import { packagesPlugin } from "./imports.js";

export interface DynamicCode {
  code: string;
  fingerprints: Map<Source, string>;
}

const GENERATED = `// ${GENERATED_MARK}\n`;
// A CommonJS helper's `require` of a package needs one to exist. Bundlers and edge runtimes get by without.
const REQUIRE = 'var require = globalThis.process?.getBuiltinModule?.("node:module").createRequire(import.meta.url);\n';

/** Quoted code does not count, so esbuild says whether a use is real. */
async function warnOfLocation(file: string, report: Report): Promise<void> {
  const text = sourceText(file);
  for (const name of ["import.meta", "__dirname", "__filename"].filter((each) => text.includes(each))) {
    const options = { loader: file.endsWith("x") ? "tsx" : "ts", define: { [name]: "__skillcUsed" } } as const;
    const { code } = await esbuild().transform(text, options);
    if (code.includes("__skillcUsed"))
      report("dynamic-location", { file, ...positionAt(text, text.indexOf(name)) }, name);
  }
}

/** dynamic.js: only these modules and what they import. */
export async function bundleDynamic(modules: Source[], context: Context): Promise<DynamicCode | undefined> {
  const { report } = context;
  const root = realPath(context.root);
  // Names come from paths and rows are spaced, so that branches which change different modules merge.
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
  const bundled = await bundle(entry.join("\n"), "deploy", context);
  if (!bundled) return undefined;

  let { code } = bundled;
  const fingerprints = new Map<Source, string>();
  for (const module of modules) {
    const inputs = importsOf(root, [module], bundled.metafile).inputs;
    const texts = inputs.map((input) => unixLines(attempt(() => fs.readFileSync(fileOf(root, input), "utf8")) ?? ""));
    const fingerprint = sha256(JSON.stringify(texts.map((text) => text.replace(/^\ufeff/, ""))));
    fingerprints.set(module, fingerprint);
    code = code.replace(placeholder(module), fingerprint);
  }
  for (const input of Object.keys(bundled.metafile.inputs)) {
    if (/\.[cm]?[jt]sx?$/.test(input)) await warnOfLocation(fileOf(context.root, input), report);
  }
  for (const { id, location } of bundled.warnings) {
    if (id !== "unsupported-dynamic-import" || !location) continue;
    const place = { file: fileOf(context.root, location.file), line: location.line };
    report("dynamic-location", place, "a computed import()");
  }
  // esbuild names each file by its path from the project, which for one outside would tell where both are.
  const outside = Object.keys(bundled.metafile.inputs).filter((input) => input.startsWith("../"));
  for (const input of outside.sort((a, b) => b.length - a.length)) {
    const label = `<external>/${path.basename(input)}`;
    code = code.replaceAll(`// ${input}\n`, () => `// ${label}\n`).replaceAll(`"${input}"(`, () => `"${label}"(`);
  }
  return { code: GENERATED + (code.includes("var __require =") ? REQUIRE : "") + code, fingerprints };
}

/** Imports dynamic.js as if it had been written to the output. */
export async function importDynamic(code: string, { root, out }: Project): Promise<object> {
  try {
    const { outputFiles } = await esbuild().build({
      ...COMMON_OPTIONS,
      stdin: { contents: code, resolveDir: root, sourcefile: DYNAMIC_FILE },
      define: { "import.meta.url": JSON.stringify(url.pathToFileURL(path.join(out, DYNAMIC_FILE))) },
      plugins: [packagesPlugin("build")],
    });
    const source = Buffer.from(`${outputFiles[0]?.text}\n//# sourceURL=${DYNAMIC_FILE}`);
    return await import(`data:text/javascript;base64,${source.toString("base64")}`);
  } catch (error) {
    throw new SkillcError("dynamic-failed", `Cannot load ${DYNAMIC_FILE}: ${messageOf(error)}`, error);
  }
}
