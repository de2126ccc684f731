import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { CODES } from "../compiler/diagnostics/codes.js";
import { REPOSITORY, read } from "./support.js";

const sources = glob.sync("{compiler,runtime}/**/*.ts", { cwd: REPOSITORY });
const imports = sources.flatMap((from) =>
  [...read(REPOSITORY, from).matchAll(/(?:from |import[ (])"(\.[^"]+\.js)"/g)].map(([, to]) => [
    from,
    path.posix.join(from, "..", to),
  ]),
);

const STAGES = [
  "discover",
  "parse",
  "evaluate",
  "emit",
  "output",
  "sources",
  "targets",
  "lint",
  "diff",
  "inspect",
  "evals",
  "publish",
];

/** A part may import itself and the rows above it, but not the other parts in its row. */
const LAYERS = [
  ["runtime"],
  ["util"],
  ["diagnostics"],
  ["model"],
  ["project"],
  STAGES,
  ["pipeline"],
  ["cli", "integrations", "packaging"],
  ["index.ts"],
];

const partOf = (file) => (file.startsWith("runtime/") ? "runtime" : file.split("/")[1].replace(/\.js$/, ".ts"));
const layerOf = (file) => LAYERS.findIndex((parts) => parts.includes(partOf(file)));
const namesIn = (folder) => fs.readdirSync(path.join(REPOSITORY, folder));

test("the table of layers has exactly what is at the top of compiler/", () => {
  expect([...namesIn("compiler"), "runtime"].sort()).toEqual(LAYERS.flat().sort());
});

test("each layer imports only those before it, and stages never import each other", () => {
  expect(imports.length).toBeGreaterThan(300);
  expect(imports.filter(([from, to]) => partOf(from) !== partOf(to) && layerOf(to) >= layerOf(from))).toEqual([]);
});

test("docs/architecture.md names the folders in the order of the layers", () => {
  const table = read(REPOSITORY, "docs/architecture.md").matchAll(/^\| (?:\d+ )?\| `(?:compiler\/)?([\w.]+)\/?` \|/gm);
  expect([...table].map(([, part]) => part)).toEqual(LAYERS.flat());
});

test("the tests' folders mirror the compiler's", () => {
  expect(namesIn("test/compiler").filter((name) => !namesIn("compiler").includes(name))).toEqual([]);
});

test.each([
  ["the runtime", "is not a skillc manifest"],
  ["the compiler", "This is not a part of the instructions"],
  ["the diff", "now executable"],
])("dist/ holds one copy of %s", (_, phrase) => {
  const code = (file) => read(REPOSITORY, file).replaceAll("\\\n", "");
  expect(glob.sync("dist/*.js", { cwd: REPOSITORY }).filter((file) => code(file).includes(phrase))).toHaveLength(1);
});

test("only the CLI prints or exits", () => {
  const loud = sources.filter((file) =>
    /console\.\w+[()]|process\.(stdout|stderr|exit\b(?!\(\$|\.code"))/.test(read(REPOSITORY, file)),
  );
  expect(loud.filter((file) => partOf(file) !== "cli").sort()).toEqual([
    "compiler/evaluate/child.ts",
    // Next.js gives a config no logger.
    "compiler/integrations/next.ts",
    // Where the host gave no onError, an extension's failure would otherwise go unseen.
    "runtime/seam.ts",
  ]);
});

test("only the session and its access check can reach a skill's text", () => {
  const readers = glob
    .sync("runtime/**/*.ts", { cwd: REPOSITORY })
    .filter((file) => /\b(handleOf|getSkill)\(/.test(read(REPOSITORY, file)));
  expect(readers.sort()).toEqual(["runtime/access.ts", "runtime/api.ts", "runtime/session.ts", "runtime/skill.ts"]);
});

test("the package root bundles for a neutral platform, alone, within 15 KB", () => {
  const options = { bundle: true, minify: true, format: "esm", platform: "neutral", write: false, metafile: true };
  const { outputFiles, metafile } = buildSync({
    ...options,
    absWorkingDir: REPOSITORY,
    entryPoints: ["dist/index.js"],
  });
  expect(Object.keys(metafile.inputs)).toEqual(["dist/runtime.js", "dist/index.js"]);
  expect(outputFiles[0].text).not.toMatch(/\b(process|Buffer|require)\b|node:/);
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThanOrEqual(15_000);
});

test("docs/diagnostics.md lists every code, at its level", () => {
  const listed = [...read(REPOSITORY, "docs/diagnostics.md").matchAll(/^\| `([\w-]+)` \| (\w+) \| .+ \| .+ \|$/gm)];
  const levels = Object.entries(CODES).map(([code, { severity, isFatal }]) => [code, isFatal ? "fatal" : severity]);
  expect(Object.fromEntries(listed.map(([, code, level]) => [code, level]))).toEqual(Object.fromEntries(levels));
});
