import type { Loader, Location, Plugin } from "esbuild";
import { fs } from "../../../runtime/adapters/node-builtins.js";
import type { Disk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { decodeText } from "../../base/text/text.js";
import { LOCATOR } from "./protocol.js";

/** The variable that stands for a file's own location. Each file that needs it declares it. */
const HERE = "__skillcHere";
export const LOCATION_DEFINES = {
  "import.meta": HERE,
  __dirname: `${HERE}.dirname`,
  __filename: `${HERE}.filename`,
  "require.resolve": `${HERE}.require.resolve`,
};

/** Replaces a computed `import`. It has the same length, so that no column moves. */
const IMPORTER = "$_load";

/** How authors' files are changed to run from a bundle. All of it goes on line 1, so that no line moves. */
export interface Relocation {
  /** By file, where esbuild found an `import()` that it cannot follow. */
  computedImports: Map<string, Location[]>;
  /** By file, how many characters were inserted at the start of line 1. */
  shifts: Map<string, number>;
}

/** esbuild counts columns in bytes. */
export const columnOf = ({ lineText, column }: Location): number =>
  Buffer.from(lineText).subarray(0, column).toString().length;

/** Matches code that depends on where its file is. */
export const KNOWS_ITS_PLACE = /import\s*\.\s*meta|__dirname|__filename|require\.resolve|\bimport\s*\(/;

function relocate(text: string, file: string, { computedImports, shifts }: Relocation): string {
  if (!computedImports.has(file) && !KNOWS_ITS_PLACE.test(text)) return text;
  const prefix = `var ${HERE} = ${LOCATOR}(${JSON.stringify(file)}), ${IMPORTER} = ${HERE}.import;`;
  shifts.set(file, prefix.length);
  const lines = (prefix + text.replace(/^#!/, "//")).split(/(?<=[\n\u2028\u2029])/);
  for (const location of computedImports.get(file) ?? []) {
    const [line = "", column] = [lines[location.line - 1], columnOf(location)];
    lines[location.line - 1] = line.slice(0, column) + line.slice(column).replace(/^import/, IMPORTER);
  }
  return lines.join("");
}

export const loaderFor = (file: string): Loader | undefined =>
  /\.[cm]?([jt]sx?)$/.exec(file)?.[1] as Loader | undefined;

/** Reads authors' code and `?raw` text with the same decoding as every other source. */
export const sourcesPlugin = (disk: Disk, relocation?: Relocation): Plugin => ({
  name: "sources",
  setup(build) {
    build.onLoad({ filter: /./, namespace: "file" }, ({ path, suffix, with: attributes }) => {
      // This records the file, so that watch mode follows it.
      disk.stat(path);
      const isText = suffix === "?raw" || attributes.type === "text";
      const loader = isText ? "text" : loaderFor(path);
      if (!loader) return undefined;
      const bytes = fs.readFileSync(path);
      const text = attempt(() => decodeText(bytes));
      if (text === undefined) return { errors: [{ text: "This file is not UTF-8", location: { file: path } }] };
      return { loader, contents: relocation && !isText ? relocate(text, path, relocation) : text };
    });
  },
});
