import path from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { CODES } from "../compiler/diagnostics/codes.js";
import { REPOSITORY, read } from "./support.js";

const sources = glob.sync("{compiler,runtime}/**/*.ts", { cwd: REPOSITORY });
const imports = sources.flatMap((from) =>
  [...read(REPOSITORY, from).matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, to]) => [
    from,
    path.posix.join(from, "..", to),
  ]),
);
const stageOf = (file) =>
  /^compiler\/(discover|parse|evaluate|emit|output|lint|diff|inspect|evals|publish|cli)\//.exec(file)?.[1];

test("the runtime never imports the compiler, and stages never import each other", () => {
  expect(imports.length).toBeGreaterThan(300);
  expect(imports.filter(([from, to]) => from.startsWith("runtime/") && !to.startsWith("runtime/"))).toEqual([]);
  const crossings = imports.filter(([from, to]) => stageOf(from) && stageOf(to) && stageOf(from) !== stageOf(to));
  expect(crossings.filter(([from]) => stageOf(from) !== "cli")).toEqual([]);
  expect(imports.filter(([from, to]) => stageOf(to) === "cli" && stageOf(from) !== "cli")).toEqual([]);
});

test("only the CLI prints or exits", () => {
  const loud = sources.filter((file) =>
    /console\.\w+\(|process\.(stdout|stderr|exit\b(?!\(\$))/.test(read(REPOSITORY, file)),
  );
  expect(loud.filter((file) => stageOf(file) !== "cli")).toEqual(["compiler/evaluate/child.ts"]);
});

test("the package root bundles for a neutral platform, alone, within 10 KB", () => {
  const options = { bundle: true, minify: true, format: "esm", platform: "neutral", write: false, metafile: true };
  const { outputFiles, metafile } = buildSync({
    ...options,
    absWorkingDir: REPOSITORY,
    entryPoints: ["dist/index.js"],
  });
  expect(Object.keys(metafile.inputs)).toEqual(["dist/index.js"]);
  expect(outputFiles[0].text).not.toMatch(/\b(process|Buffer|require)\b|node:/);
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThanOrEqual(10_000);
});

test("docs/diagnostics.md lists every code, at its level", () => {
  const listed = [...read(REPOSITORY, "docs/diagnostics.md").matchAll(/^\| `([\w-]+)` \| (\w+) \| .+ \| .+ \|$/gm)];
  const levels = Object.entries(CODES).map(([code, { severity, isFatal }]) => [code, isFatal ? "fatal" : severity]);
  expect(Object.fromEntries(listed.map(([, code, level]) => [code, level]))).toEqual(Object.fromEntries(levels));
});

test("every code is raised by some test", () => {
  const tests = glob
    .sync("test/compiler/*.ts", { cwd: REPOSITORY })
    .map((file) => read(REPOSITORY, file))
    .join("");
  expect(Object.keys(CODES).filter((code) => !tests.includes(code))).toEqual([]);
});
