import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { cleanOutput } from "../../../cli.js";
import {
  commitAll,
  config,
  git,
  manySkills,
  outputIn,
  project,
  read,
  skillcWith,
  under,
  write,
} from "../../../support.js";

const cacheFile = (cwd) => path.join(cwd, "cache", fs.readdirSync(path.join(cwd, "cache"))[0]);

function sameSizeAndTime(file, from, to) {
  const { atime, mtime } = fs.statSync(file);
  fs.writeFileSync(file, read(file).replace(from, to));
  fs.utimesSync(file, atime, mtime);
}

const LOG_READS = `for (const name of ["readFileSync", "openSync"]) {
  const real = fs[name];
  fs[name] = (file, ...rest) => { console.error(String(file)); return real(file, ...rest); };
}`;

/** Builds, and gives the names of the skills of which a file was read, in the sources or in the output. */
async function skillsRead(cwd) {
  // A file that has only just changed is never cached.
  await sleep(50);
  const { status, stderr } = skillcWith(LOG_READS, cwd, ["build"], { SKILLC_CACHE_DIR: path.join(cwd, "cache") });
  expect(status).toBe(0);
  return [...new Set(stderr.match(/(?<=\/skills\/)s\d+/g))];
}

async function warmProject() {
  const cwd = project(manySkills(60), { ".gitignore": "cache\n.skillc\n" });
  await skillsRead(cwd);
  await skillsRead(cwd);
  return cwd;
}

test.each([
  ["no change", () => {}, []],
  [
    "an edit that keeps size and time",
    (cwd) => sameSizeAndTime(`${cwd}/agent/skills/s1/SKILL.md`, "Body", "Bady"),
    ["s1"],
  ],
  ["the same in a sibling", (cwd) => sameSizeAndTime(`${cwd}/agent/skills/s1/references/a.md`, "Body", "Bady"), ["s1"]],
  ["a damaged output file", (cwd) => sameSizeAndTime(`${cwd}/.skillc/skills/s1/SKILL.md`, "Body", "Bady"), ["s1"]],
  ["a new executable bit", (cwd) => fs.chmodSync(`${cwd}/agent/skills/s1/references/a.md`, 0o755), ["s1"]],
  [
    "a renamed folder",
    (cwd) => fs.renameSync(`${cwd}/agent/skills/s1/references`, `${cwd}/agent/skills/s1/assets`),
    ["s1"],
  ],
  ["a changed config", (cwd) => write(cwd, config({ exclude: ["s1/**/a.md", "s2"] })), ["s1"]],
])("after %s, a build reads only what changed, and writes what a clean one would", async (_, change, expected) => {
  const cwd = await warmProject();
  change(cwd);
  expect(await skillsRead(cwd)).toEqual(expected);
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test("a branch switch reads only the skills that differ", async () => {
  const cwd = await warmProject();
  commitAll(cwd);
  commitAll(write(cwd, under("agent/skills", manySkills(2, "Alto"))));
  await skillsRead(cwd);
  git(cwd, "checkout", "HEAD^");
  expect(await skillsRead(cwd)).toEqual(["s0", "s1"]);
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test.each([
  ["edited", (file) => sameSizeAndTime(file, "Case 1", "Case X")],
  ["cut short", (file) => fs.truncateSync(file, 5000)],
])("a cache that was %s is not believed, and is made again", async (_, damage) => {
  const cwd = await warmProject();
  damage(cacheFile(cwd));
  expect(await skillsRead(cwd)).toHaveLength(60);
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
  expect(await skillsRead(cwd)).toEqual([]);
});

/** Holds the build until its second thread has every stamp, runs `meanwhile`, and logs each later `stat`. */
const afterStamping = (meanwhile) => `const threads = process.getBuiltinModule("node:worker_threads");
process.getBuiltinModule("node:os").availableParallelism = () => 2;
threads.Worker = class extends threads.Worker {
  constructor(file, options) {
    super(file, options);
    const { stamps } = options.workerData.at(-1);
    while (!stamps[0]) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    ${meanwhile};
    for (const name of ["statSync", "lstatSync"]) {
      const real = fs[name];
      fs[name] = (file, ...rest) => { console.error(String(file)); return real(file, ...rest); };
    }
  }
};`;

test("in a large rebuild, a second thread takes the stamps, and no change is missed", async () => {
  const cwd = project(manySkills(1050), { ".gitignore": "cache\n.skillc\n" });
  await skillsRead(cwd);
  await skillsRead(cwd);
  async function skillsLookedAt(meanwhile = "") {
    await sleep(50);
    const env = { SKILLC_CACHE_DIR: path.join(cwd, "cache") };
    const { status, stderr } = skillcWith(afterStamping(meanwhile), cwd, ["build"], env);
    expect(status).toBe(0);
    return [...new Set(stderr.match(/(?<=\/skills\/)s\d+/g))].sort();
  }
  sameSizeAndTime(`${cwd}/agent/skills/s1/references/a.md`, "Body", "Bady");
  sameSizeAndTime(`${cwd}/.skillc/skills/s2/SKILL.md`, "Body", "Bady");
  write(cwd, { "agent/skills/s3/new.md": "New" });
  expect(await skillsLookedAt()).toEqual(["s1", "s2", "s3"]);
  const clean = await cleanOutput(cwd);
  expect(outputIn(cwd)).toEqual(clean);

  const anotherBuild = `for (const file of ["skills/s4/SKILL.md", "manifest.json"]) fs.appendFileSync(".skillc/" + file, " ")`;
  await skillsLookedAt(anotherBuild);
  expect(outputIn(cwd)).toEqual(clean);
}, 120_000);
