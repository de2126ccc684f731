import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { emptyFolder, git, githubAt, read, skill, skillModule, under, upstream, write } from "../support.js";
import { npm } from "./install.js";
import { snippet } from "./sample.js";

/** A project with the packed package, and a shell in which GitHub is a folder that has anthropics/skills. */
function newcomer(...packages) {
  const home = emptyFolder();
  const skills = Object.fromEntries(
    ["pdf", "docx", "xlsx"].map((name) => [`${name}/SKILL.md`, skill(`Fill in ${name} files`, "Open the file.\n")]),
  );
  const remote = upstream(under("skills", skills), path.join(home, "anthropics/skills"));
  git(remote.folder, "branch", "-M", "main");
  const cwd = write(path.join(home, "app"), { "package.json": "{}" });
  npm(cwd, "install", "--install-links", process.env.SKILLC_TARBALL, ...packages);
  const env = {
    ...process.env,
    PATH: `${path.join(cwd, "node_modules/.bin")}${path.delimiter}${process.env.PATH}`,
    SKILLC_CACHE_DIR: emptyFolder(),
    ...githubAt(home),
  };
  const shell = (script) => spawnSync("sh", ["-ec", script], { cwd, env, encoding: "utf8" });
  expect(shell("git init; skillc init").status).toBe(0);
  return { home, cwd, remote, shell };
}

const sourcesOf = ({ skills }) =>
  skills.filter(({ source }) => source.includes(":")).map(({ name, source }) => `${name} ${source}`);
const manifestOf = (cwd) => JSON.parse(read(cwd, ".skillc/manifest.json"));

test("the docs' commands add two skills, and their report of an update is real", () => {
  const { cwd, remote, shell } = newcomer();
  expect(shell(snippet("docs/sources.md", "--list"))).toMatchObject({ status: 0 });
  expect(sourcesOf(manifestOf(cwd))).toEqual([
    "docx anthropics:skills/docx/SKILL.md",
    "pdf anthropics:skills/pdf/SKILL.md",
  ]);

  const lock = read(cwd, "skillc.lock");
  remote.push({
    "skills/pdf/SKILL.md": skill("Fill in pdf files", "Open the file.\nThen run scripts/fill.sh.\n"),
    "skills/pdf/scripts/fill.sh": "echo filling the form\n",
  });
  const { status, stdout } = shell("skillc update --fail-on sensitive");
  expect(status).toBe(1);
  expect(stdout).toBe(snippet("docs/sources.md", "file added"));
  expect(read(cwd, "skillc.lock")).toBe(lock);
});

test("the docs' config takes skills from git, from a package that npm installed, and from a folder, with the docs' lock", () => {
  const house = write(emptyFolder(), {
    "package.json": '{ "name": "@acme/skills", "version": "1.0.0", "exports": {} }',
    "skills/refunds/SKILL.md": skill("Refunds"),
    "skills/shipping/SKILL.md": skill("Shipping"),
  });
  const { home, cwd, remote, shell } = newcomer(house);
  write(home, { "team-skills/tone.ts": skillModule() });
  write(cwd, {
    "skillc.config.json": snippet("docs/sources.md", "house-refunds"),
    "agent/subagents/researcher/instructions.md": "Look things up.",
  });
  expect(shell("skillc update --keep-pins; skillc build --offline")).toMatchObject({ status: 0 });
  expect(sourcesOf(manifestOf(cwd))).toEqual([
    "docx anthropic:skills/docx/SKILL.md",
    "house-refunds house:skills/refunds/SKILL.md",
    "pdf anthropic:skills/pdf/SKILL.md",
    "tone team:tone.ts",
  ]);
  expect(sourcesOf(manifestOf(cwd).subagents[0])).toEqual(["tone team:tone.ts"]);
  const lock = read(cwd, "skillc.lock").replace(/\b[0-9a-f]{64}\b/g, "…");
  expect(lock.replace(remote.head(), "<commit>")).toBe(snippet("docs/sources.md", "<commit>"));
});
