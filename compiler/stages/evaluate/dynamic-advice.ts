/** Reports code that works differently once it is part of dynamic.js. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { isInside, packageFolderOf, realPath, relativeTo } from "../../base/fs/paths.js";
import { packageOf } from "../../base/text/lockfile.js";
import { positionAt } from "../../base/text/text.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfText, sourceText } from "../../core/diagnostics/source-text.js";
import type { Source } from "../../core/model/skill.js";
import { localSkillFolders, type SourcePlaces } from "../../core/project/source-places.js";
import { type Bundle, type Context, esbuild, fileOf, importsOf, importsVariables } from "./bundle.js";

const isCode = (input: string): boolean => /\.[cm]?[jt]sx?$/.test(input);

/** Warns of `import.meta`, `__dirname` and `__filename`. esbuild tells real uses from those in strings and comments. */
async function warnOfLocation(file: string, report: Report): Promise<void> {
  const text = sourceText(file);
  for (const name of ["import.meta", "__dirname", "__filename"].filter((each) => text.includes(each))) {
    const options = { loader: file.endsWith("x") ? "tsx" : "ts", define: { [name]: "__skillcUsed" } } as const;
    const { code } = await esbuild().transform(text, options);
    if (code.includes("__skillcUsed"))
      report("dynamic-location", { file, ...positionAt(text, text.indexOf(name)) }, name);
  }
}

/** Lists the application's own files that a module imports. A package that defines skills does not count. */
function copiedFiles(module: Source, { metafile }: Bundle, project: SourcePlaces): string[] {
  const root = realPath(project.root);
  const agentFolders = [project.agent.path, ...localSkillFolders(project)].map(realPath);
  const inputs = importsOf(root, [module], metafile).inputs.filter(isCode);
  const packageWith = (input: string): string | undefined => packageFolderOf(path.dirname(fileOf(root, input)));
  const definesSkills = (input: string) =>
    metafile.inputs[input]?.imports.some(({ path }) => /^skillc:(?!skillc\/variables)/.test(path));
  const skillPackages = new Set(inputs.filter(definesSkills).map(packageWith));
  skillPackages.delete(packageFolderOf(root));
  return inputs
    .filter((input) => !definesSkills(input) && !skillPackages.has(packageWith(input)))
    .map((input) => fileOf(root, input))
    .filter((file) => file !== module.real && !packageOf(file) && !agentFolders.some((each) => isInside(file, each)))
    .map((file) => relativeTo(root, file));
}

/** A resolver does not run in a build, so a misspelt variable in one must be found in its code. */
function checkVariables({ code, metafile }: Bundle, { root, variables, report }: Context): void {
  const object = /^\/\/ skillc:skillc\/variables\nvar (\w+) =/m.exec(code)?.[1];
  const names = object ? [...code.matchAll(new RegExp(`\\b${object}\\.([\\p{L}\\p{N}_]+)`, "gu"))] : [];
  const files = Object.keys(metafile.inputs).flatMap((input) =>
    importsVariables(input, metafile) ? fileOf(root, input) : [],
  );
  for (const [, name = ""] of names.filter(([, each = ""]) => !(each in variables))) {
    const file = files.find((each) => sourceText(each).includes(`.${name}`)) ?? (files[0] as string);
    report("unknown-variable", placeOfText(file, name), name, Object.keys(variables));
  }
}

export async function reportBundlingProblems(modules: Source[], bundled: Bundle, context: Context): Promise<void> {
  const { root, report } = context;
  for (const input of Object.keys(bundled.metafile.inputs).filter(isCode)) {
    await warnOfLocation(fileOf(root, input), report);
  }
  checkVariables(bundled, context);
  for (const { id, location } of bundled.warnings) {
    if (id !== "unsupported-dynamic-import" || !location) continue;
    const place = { file: fileOf(root, location.file), line: location.line };
    report("dynamic-location", place, "a computed import()");
  }
  for (const module of modules) {
    const files = copiedFiles(module, bundled, context);
    if (files.length > 0) report("dynamic-copy", module, files);
  }
}
