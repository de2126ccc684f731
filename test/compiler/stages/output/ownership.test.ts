import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { cleanOutput, skillc } from "../../../cli.js";
import {
  brief,
  commitAll,
  dynamicModule,
  git,
  outputIn,
  project,
  read,
  skill,
  snapshot,
  under,
  write,
} from "../../../support.js";

const FILES = { "tea/SKILL.md": skill(), "tea/Guide.md": "g" };

async function built(files = FILES, others = {}) {
  return (await build({ cwd: project(files, others) })).root;
}

test.each([".", "..", "agent", "agent/skills/out", "agent/out", "notes", "notes/a.txt", "via-link"])(
  "--out %s is refused",
  async (out) => {
    const cwd = project(FILES, {
      "notes/a.txt": "mine",
      "notes/manifest.json": '{ "version": 1 }',
      "via-link": { link: "agent/skills" },
    });
    const before = snapshot(cwd);
    expect((await skillc(cwd, "build", "--out", out)).status).toBe(2);
    expect(snapshot(cwd)).toEqual(before);
  },
);

test("a stranger's files in the output stay", async () => {
  const cwd = write(await built(), {
    ".skillc/notes.txt": "mine",
    ".skillc/skills/tea/mine.txt": "mine",
    "agent/skills/tea": null,
  });
  expect(brief(await build({ cwd }))).toEqual(["warning foreign-file .skillc/notes.txt"]);
  expect(outputIn(cwd)).toEqual({ ...(await cleanOutput(cwd)), "notes.txt": "mine", "skills/tea/mine.txt": "mine" });
  expect(brief(await build({ cwd, check: true }))).toEqual([
    "error stale-output .skillc/notes.txt",
    "error stale-output .skillc/skills/tea/mine.txt",
  ]);
});

test("a tampered manifest or a planted link reaches nothing outside", async () => {
  const cwd = await built(FILES, { "victim/a.txt": "safe", "victim/SKILL.md": "safe" });
  const manifest = JSON.parse(read(cwd, ".skillc/manifest.json"));
  const entry = (name, file) => ({ name, description: "", files: [{ path: file, sha256: "" }] });
  manifest.skills.push(
    entry("../../victim", "a.txt"),
    entry("x", "../../../victim/a.txt"),
    entry("x", `${cwd}/victim/a.txt`),
    entry("link", "a.txt"),
  );
  write(cwd, { ".skillc/manifest.json": JSON.stringify(manifest), ".skillc/skills/link": { link: "../../victim" } });
  await build({ cwd });
  write(cwd, { "agent/skills/link.md": skill() });
  await expect(build({ cwd })).rejects.toMatchObject({ code: "unsafe-output" });
  expect(snapshot(path.join(cwd, "victim"))).toEqual({ "a.txt": "safe", "SKILL.md": "safe" });
});

test.each([
  ["skills/tea/notes.md", { "tea/notes.md": "theirs" }],
  ["skills/new/SKILL.md", { "new.md": skill() }],
  ["skills/new", { "new.md": skill() }],
  ["skills/tea/notes.md/inner", { "tea/notes.md": "theirs" }],
  ["skills/tea/guide.md", { "tea/Guide.md": null, "tea/guide.md": "g" }],
  ["dynamic.js", { "live.ts": dynamicModule("() => null") }],
  ["dynamic.js", {}],
])("the user's own %s is named, and nothing is written", async (file, change) => {
  const cwd = write(await built(), { [`.skillc/${file}`]: "mine", ...under("agent/skills", change) });
  const before = outputIn(cwd);
  await expect(build({ cwd })).rejects.toMatchObject({
    code: "unsafe-output",
    message: expect.stringContaining(`.skillc/${file.replace("/inner", "")} is in the way`),
  });
  expect(outputIn(cwd)).toEqual(before);
});

test("an export keeps the user's own file in the same way", async () => {
  const cwd = project(FILES);
  await skillc(cwd, "export", "site");
  const mine = "site/.well-known/agent-skills/new/SKILL.md";
  write(cwd, { [mine]: "mine", "agent/skills/new.md": skill() });
  expect(await skillc(cwd, "export", "site")).toMatchObject({ status: 2, stderr: expect.stringContaining(mine) });
  expect(read(cwd, mine)).toBe("mine");
});

test("a file that already has the planned bytes is taken as it is", async () => {
  const cwd = write(await built(), { ".skillc/skills/tea/a.md": "same", "agent/skills/tea/a.md": "same" });
  expect((await build({ cwd })).written).toEqual(["manifest.json"]);
});

test("a dynamic.js that an earlier build generated goes, even if the manifest does not list it", async () => {
  const generated = read(await built({ "live.ts": dynamicModule("() => null") }), ".skillc/dynamic.js");
  expect((await build({ cwd: write(await built(), { ".skillc/dynamic.js": generated }) })).removed).toEqual([
    "dynamic.js",
  ]);
});

test("without its manifest, a file that differs cannot be told from the user's", async () => {
  const cwd = write(await built(), { ".skillc/manifest.json": null, "agent/skills/tea/Guide.md": "new" });
  await expect(build({ cwd })).rejects.toThrow("Guide.md is in the way");
});

test.each(["merge", "diff3"])("a build mends a merge conflict in the output (%s style)", async (style) => {
  const cwd = await built();
  commitAll(cwd);
  for (const name of ["left", "right"]) {
    git(cwd, "checkout", "-b", name, "main");
    const files = { [`tea-${name}.md`]: skill(name), "tea/Guide.md": name, "tea/both.md": name };
    await build({ cwd: write(cwd, under("agent/skills", files)) });
    commitAll(cwd);
  }
  expect(() => git(cwd, "-c", `merge.conflictStyle=${style}`, "merge", "left")).toThrow();
  write(path.join(cwd, "agent/skills"), { "tea/Guide.md": "agreed", "tea/both.md": "agreed", "tea-left.md": null });
  expect(brief(await build({ cwd }))).toEqual([]);
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test("whatever the user puts in the output survives any series of builds", async () => {
  const name = fc.constantFrom("a/x", "a/X", "a/x/y", "a/z", "b/x");
  const step = fc.record({ sources: fc.uniqueArray(name, { maxLength: 2 }), planted: fc.option(name) });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 5 }), async (steps) => {
      const cwd = await built();
      const mine = {};
      const tryWrite = (file, text) => {
        try {
          return !fs.existsSync(path.join(cwd, file)) && write(cwd, { [file]: text });
        } catch {
          return false;
        }
      };
      for (const { sources, planted } of steps) {
        if (planted && tryWrite(`.skillc/skills/${planted}`, "mine")) mine[`skills/${planted}`] = "mine";
        fs.rmSync(path.join(cwd, "agent/skills"), { recursive: true, force: true });
        for (const file of sources) {
          tryWrite(`agent/skills/${file[0]}/SKILL.md`, skill());
          tryWrite(`agent/skills/${file}`, "theirs");
        }
        await build({ cwd }).catch((error) => expect(error.code).toBe("unsafe-output"));
        expect(outputIn(cwd)).toMatchObject(mine);
      }
    }),
    { seed: 10, numRuns: 80 },
  );
});
