import { url } from "../../../runtime/adapters/node-builtins.js";

/** The default export of a JavaScript or TypeScript file. */
export async function importDefault(file: string): Promise<unknown> {
  const { tsImport } = await import("tsx/esm/api");
  const exported = (await tsImport(url.pathToFileURL(file).href, import.meta.url)).default;
  // In a CommonJS project, `default` is the whole compiled module.
  return exported?.__esModule ? exported.default : exported;
}
