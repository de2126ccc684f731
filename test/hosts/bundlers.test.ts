import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { config, node, REPOSITORY, read, skill, snapshot, write } from "../support.js";
import {
  application,
  BROKEN,
  eventually,
  expectToFollowEdits,
  expectToServeAlone,
  NAMES_THE_CURE,
  run,
  SECRETS,
  start,
} from "./application.js";
import { docsFile, PACKED_CLI } from "./sample.js";

const VITE = "node_modules/vite/bin/vite.js";
const WEBPACK = `import webpack from "webpack";
import config from "./webpack.config.js";
webpack({ ...config, watch: process.argv.includes("--watch") }, (error, stats) => {
  console.log(error ?? stats.toString());
  process.exitCode = Number(stats.hasErrors());
});`;

const FILES = {
  "vite.config.js": docsFile("vite.config.js"),
  "build.mjs": docsFile("build.mjs"),
  "watch.mjs": docsFile("build.mjs").replace(
    /await esbuild\.build(\([\s\S]*\));/,
    "await (await esbuild.context$1).watch();",
  ),
  "webpack.config.js": docsFile("webpack.config.js"),
  "webpack.js": WEBPACK,
};

const BUNDLERS = {
  vite: { build: [VITE, "build", "--ssr", "server.js"], entry: "server.js", config: "vite.config.js" },
  esbuild: { build: ["build.mjs"], watch: ["watch.mjs"], entry: "server.mjs", config: "build.mjs" },
  webpack: { build: ["webpack.js"], entry: "server.cjs", config: "webpack.config.js" },
};

describe.each(Object.entries(BUNDLERS))("%s", (_, { build, watch = [...build, "--watch"], entry, config }) => {
  test("the bundle serves the agent without the project, and the output is a plain build's", async () => {
    const cwd = application(FILES);
    const { status, output } = run(cwd, ...build);
    expect(status, output).toBe(0);
    expect(run(cwd, PACKED_CLI, "build", "--check").status).toBe(0);
    await expectToServeAlone(cwd, "dist", entry);
  });

  test("a broken skill fails the build at its line, and so does a warning with strict", () => {
    const cwd = application({ ...FILES, "agent/skills/Odd.md": skill() });
    expect(run(cwd, ...build)).toEqual({ status: 0, output: expect.stringContaining("unportable-name") });
    write(cwd, { [config]: FILES[config].replace("skillc()", "skillc({ strict: true })") });
    expect(run(cwd, ...build)).toEqual({ status: 1, output: expect.stringContaining("unportable-name") });
    expect(run(write(cwd, BROKEN), ...build)).toEqual({
      status: 1,
      output: expect.stringContaining("agent/skills/tea/SKILL.md:3:"),
    });
  });

  test("watch mode starts from broken sources, and bundles each edit and each new skill", async () => {
    const cwd = application({ ...FILES, ...BROKEN, "agent/skills/tea/atlas.bin": "" });
    const watcher = await start(cwd, ...watch);
    await eventually(() => expect(watcher.output).toContain("SKILL.md:3:"));
    for (const name of ["tea/SKILL.md", "white.md", "white.md"]) {
      const description = `Edit ${Math.random()}`;
      write(cwd, { [`agent/skills/${name}`]: skill(description) });
      await eventually(() => expect(read(cwd, "dist", entry)).toContain(description));
    }
  });

  test("two agents with one out are an error", () => {
    const twice = FILES[config].replace("skillc()", 'skillc(), skillc({ agent: "other" })');
    const cwd = application({ ...FILES, [config]: twice, "other/instructions.md": "Be kind." });
    expect(run(cwd, ...build)).toEqual({ status: 1, output: expect.stringContaining("its own `out`") });
    write(cwd, { [config]: twice.replace('"other"', '"other", out: ".other"') });
    expect(run(cwd, ...build).status).toBe(0);
  });

  test("without the plugin, the error names it", () => {
    const cwd = application({ ...FILES, [config]: FILES[config].replace("skillc()", "") });
    run(cwd, PACKED_CLI, "build");
    run(cwd, ...build);
    expect(run(cwd, `dist/${entry}`).output).toMatch(NAMES_THE_CURE);
  });

  test("the bundle searches bodies, with indexBodies", () => {
    const cwd = application({
      ...FILES,
      "skillc.config.json": '{ "indexBodies": true }',
      "agent/skills/white.md": skill("A white tea", "Use a gaiwan."),
      "server.js": `import { agent } from "./.skillc/index.js";
agent.session().then((session) => session.search("gaiwan")).then(([best]) => console.log(best.name));`,
    });
    run(cwd, ...build);
    expect(node(write(cwd, { ".skillc": null }), [`dist/${entry}`], SECRETS).stdout).toBe("white\n");
  });

  test("a server can open a session at its top level", () => {
    const main = 'import { answer } from "./answer.js"; console.log((await answer("/")).bodies[0]);';
    const cwd = application({ ...FILES, "server.js": main });
    run(cwd, ...build);
    expect(node(cwd, [`dist/${entry}`], SECRETS).stdout).toBe("gold €50 1m\n");
  });
});

test("an esbuild bundle in CommonJS serves the agent too, whatever the config says of bundling", async () => {
  const build = FILES["build.mjs"].replace('"esm"', '"cjs"').replace("server.mjs", "server.cjs");
  const cwd = application({ "build.mjs": build, ...config({ bundle: true }) });
  expect(run(cwd, "build.mjs")).toEqual({ status: 0, output: "" });
  await expectToServeAlone(cwd, "dist", "server.cjs");
});

test.each(Object.keys(BUNDLERS))("a CommonJS config can require the %s plugin, with or without .default", (name) => {
  const script = `const skillc = require("skillc/${name}"); console.log(typeof skillc(), skillc.default === skillc);`;
  expect(run(application({ "config.cjs": script }), "config.cjs")).toEqual({ status: 0, output: "object true\n" });
});

test("Vite gives a browser's bundle none of the agent's text", () => {
  const cwd = application({
    ...FILES,
    "index.html": '<script type="module">import { agent } from "./.skillc/index.js"; console.log(agent);</script>',
  });
  expect(run(cwd, VITE, "build").status).toBe(0);
  expect(JSON.stringify(snapshot(path.join(cwd, "dist")))).not.toContain("Brew tea");
});

test("Vite refuses to give a browser a self-contained index.js", () => {
  const page = '<script type="module">import { agent } from "./.skillc/index.js"; console.log(agent);</script>';
  const cwd = application({ ...FILES, ...config({ bundle: true }), "index.html": page });
  expect(run(cwd, VITE, "build")).toEqual({ status: 1, output: expect.stringContaining("`public: true`") });
});

describe.each([
  ["esbuild", /platform: "node",/, ["", 'platform: "browser",'], (name) => `conditions: ["${name}"],`],
  [
    "webpack",
    /target: "node",/,
    ["", 'target: "webworker",'],
    (name) => `target: "webworker", resolve: { conditionNames: ["${name}", "..."] },`,
  ],
])("%s, not for Node", (name, forNode, forBrowsers, withCondition) => {
  const { build, config } = BUNDLERS[name];
  function bundle(settings, plugin = "skillc()") {
    const cwd = application({
      ...FILES,
      [config]: FILES[config].replace(forNode, settings).replace("skillc()", plugin),
      "server.js": 'import { agent } from "./.skillc/index.js"; console.log(agent);',
      "agent/lib/wait.cjs": "",
    });
    const result = run(cwd, ...build);
    const dist = path.join(cwd, "dist");
    return { ...result, hasText: fs.existsSync(dist) && JSON.stringify(snapshot(dist)).includes("Brew tea") };
  }

  test.each(forBrowsers)("a build for the browser (%s) fails with the remedy, which works", (settings) => {
    expect(bundle(settings)).toEqual({ status: 1, output: expect.stringContaining("`public: true`"), hasText: false });
    expect(bundle(settings, "skillc({ public: true })")).toMatchObject({ status: 0, hasText: true });
  });

  test.each(["workerd", "worker", "edge-light"])("a build with the condition %s is a server's", (condition) => {
    expect(bundle(withCondition(condition))).toMatchObject({ status: 0, hasText: true });
  });
});

test("the plugins keep the parts of two builds at most", () => {
  const cwd = application(FILES);
  for (const text of ["a", "b", "c"]) run(write(cwd, { "agent/skills/tea/atlas.bin": text.repeat(1e6) }), "build.mjs");
  const kept = fs.readdirSync(path.join(cwd, "node_modules/.cache"), { recursive: true });
  expect(kept.filter((name) => name.includes("skill-files"))).toHaveLength(2);
});

test.each([
  ["ssrLoadModule", "server.ssrLoadModule"],
  ["a module runner", "server.environments.ssr.runner.import"],
])("vite dev follows edits, through %s", async (_, load) => {
  const routes = `{
    name: "routes",
    config: () => ({ server: { port: Number(process.env.PORT), host: "127.0.0.1" } }),
    configureServer: (server) => void server.middlewares.use(async (request, response) => {
      const value = await ${load}("/answer.js").then(({ answer }) => answer(request.url)).catch(String);
      response.end(JSON.stringify(value));
    }),
  }`;
  const cwd = application({ "vite.config.js": FILES["vite.config.js"].replace("skillc()", `skillc(), ${routes}`) });
  await expectToFollowEdits(cwd, await start(cwd, VITE, "dev"));
});

describe("Vitest", () => {
  const VITEST = "node_modules/vitest/vitest.mjs";
  const tested = () =>
    application({
      "vite.config.js": FILES["vite.config.js"],
      "node_modules/vitest": { link: path.join(REPOSITORY, "node_modules/vitest") },
      "agent/lib/env.ts": "",
      // Like jsdom's, this environment has Vite transform code as for a browser.
      "page.js": 'export default { name: "page", viteEnvironment: "client", setup: () => ({ teardown() {} }) };',
      "tea.test.js": `import { test } from "vitest";
import { agent } from "./.skillc/index.js";
test("tea", async () => console.log("Got", await (await agent.session()).loadSkill("tea")));`,
    });

  test.each(["node", "./page.js"])("has the agent in the environment %s, and fails on a broken skill", (name) => {
    const cwd = tested();
    const args = [VITEST, "run", "--environment", name];
    expect(run(cwd, ...args)).toEqual({ status: 0, output: expect.stringContaining("Got Boil water.") });
    expect(run(write(cwd, BROKEN), ...args)).toEqual({ status: 1, output: expect.stringContaining("SKILL.md:3:") });
  });

  test("runs again after an edit", async () => {
    const cwd = tested();
    const watcher = await start(cwd, VITEST, "--watch");
    await eventually(() => expect(watcher.output).toContain("Waiting for file changes"));
    write(cwd, { "agent/skills/tea/SKILL.md": skill("Brew tea", "Steep.") });
    await eventually(() => expect(watcher.output).toContain("Got Steep."));
  });
});

test("skillc dev follows edits", async () => {
  const cwd = application();
  await expectToFollowEdits(
    cwd,
    await start(cwd, "node_modules/skillc/dist/cli.cjs", "dev", "--", "node", "server.js"),
  );
});
