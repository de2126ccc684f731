import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { build } from "../../../compiler/index.js";
import { loadAgent } from "../../../runtime/adapters/node.js";
import {
  brief,
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  launch,
  manySkills,
  project,
  read,
  skill,
  skillc,
  skillModule,
  snapshot,
  under,
  until,
  write,
} from "../../support.js";

const output = (cwd) => snapshot(path.join(cwd, ".skillc"));
const clean = async (cwd) => snapshot((await build({ cwd, out: path.join(emptyFolder(), "out") })).out);
const FILES = {
  "tea/SKILL.md": skill(),
  "tea/a/b.md": "b",
  "tea/run.sh": { executable: "x" },
  "mod.ts": skillModule(),
  "live.ts": dynamicModule("() => null"),
};

async function built(files = FILES, others = {}) {
  const cwd = project(files, others);
  expect((await build({ cwd })).ok).toBe(true);
  return cwd;
}

test.each([false, true])("two copies give the same bytes, and pass --check (bundle: %s)", async (bundle) => {
  const [one, two] = [await built(FILES, config({ bundle })), await built(FILES, config({ bundle }))];
  expect(output(one)).toEqual(output(two));
  expect(brief(await build({ cwd: one, check: true }))).toEqual([]);
});

test.each([
  [{ "agent/skills/tea/a/b.md": "c" }, "agent/skills/tea/a/b.md"],
  [{ "agent/skills/mod.ts": skillModule('license: "x",') }, "agent/skills/mod.ts"],
  [{ "agent/skills/live.ts": dynamicModule("() => undefined") }, "agent/skills/live.ts"],
  [{ "agent/instructions.md": "Other" }, "agent/instructions.md"],
  [{ "agent/skills/tea/a": null }, ".skillc/skills/tea/a/b.md"],
  [{ ".skillc/skills/tea/a/b.md": "c" }, ".skillc/skills/tea/a/b.md"],
  [{ ".skillc/skills/tea/run.sh": null }, ".skillc/skills/tea/run.sh"],
  [{ ".skillc/index.js": "" }, ".skillc/index.js"],
  [{ ".skillc/manifest.json": "<<<<<<<" }, ".skillc/manifest.json"],
])("--check names the file after %j, and a build mends it", async (change, named) => {
  const cwd = write(await built(), change);
  const before = output(cwd);
  expect(skillc(cwd, "build", "--check")).toMatchObject({ status: 1, stderr: expect.stringContaining(named) });
  expect(output(cwd)).toEqual(before);
  await build({ cwd });
  expect(output(cwd)).toEqual(await clean(cwd));
});

test("removed skills go, and a file and a folder can trade places", async () => {
  const cwd = await built();
  write(cwd, { ".skillc/skills/mod/.DS_Store": "" });
  write(path.join(cwd, "agent/skills"), { "mod.ts": null, "live.ts": null, "tea/a": null, "tea/run.sh": null });
  write(path.join(cwd, "agent/skills"), { "tea/a": "now a file", "tea/run.sh/x": "now in a folder" });
  await build({ cwd });
  expect(output(cwd)).toEqual(await clean(cwd));
});

describe("skillc touches only what it wrote", () => {
  test.each([".", "..", "agent", "agent/skills/out", "agent/out", "notes", "notes/a.txt", "via-link"])(
    "--out %s is refused",
    (out) => {
      const cwd = project(FILES, {
        "notes/a.txt": "mine",
        "notes/manifest.json": '{ "version": 1 }',
        "via-link": { link: "agent/skills" },
      });
      const before = snapshot(cwd);
      expect(skillc(cwd, "build", "--out", out).status).toBe(2);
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
    expect(output(cwd)).toEqual({ ...(await clean(cwd)), "notes.txt": "mine", "skills/tea/mine.txt": "mine" });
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

  test("a first build that fails late leaves no folder", async () => {
    const cwd = project({ ...manySkills(400), "zz/SKILL.md": "no description" });
    expect((await build({ cwd, out: "new/out" })).ok).toBe(false);
    expect(fs.readdirSync(cwd).sort()).toEqual(["agent", "package.json"]);
  });
});

describe("interrupted builds", () => {
  // Fails the nth change to the disk, by dying or as a full disk would.
  const SABOTEUR = `const fs = require("node:fs");
let left = Number(process.env.AT);
for (const name of process.env.FULL ? ["mkdirSync", "writeFileSync"] : ["mkdirSync", "writeFileSync", "renameSync", "unlinkSync", "rmSync", "rmdirSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (left-- > 0) return real(...args);
    if (process.env.FULL) throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    process.kill(process.pid, "SIGKILL");
  };
}`;
  const version = (word, only) => ({
    "a/SKILL.md": skill(word, word),
    "a/r/f.md": word,
    [`${only}/SKILL.md`]: skill(word, word),
    [`${only}/f.md`]: word,
  });
  const sabotaged = (cwd, env) => launch(cwd, ["build"], { env, nodeArgs: ["--require", "./saboteur.cjs"] });
  const switchTo = (cwd, files) => write(write(cwd, { "agent/skills": null }), under("agent/skills", files));

  async function expectNoMixture(cwd) {
    const served = await loadAgent(path.join(cwd, ".skillc"))
      .then((agent) => agent.session())
      .catch((error) => error);
    if (served instanceof Error) return expect(served.code).toBe("manifest-missing");
    for (const { name, description } of served.skills) {
      for (const file of served.getSkill(name).files) {
        const text = await file.text().catch((error) => error.code);
        expect(text).toMatch(new RegExp(`${description}$|^file-(changed|unreadable)$`));
      }
    }
  }

  test.each(["first", "later"])(
    "a %s build killed at each step serves no mixture, and the next mends it",
    async (which) => {
      let kills = 0;
      for (let isKilled = true; isKilled; kills++) {
        const cwd = project(version("old", "b"), { "saboteur.cjs": SABOTEUR });
        if (which === "later") await build({ cwd });
        switchTo(cwd, version("new", "c"));
        isKilled = (await sabotaged(cwd, { AT: kills }).ended) === "SIGKILL";
        await expectNoMixture(cwd);
        // Other sources again, so that the killed build's new files must go too.
        expect(brief(await build({ cwd: switchTo(cwd, version("third", "d")) }))).toEqual([]);
        expect(output(cwd)).toEqual(await clean(cwd));
      }
      expect(kills).toBeGreaterThan(20);
    },
  );

  test("a full disk at any step leaves the previous output", async () => {
    const cwd = await built(version("old", "b"), { "saboteur.cjs": SABOTEUR });
    const before = output(cwd);
    switchTo(cwd, version("new", "c"));
    let step = 0;
    for (
      let run = sabotaged(cwd, { AT: 0, FULL: 1 });
      (await run.ended) !== 0;
      run = sabotaged(cwd, { AT: ++step, FULL: 1 })
    ) {
      expect([await run.ended, run.stderr]).toEqual([2, expect.stringContaining("no space left")]);
      expect(output(cwd)).toEqual(before);
    }
    expect(step).toBeGreaterThan(10);
  });

  test("builds of different sources at once leave one of them, whole", async () => {
    const projects = ["one", "two", "three"].map((word, n) => project(manySkills(320 + n, word)));
    const out = path.join(emptyFolder(), "out");
    const cleans = [];
    for (const cwd of projects) cleans.push(await clean(cwd));
    for (let round = 0; round < 2; round++) {
      expect(await Promise.all(projects.map((cwd) => launch(cwd, ["build", "--out", out]).ended))).toEqual([0, 0, 0]);
      expect(cleans).toContainEqual(snapshot(out));
    }
  });

  test("Ctrl-C leaves no child and no file", async () => {
    const cwd = project({ "a.ts": "console.error(process.pid); for (;;);" });
    const [before, temporary] = [snapshot(cwd), emptyFolder()];
    const run = launch(cwd, ["build"], { env: { TMPDIR: temporary } });
    await until(() => run.stderr);
    run.child.kill("SIGINT");
    // The child shares the pipe, so this waits for it too.
    expect(await run.ended).toBe(130);
    expect([snapshot(cwd), fs.readdirSync(temporary)]).toEqual([before, []]);
  });
});

describe("the cache never changes a byte", () => {
  const cacheFiles = (cwd) => fs.readdirSync(path.join(cwd, "cache")).map((name) => path.join(cwd, "cache", name));
  const sameSizeAndTime = (file, from, to) => {
    const { atime, mtime } = fs.statSync(file);
    fs.writeFileSync(file, read(file).replace(from, to));
    fs.utimesSync(file, atime, mtime);
  };
  const cachedBuild = async (cwd) => {
    // A file that has only just changed is never cached.
    await sleep(50);
    expect(await launch(cwd, ["build"], { env: { SKILLC_CACHE_DIR: path.join(cwd, "cache") } }).ended).toBe(0);
  };

  test.each([
    ["an edit that keeps size and time", (cwd) => sameSizeAndTime(`${cwd}/agent/skills/s1/SKILL.md`, "Body", "Bady")],
    ["the same in a sibling", (cwd) => sameSizeAndTime(`${cwd}/agent/skills/s1/references/a.md`, "Body", "Bady")],
    ["a damaged output file", (cwd) => sameSizeAndTime(`${cwd}/.skillc/skills/s1/SKILL.md`, "Body", "Bady")],
    ["a new executable bit", (cwd) => fs.chmodSync(`${cwd}/agent/skills/s1/references/a.md`, 0o755)],
    ["a renamed folder", (cwd) => fs.renameSync(`${cwd}/agent/skills/s1/references`, `${cwd}/agent/skills/s1/assets`)],
    ["a branch switch", (cwd) => git(cwd, "checkout", "other")],
    ["a changed config", (cwd) => write(cwd, config({ exclude: ["**/a.md", "s2"] }))],
    ["a damaged cache", (cwd) => sameSizeAndTime(cacheFiles(cwd)[0], "Case 1", "Case X")],
    ["a cache cut short", (cwd) => fs.truncateSync(cacheFiles(cwd)[0], 5000)],
  ])("after %s", async (_, change) => {
    const cwd = project(manySkills(60, "Alto"), { ".gitignore": "cache\n.skillc\n" });
    commitAll(cwd);
    git(cwd, "branch", "other");
    commitAll(write(cwd, under("agent/skills", manySkills(61))));
    await cachedBuild(cwd);
    await cachedBuild(cwd);
    expect(read(cacheFiles(cwd)[0])).toContain("Case 1");
    change(cwd);
    await cachedBuild(cwd);
    expect(output(cwd)).toEqual(await clean(cwd));
  });
});

test.each([false, true])(
  "branches that edit different skills merge, and --check passes (bundle: %s)",
  async (bundle) => {
    const live = (word) => dynamicModule(`() => ({\ndescription: "d",\nmarkdown: "${word}" })`);
    const cwd = await built(
      { "a.md": skill("A"), "b.md": skill("B"), "c.ts": live("C"), "d.ts": live("D") },
      config({ bundle }),
    );
    commitAll(cwd);
    for (const [branch, files] of [
      ["left", { "a.md": skill("A2", "a"), "c.ts": live("C2") }],
      ["right", { "b.md": skill("B2", "b"), "d.ts": live("D2") }],
    ]) {
      git(cwd, "checkout", "-b", branch, "main");
      await build({ cwd: write(cwd, under("agent/skills", files)) });
      commitAll(cwd);
    }
    git(cwd, "merge", "left");
    expect(brief(await build({ cwd, check: true }))).toEqual([]);
  },
);
