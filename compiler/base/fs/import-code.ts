/** Imports the source text of an ES module, without a temporary file. Stack traces show it as `name`. */
export async function importCode(code: string, name: string): Promise<Record<string, unknown>> {
  const source = Buffer.from(`${code}\n//# sourceURL=${name}`);
  return await import(`data:text/javascript;base64,${source.toString("base64")}`);
}

const IMPORTS = /^import\b|\bimport[(.]/m;
const ONLY_EXPORT = /\nexport \{\n {2}(\w+) as default\n\};\n$/;

/** Runs a bundle that esbuild printed. One that imports nothing runs as a function, which is faster than a data URL. */
export async function defaultExportOf(code: string, name: string): Promise<unknown> {
  const found = IMPORTS.test(code) ? null : ONLY_EXPORT.exec(code);
  if (!found) return (await importCode(code, name)).default;
  const vm = process.getBuiltinModule("node:vm");
  return vm.runInThisContext(`(async () => {"use strict";${code.slice(0, found.index)}\nreturn ${found[1]};})()`, {
    filename: name,
    // For an `import()` that the code builds at run time.
    importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
  });
}
