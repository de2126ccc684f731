/** `npm run bench [WORD…]` measures the packed package. Words choose groups: cold, rebuild, modules, profiles, sources, gate, start, scale, growth, renames, session, query, routing. */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, watch, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { measureGrowth } from "./growth.js";
import { interleave, timed } from "./measure.js";
import { deepagentsStart, eveCompile, PEERS } from "./peers.js";
import { figure, printTables, ratio } from "./report.js";
import { commitAll, writeWorkload } from "./workload.js";

const home = mkdtempSync(path.join(tmpdir(), "skillc-bench-"));
const at = (...names) => path.join(home, ...names);
process.on("exit", () => rmSync(home, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
process.env.SKILLC_CACHE_DIR = at("cache");

// This variable slows the start of every Node process, which flatters the ratios. Only downloads keep it.
const online = { ...process.env };
delete process.env.NODE_EXTRA_CA_CERTS;

const npm = (args, cwd) => execFileSync("npm", [...args, "--silent"], { cwd, env: online, encoding: "utf8" }).trim();
const tarball = npm(["pack", "--pack-destination", home]).split("\n").at(-1);
writeFileSync(at("package.json"), "{}");
npm(["install", "--no-audit", "--no-fund", at(tarball)], home);
const CLI = at("node_modules/skillc/dist/cli.cjs");

writeFileSync(
  at("start.mjs"),
  `import { loadAgent } from "skillc/node";
const session = await (await loadAgent(".skillc")).session();
if (!session.systemPrompt() || !(await session.loadSkill("skill-0"))) process.exit(1);`,
);
writeFileSync(
  at("sessions.mjs"),
  `import { loadAgent } from "skillc/node";
const agent = await loadAgent(".skillc");
const run = async () => { for (let n = 0; n < 50000; n++) if (!(await agent.session()).systemPrompt()) process.exit(1); };
await run();
const start = performance.now();
await run();
console.log(performance.now() - start);`,
);
// The floor of a start is imported as a package too, since resolving one is part of the cost.
mkdirSync(at("node_modules/floor"));
cpSync(path.join(import.meta.dirname, "floor-start.mjs"), at("node_modules/floor/index.mjs"));
writeFileSync(at("node_modules/floor/package.json"), '{ "exports": "./index.mjs" }');
writeFileSync(at("start-floor.mjs"), 'import "floor";');
writeFileSync(at("memory.mjs"), 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));');

/** A copy of a script beside the installed package, so that it can import it. */
function installed(name) {
  cpSync(path.join(import.meta.dirname, name), at(name));
  return at(name);
}

const skillc = (cwd, ...args) => timed([CLI, ...args], { cwd }).milliseconds;
const projects = new Map();
function project(packaged, modules = 0) {
  const root = at(`project-${packaged}-${modules}`);
  if (!projects.has(root)) {
    projects.set(root, writeWorkload(root, { packaged, modules }));
    skillc(root, "build");
  }
  return root;
}

// Always a new folder, and so a new cache: deleting the last one would slow down the file system for whoever is next.
let folders = 0;
const fresh = () => at(`out-${folders++}`);
const floor = (root) => () =>
  timed([path.join(import.meta.dirname, "floor.mjs"), "agent", fresh()], { cwd: root }).milliseconds;
const cold = (root) => () => skillc(root, "build", "--out", fresh());
const modulesFloor = (root) => () => timed([installed("floor-modules.mjs"), fresh()], { cwd: root }).milliseconds;
const rebuildFloor = (root) => () => timed([installed("floor-rebuild.mjs"), fresh()], { cwd: root }).milliseconds;
const startFloor = (root) => () => timed([at("start-floor.mjs")], { cwd: root }).milliseconds;
const start = (root) => () => timed([at("start.mjs")], { cwd: root }).milliseconds;
const edit = (root) => appendFileSync(path.join(root, "agent/skills/skill-7/SKILL.md"), "One more line.\n");
const eve = (root) => PEERS && parseInt(process.versions.node, 10) >= 24 && { eve: () => eveCompile(root, fresh()) };
const LEAST = "its least-work script";
const count = (number) => number.toLocaleString("en-US");

function peakMegabytes(root) {
  const { stderr } = timed(["--import", at("memory.mjs"), CLI, "build", "--out", fresh()], { cwd: root });
  return (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6;
}

async function watching(root) {
  const child = spawn(process.execPath, [CLI, "build", "--watch"], { cwd: root, stdio: ["ignore", "ignore", "pipe"] });
  await once(child.stderr, "data");
  const sample = async () => {
    await sleep(200);
    const watcher = watch(path.join(root, ".skillc"));
    const landed = new Promise((resolve) => watcher.on("change", (_, name) => name === "manifest.json" && resolve()));
    const saved = performance.now();
    edit(root);
    await landed;
    const milliseconds = performance.now() - saved;
    watcher.close();
    await sleep(200);
    return milliseconds;
  };
  return { sample, stop: () => child.kill() };
}

const groups = {
  async cold() {
    for (const [size, rounds] of [
      [20, 41],
      [200, 15],
      [2000, 11],
    ]) {
      const root = project(size);
      const times = await interleave(rounds, { floor: floor(root), ours: cold(root), ...eve(root) });
      ratio(`Cold build, ${count(size)} skills`, times.ours, times.floor, "floor");
      if (times.eve) ratio(`Cold build by eve, ${count(size)} skills`, times.eve, times.floor, "floor");
    }
  },
  async rebuild() {
    const root = project(2000);
    const same = () => skillc(root, "build");
    const times = await interleave(11, {
      floor: floor(root),
      same,
      edited: () => edit(root) ?? same(),
      least: rebuildFloor(root),
    });
    ratio("Rebuild with no change, 2,000 skills", times.same, times.floor, "floor");
    ratio("Rebuild after one edit, 2,000 skills", times.edited, times.floor, "floor");
    ratio("The least-work script of a rebuild, 2,000 skills", times.least, times.floor, "floor");
    const { sample, stop } = await watching(root);
    const watched = await interleave(9, { floor: floor(root), sample }).finally(stop);
    ratio("Watch, from a save to the new manifest, 2,000 skills", watched.sample, watched.floor, "floor");
  },
  async modules() {
    const root = project(0, 50);
    const times = await interleave(41, { floor: modulesFloor(root), ours: cold(root), ...eve(root) });
    ratio("Cold build, 50 modules", times.ours, times.floor, LEAST);
    if (times.eve) ratio("Cold build by eve, 50 modules", times.eve, times.floor, LEAST);
  },
  async profiles() {
    const root = at("project-with-profiles");
    writeWorkload(root, { packaged: 2000, profiles: true });
    skillc(root, "build");
    const edited = () => edit(root) ?? skillc(root, "build");
    const times = await interleave(7, { one: cold(project(2000)), four: cold(root), edited });
    ratio("Cold build, four profiles of 2,000 skills", times.four, times.one, "cold build");
    ratio("Rebuild after one edit, four profiles of 2,000 skills", times.edited, times.one, "cold build");
  },
  async sources() {
    const own = project(200);
    const [remote, root] = [at("remote"), at("project-with-source")];
    cpSync(path.join(own, "agent/skills"), path.join(remote, "skills"), { recursive: true });
    commitAll(remote);
    writeWorkload(root, {});
    skillc(root, "add", `file://${remote}`);
    const times = await interleave(31, { own: cold(own), sourced: cold(root) });
    ratio("Cold build, 200 skills from a cached git source", times.sourced, times.own, "the same in agent/skills");
  },
  async gate() {
    const root = at("project-with-gate");
    writeWorkload(root, { packaged: 2000 });
    skillc(root, "build");
    commitAll(root);
    edit(root);
    const gate = () => {
      const { milliseconds, stdout } = timed([CLI, "diff", "--against", "HEAD", "--fail-on", "sensitive"], {
        cwd: root,
      });
      if (!stdout.includes("1 change: 1 review")) throw new Error("The edit was not found.");
      return milliseconds;
    };
    const times = await interleave(11, { cold: cold(root), gate });
    ratio("The gate after one edit, 2,000 skills", times.gate, times.cold, "cold build");
  },
  async start() {
    for (const size of [200, 2000]) {
      const root = project(size);
      const times = await interleave(PEERS ? 21 : 61, {
        floor: startFloor(root),
        ours: start(root),
        ...(PEERS && { peer: () => deepagentsStart(root) }),
      });
      ratio(`Start to first skill, ${count(size)} skills`, times.ours, times.floor, LEAST);
      if (times.peer) ratio(`Start of deepagents, ${count(size)} skills`, times.peer, times.floor, LEAST);
    }
  },
  async scale() {
    const [small, large] = [project(2000), project(20_000)];
    for (const root of [small, large]) {
      edit(root);
      skillc(root, "build", "--out", "edited");
    }
    const works = {
      Build: cold,
      Lint: (root) => () => skillc(root, "lint"),
      Diff: (root) => () => skillc(root, "diff", ".skillc", "edited"),
      Start: start,
    };
    for (const [name, work] of Object.entries(works)) {
      const times = await interleave(3, { small: work(small), large: work(large) });
      ratio(`${name}, 20,000 skills`, times.large, times.small, "2,000 skills");
    }
    const peaks = Array.from({ length: 3 }, () => peakMegabytes(large));
    figure("Peak memory of a build, 20,000 skills", "MB", Math.round(Math.max(...peaks)));
  },
  growth: () => measureGrowth({ skillc, fresh }),
  async renames() {
    const outputs = (size) => {
      const renamed = fresh();
      writeWorkload(renamed, { packaged: size, renamed: true });
      skillc(renamed, "build");
      return () => {
        const { milliseconds, stdout } = timed([
          CLI,
          "diff",
          "--stat",
          ...[project(size), renamed].map((root) => `${root}/.skillc`),
        ]);
        if (stdout.match(/renamed from/g)?.length !== size) throw new Error("A rename was not found.");
        return milliseconds;
      };
    };
    const times = await interleave(3, { small: outputs(200), large: outputs(2000) });
    ratio("Diff, 2,000 skills that are all renamed and edited", times.large, times.small, "200 skills");
  },
  async session() {
    const sessions = (root) => () => Number(timed([at("sessions.mjs")], { cwd: root }).stdout);
    const times = await interleave(5, { small: sessions(project(20)), large: sessions(project(2000)) });
    ratio("50,000 sessions with their prompts, 2,000 skills", times.large, times.small, "20 skills");
  },
  async query() {
    const { ours, scan } = JSON.parse(timed([installed("query.mjs")], { cwd: project(20_000) }).stdout);
    ratio("1,000 searches, 20,000 skills", ours, scan, "a scan with includes");
  },
  async routing() {
    const data = path.resolve(process.env.SKILLC_BENCH_SEARCH ?? "../shared/search");
    if (!existsSync(data)) return console.error("No routing: name a data set in SKILLC_BENCH_SEARCH.");
    console.error("Installing an embedder, and embedding every request. This takes a few minutes.");
    // Its install script fetches GPU files, which it does not need.
    npm(["install", "--no-audit", "--no-fund", "--ignore-scripts", "@huggingface/transformers@4"], home);
    execFileSync(process.execPath, [installed("routing.mjs"), data, fresh()], { env: online, stdio: "inherit" });
  },
};

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}, ${process.platform}`);
const chosen = process.argv.slice(2);
for (const [name, group] of Object.entries(groups)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  console.error(`Measuring: ${name}`);
  await group();
}
printTables();
console.error("\nRemoving the workloads, which can take minutes.");
