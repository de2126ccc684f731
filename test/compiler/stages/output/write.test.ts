import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { loadAgent } from "../../../../runtime/adapters/node.js";
import { cleanOutput, skillc } from "../../../cli.js";
import {
  brief,
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  launch,
  manySkills,
  outputIn,
  project,
  read,
  skill,
  skillcWith,
  skillModule,
  snapshot,
  under,
  until,
  write,
} from "../../../support.js";
import { KILL, withFault } from "./faults.js";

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
  expect(outputIn(one)).toEqual(outputIn(two));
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
  const before = outputIn(cwd);
  expect(await skillc(cwd, "build", "--check")).toMatchObject({ status: 1, stderr: expect.stringContaining(named) });
  expect(outputIn(cwd)).toEqual(before);
  await build({ cwd });
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test("removed skills go, and a file and a folder can trade places", async () => {
  const cwd = await built();
  write(cwd, under(".skillc/skills/mod", { ".DS_Store": "", "._SKILL.md": "", "desktop.ini": "" }));
  write(path.join(cwd, "agent/skills"), { "mod.ts": null, "live.ts": null, "tea/a": null, "tea/run.sh": null });
  write(path.join(cwd, "agent/skills"), { "tea/a": "now a file", "tea/run.sh/x": "now in a folder" });
  await build({ cwd });
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test("a first build that fails late leaves no folder", async () => {
  const cwd = project({ ...manySkills(400), "zz/SKILL.md": "no description" });
  expect((await build({ cwd, out: "new/out" })).ok).toBe(false);
  expect(fs.readdirSync(cwd).sort()).toEqual(["agent", "package.json"]);
});

describe("interrupted builds", () => {
  const version = (word, only) => ({
    "a/SKILL.md": skill(word, word),
    "a/r/f.md": word,
    [`${only}/SKILL.md`]: skill(word, word),
    [`${only}/f.md`]: word,
  });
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
        const cwd = project(version("old", "b"));
        if (which === "later") await build({ cwd });
        switchTo(cwd, version("new", "c"));
        isKilled = (await withFault(KILL, kills, () => skillc(cwd, "build"))).hasStruck;
        await expectNoMixture(cwd);
        // Other sources again, so that the killed build's new files must go too.
        expect(brief(await build({ cwd: switchTo(cwd, version("third", "d")) }))).toEqual([]);
        expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
      }
      expect(kills).toBeGreaterThan(20);
    },
  );

  test("builds of different sources at once leave one of them, whole", async () => {
    const projects = ["one", "two", "three"].map((word, n) => project(manySkills(320 + n, word)));
    const out = path.join(emptyFolder(), "out");
    const cleans = [];
    for (const cwd of projects) cleans.push(await cleanOutput(cwd));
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

/** Builds `count` skills, and appends to s0/data.txt just after the build has hashed it. */
function buildDuringEdit(text, count) {
  const cwd = project({ ...manySkills(count), "s0/data.txt": text });
  // The build hashes a sibling through a descriptor, and copies it later.
  const editAfterHashing = `const { openSync, closeSync } = fs;
let source;
fs.openSync = (file, ...rest) => { const handle = openSync(file, ...rest); if (String(file).endsWith("s0/data.txt")) source ??= { file, handle }; return handle; };
fs.closeSync = (handle) => { closeSync(handle); if (source?.handle === handle) { const { file } = source; source = false; fs.appendFileSync(file, "!"); } };`;
  const { status, stdout } = skillcWith(
    `if (require("node:worker_threads").isMainThread) { ${editAfterHashing} }`,
    cwd,
    ["build", "--format", "json"],
  );
  return { cwd, status, ...JSON.parse(stdout) };
}

test.each([
  ["a small source", "one", 1],
  ["a large source", "o".repeat(2 ** 20 + 1), 1],
  ["a large source among many", "o".repeat(2 ** 15), 400],
])("%s that is edited while the build copies it fails the build", (_, text, count) => {
  const run = buildDuringEdit(text, count);
  expect(run).toMatchObject({ status: 2, error: { code: "source-changed" } });
  expect(fs.existsSync(path.join(run.cwd, ".skillc"))).toBe(false);
});

test("a small source among many is written as it was hashed, and the next build sees the edit", async () => {
  const { cwd } = buildDuringEdit("one", 400);
  expect(read(cwd, ".skillc/skills/s0/data.txt")).toBe("one");
  await skillc(cwd, "build");
  expect(read(cwd, ".skillc/skills/s0/data.txt")).toBe("one!");
});

describe("a rename or removal that the system refuses", () => {
  const refusing = (times) => `const tries = new Map();
for (const name of ["renameSync"]) {
  const real = fs[name];
  fs[name] = (file, ...rest) => {
    tries.set(file, (tries.get(file) ?? 0) + 1);
    if (tries.get(file) > ${times}) return real(file, ...rest);
    throw Object.assign(new Error("EPERM: operation not permitted"), { code: "EPERM" });
  };
}`;
  const changed = async () => write(await built(), { "agent/skills/tea/a": null, "agent/skills/new.md": skill() });

  test("is tried again", async () => {
    const cwd = await changed();
    expect(skillcWith(refusing(2), cwd, ["build"]).status).toBe(0);
    expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
  });

  test("fails the build if it goes on being refused", async () => {
    expect(skillcWith(refusing(1000), await changed(), ["build"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("EPERM"),
    });
  });
});

describe("on a disk that ignores case", () => {
  // Every path in the output resolves to the spelling that is there already.
  const IGNORE_CASE = `const path = require("node:path");
const { readdirSync } = fs;
function spelt(file) {
  if (typeof file !== "string" || !file.includes(".skillc/")) return file;
  const [parent, name] = [spelt(path.dirname(file)), path.basename(file)];
  let names = [];
  try { names = readdirSync(parent); } catch {}
  return path.join(parent, names.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name);
}
for (const name of ["lstat", "stat", "exists", "open", "readFile", "readdir", "unlink", "rm", "rmdir", "mkdir"]) {
  const real = fs[name + "Sync"];
  fs[name + "Sync"] = (file, ...rest) => real(spelt(file), ...rest);
}
const { renameSync } = fs;
fs.renameSync = (from, to) => renameSync(spelt(from), spelt(to));`;

  test.each([
    ["tea/Guide.md", "tea/guide.md"],
    ["tea/Docs", "tea/docs"],
    ["Chai.md", "chai.md"],
  ])("%s renamed to %s is there under its new name", async (from, to) => {
    const cwd = await built({ "tea/SKILL.md": skill(), "tea/Guide.md": "g", "tea/Docs/a.md": "a", "Chai.md": skill() });
    fs.renameSync(path.join(cwd, "agent/skills", from), path.join(cwd, "agent/skills", to));
    expect(skillcWith(IGNORE_CASE, cwd, ["build"]).status).toBe(0);
    expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
  });
});
