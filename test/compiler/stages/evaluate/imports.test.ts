import path from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { packagesPlugin } from "../../../../compiler/stages/evaluate/imports.js";
import { emptyFolder, write } from "../../../support.js";

test("an installed file that is imported by a Windows path is compiled in, as it is by any other path", async () => {
  const folder = write(emptyFolder(), { "node_modules/skills/a.js": 'export default "Compiled in";' });
  const windows = {
    name: "windows",
    setup: (bundler) =>
      bundler.onResolve({ filter: /^C:/ }, () => ({ path: path.join(folder, "node_modules/skills/a.js") })),
  };
  const contents = `export { default } from ${JSON.stringify("C:\\app\\node_modules\\skills\\a.js")};`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    write: false,
    plugins: [packagesPlugin(), windows],
  });
  expect(outputFiles[0].text).toContain("Compiled in");
});
