import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { CODES } from "../compiler/core/diagnostics/codes.js";
import { RUNTIME_PRIVATE } from "../compiler/packaging/plugins.js";
import { REPOSITORY, read } from "./support.js";

const sources = glob.sync("{compiler,runtime}/**/*.ts", { cwd: REPOSITORY });
const imports = sources.flatMap((from) =>
  [...read(REPOSITORY, from).matchAll(/(?:from |import[ (])"(\.[^"]+\.js)"/g)].map(([, to]) => [
    from,
    path.posix.join(from, "..", to.replace(/\.js$/, ".ts")),
  ]),
);

const within = (layer, folders) => folders.split(" ").map((folder) => `compiler/${layer}/${folder}/`);

/** A folder may import itself and the folders before it. */
const FOLDERS = [
  "runtime/",
  ...within("base", "fs git text"),
  ...within("core", "diagnostics model project"),
  ...within("stages", "discover expand parse evaluate emit output sources targets"),
  "compiler/build/",
  ...within("tools", "lint evals review inspect publish release update"),
  ...["cli/", "integrations/", "packaging/", "index.ts"].map((name) => `compiler/${name}`),
];

const rankOf = (file) => FOLDERS.findIndex((folder) => file.startsWith(folder));
const rankOrder = (files) => [...new Set(files.map(rankOf))].sort((a, b) => a - b);

test("every source file is in one of the folders, and none of them is empty", () => {
  expect(rankOrder(sources)).toEqual([...FOLDERS.keys()]);
});

test("a folder imports only those before it", () => {
  expect(imports.length).toBeGreaterThan(300);
  expect(imports.filter(([from, to]) => rankOf(to) > rankOf(from))).toEqual([]);
});

test("no imports go in a circle, even of types", () => {
  let left = imports;
  for (let count = -1; count !== left.length; ) {
    count = left.length;
    const [importers, imported] = [0, 1].map((side) => new Set(left.map((pair) => pair[side])));
    left = left.filter(([from, to]) => imported.has(from) && importers.has(to));
  }
  expect(left).toEqual([]);
});

test("a stage takes the settings that it needs, and never the whole project", () => {
  const stages = sources.filter((file) => file.startsWith("compiler/stages/"));
  expect(stages.filter((file) => /(:|&|extends) Project\b/.test(read(REPOSITORY, file)))).toEqual([]);
});

test("apart from caches and temporary folders, only the writer changes files", () => {
  const changesFiles =
    /\b(fs\.(write|append|rename|rm|unlink|copy|cp|mkdir|link|symlink|chmod)\w*|replaceFile|rename)\(/;
  const others = sources.filter((file) => /^compiler\/(?!base\/fs\/|stages\/output\/)/.test(file));
  expect(others.filter((file) => changesFiles.test(read(REPOSITORY, file))).sort()).toEqual([
    "compiler/base/git/git-tree.ts",
    "compiler/cli/code-cache.ts",
    "compiler/cli/terminal.ts",
    "compiler/core/project/cache.ts",
    "compiler/integrations/embed.ts",
    "compiler/stages/sources/download.ts",
    "compiler/stages/sources/extract.ts",
    "compiler/tools/review/baseline/copy.ts",
    "compiler/tools/update/merge.ts",
  ]);
});

test("docs/architecture.md names the folders in their order", () => {
  const [, map] = /```text\n(runtime\/.*?)```/s.exec(read(REPOSITORY, "docs/architecture.md"));
  const named = map.split("\n").flatMap((line) => /^ *([\w.]+\/?)/.exec(line)?.[1] ?? []);
  const layers = ["compiler/", "base/", "core/", "stages/", "tools/"];
  expect(named.filter((name) => !layers.includes(name))).toEqual(FOLDERS.map((folder) => /[^/]+\/?$/.exec(folder)[0]));
});

test("the tests' folders mirror the compiler's", () => {
  const tests = glob.sync("compiler/**/*.ts", { cwd: path.join(REPOSITORY, "test") });
  expect(tests.filter((file) => rankOf(file) < 0 || !fs.existsSync(path.join(REPOSITORY, file, "..")))).toEqual([]);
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
  expect(loud.filter((file) => !file.startsWith("compiler/cli/")).sort()).toEqual([
    // Next.js gives a config no logger.
    "compiler/integrations/next.ts",
    "compiler/stages/evaluate/child.ts",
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

test("no key that the build shortens is in a type that code outside runtime.js can reach", () => {
  const declarations = new Map(
    glob
      .sync("dist/types/runtime/{,search/}*.d.ts", { cwd: REPOSITORY })
      .flatMap((file) => read(REPOSITORY, file).split(/^(?=\w)/m))
      .map((text) => [/^(?:export )?(?:declare )?(?:interface|type|function|const|class) (\w+)/.exec(text)?.[1], text]),
  );
  const imported = glob
    .sync("dist/*.js", { cwd: REPOSITORY })
    .flatMap((file) => read(REPOSITORY, file).match(/\{[^{}]*\}\s*from\s*"\.\/runtime\.js"/g) ?? []);
  const reached = new Set([...imported.join().match(/\w+/g), "ResolverContext"]);
  const keys = [];
  for (const name of reached) {
    const text = declarations.get(name)?.replace(/\/\*[\s\S]*?\*\//g, "") ?? "";
    for (const type of text.match(/\b[A-Z]\w+/g) ?? []) reached.add(type);
    keys.push(...[...text.matchAll(/^ +(?:readonly )?(\w+)/gm)].map(([, key]) => key));
  }
  expect(keys).toEqual(expect.arrayContaining(["names", "guardTools", "isNewer"]));
  expect(keys.filter((key) => RUNTIME_PRIVATE.test(key))).toEqual([]);
});

test("docs/diagnostics.md lists every code, at its level", () => {
  const listed = [...read(REPOSITORY, "docs/diagnostics.md").matchAll(/^\| `([\w-]+)` \| (\w+) \| .+ \| .+ \|$/gm)];
  const levels = Object.entries(CODES).map(([code, { severity, isFatal }]) => [code, isFatal ? "fatal" : severity]);
  expect(Object.fromEntries(listed.map(([, code, level]) => [code, level]))).toEqual(Object.fromEntries(levels));
});
