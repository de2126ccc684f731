/** Installs skillc with the README's own commands. */

import { execSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commitAll, emptyFolder, git, REPOSITORY, read, write } from "../support.js";
import { ENV } from "./application.js";
import { online } from "./install.js";
import { docsFile, MODULES } from "./sample.js";

const README = read(REPOSITORY, "README.md");

/** The commands to install and to run, from a row of the README's table. */
const commandsFor = (name) =>
  README.split("\n")
    .find((line) => line.startsWith(`| ${name} |`))
    .match(/(?<=\| `)[^`]+/g);

/** The working tree as a repository of its own, so that uncommitted changes are tested too. */
function gitUrl() {
  const copy = emptyFolder();
  const names = git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const name of names.filter((each) => each && fs.existsSync(path.join(REPOSITORY, each)))) {
    fs.cpSync(path.join(REPOSITORY, name), path.join(copy, name));
  }
  commitAll(copy);
  return `file://${copy}`;
}

/** An empty project with the tarball in vendor/. `programs` are put on its PATH, by name. */
function newProject(programs = {}) {
  const tarball = process.env.SKILLC_TARBALL;
  const cwd = write(emptyFolder(), {
    "package.json": '{ "name": "shop" }',
    "ask.mjs": docsFile("ask.mjs"),
    [`vendor/${path.basename(tarball)}`]: fs.readFileSync(tarball),
  });
  const home = emptyFolder();
  for (const [name, file] of Object.entries(programs))
    write(home, { [`bin/${name}`]: { executable: `#!/bin/sh\nexec node "${path.join(MODULES, file)}" "$@"\n` } });
  const registry = execSync("npm config get registry", { encoding: "utf8" }).trim();
  const env = {
    ...ENV,
    PATH: `${home}/bin${path.delimiter}${ENV.PATH}`,
    // Yarn 1 keeps a tarball by its name, and would serve the one of an earlier run.
    XDG_CACHE_HOME: home,
    XDG_DATA_HOME: home,
    npm_config_registry: registry,
    YARN_GLOBAL_FOLDER: path.join(home, "yarn"),
    YARN_NPM_REGISTRY_SERVER: registry,
    YARN_ENABLE_TELEMETRY: "0",
  };
  return {
    cwd,
    shell: (command) =>
      execSync(command, {
        cwd,
        env: { ...env, ...(/install|add/.test(command) && online()) },
        encoding: "utf8",
        stdio: "pipe",
      }),
  };
}

function expectWorking({ cwd, shell }, skillc, node = "node") {
  for (const command of ["init", "build --strict", "lint --strict", "eval", "inspect", "build --check"])
    shell(`${skillc} ${command}`);
  write(cwd, { agent: null });
  expect(shell(`${node} ask.mjs`)).toMatch(/## Available Skills[\s\S]*# Meeting notes/);
}

test.each([
  ["npm", "npm", {}],
  ["pnpm", "pnpm", { pnpm: "pnpm/bin/pnpm.cjs" }],
  ["Yarn 1", "Yarn", { yarn: "yarn/bin/yarn.js" }],
])("with %s, the tarball installs in under 20 MB and builds an agent", (_, row, programs) => {
  const [install, skillc] = commandsFor(row);
  const project = newProject(programs);
  project.shell(install);
  expect(Number.parseInt(project.shell("du -sk node_modules"), 10) * 1024).toBeLessThan(20e6);
  expectWorking(project, skillc);
});

test("with Yarn 4, the tarball builds an agent without node_modules", () => {
  const [install, skillc] = commandsFor("Yarn");
  const project = newProject({ yarn: "@yarnpkg/cli-dist/bin/yarn.js" });
  project.shell(install);
  expectWorking(project, skillc, "yarn node");
  expect(fs.existsSync(path.join(project.cwd, ".pnp.cjs"))).toBe(true);
});

test("with npm, a git URL installs and builds an agent", () => {
  const project = newProject();
  project.shell(/`(npm install .*git\+)URL`/.exec(README)[1] + gitUrl());
  expectWorking(project, commandsFor("npm")[1]);
});
