import fs from "node:fs";
import path from "node:path";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { node, project, REPOSITORY, read, skill, write } from "../../support.js";

const CACHE = "node_modules/.cache/skillc/code";

/** A project with its own copy of the CLI, and so with a code cache that no other test touches. */
function installed() {
  const cwd = project({ "tea.md": skill() }, { "node_modules/skillc/package.json": read(REPOSITORY, "package.json") });
  for (const name of ["cli", "cli.cjs", "page-search.js"])
    fs.cpSync(path.join(REPOSITORY, "dist", name), path.join(cwd, "node_modules/skillc/dist", name), {
      recursive: true,
    });
  const run = (command = "build") => node(cwd, ["node_modules/skillc/dist/cli.cjs", command]);
  const cached = () => glob.sync(`${CACHE}/*/*`, { cwd, absolute: true }).sort();
  return { cwd, run, cached, inodes: () => cached().map((file) => fs.statSync(file).ino) };
}

const BUILT = { status: 0, stdout: expect.stringContaining("Built 1 skill"), stderr: "" };

test("the first run writes the cache, and V8 accepts it in the second", () => {
  const { run, inodes } = installed();
  expect(run()).toEqual(BUILT);
  const first = inodes();
  expect(first).not.toEqual([]);
  expect(run()).toEqual(BUILT);
  expect(inodes()).toEqual(first);
});

test.each([
  ["cut short", (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ["overwritten", (bytes) => bytes.fill(255, 200, 900)],
  ["emptied", () => Buffer.alloc(0)],
])("a cache file that was %s is replaced", (_, damage) => {
  const { run, cached } = installed();
  run();
  const file = cached()[0];
  const damaged = damage(fs.readFileSync(file));
  fs.writeFileSync(file, damaged);
  expect(run()).toEqual(BUILT);
  expect(fs.readFileSync(file).equals(damaged)).toBe(false);
});

test("a file that is patched to the same length runs as patched", () => {
  const { cwd, run } = installed();
  run();
  for (const file of glob.sync("node_modules/skillc/dist/cli/*", { cwd, absolute: true }))
    fs.writeFileSync(file, read(file).replace(/\bBuilt\b/g, "Baked"));
  expect(run().stdout).toContain("Baked 1 skill");
});

test("a cache that cannot be written is no error", () => {
  const { cwd, run } = installed();
  write(cwd, { "node_modules/.cache": "a file in the way" });
  expect(run()).toEqual(BUILT);
});

test("the cache of another version of skillc is removed", () => {
  const { cwd, run, cached } = installed();
  write(cwd, { [`${CACHE}/older/main`]: "" });
  run();
  expect(cached().filter((file) => file.includes("older"))).toEqual([]);
});

test("a first run that loads many files prints no warning", () => {
  const { cwd } = installed();
  write(cwd, { "skillc.config.json": '{ "exclude": ["*.tmp"], "targets": [".claude/skills"], "indexBodies": true }' });
  write(cwd, { "caller.json": "{}" });
  const args = ["node_modules/skillc/dist/cli.cjs", "inspect", "--caller", "caller.json", "--html", "page.html"];
  expect(node(cwd, args)).toMatchObject({ status: 0, stderr: expect.not.stringContaining("Warning") });
});
