import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import {
  commitAll,
  config,
  emptyFolder,
  node,
  outputIn,
  REPOSITORY,
  read,
  skill,
  skillModule,
  write,
} from "../support.js";
import { BLOCKS, DOCS, PACKED_CLI, snippet, WITH_HOSTS, withExample, withExampleVariables } from "./sample.js";

function exampleProject(files = {}) {
  const cwd = write(emptyFolder(), {
    "package.json": '{ "type": "module" }',
    ".gitignore": "node_modules",
    ...WITH_HOSTS,
  });
  withExampleVariables(write(withExample(cwd), files));
  expect(node(cwd, [PACKED_CLI, "build", "--strict"]).status).toBe(0);
  return cwd;
}

function typeErrors(files, options = {}) {
  const typeRoots = [path.join(REPOSITORY, "node_modules/@types")];
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    typeRoots,
    ...options,
  };
  const cwd = exampleProject({
    ...files,
    "tsconfig.json": JSON.stringify({ compilerOptions, include: ["*.ts", "*.js", "agent", "nested"] }),
  });
  const { status, stdout } = spawnSync(path.join(REPOSITORY, "node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd,
    encoding: "utf8",
  });
  return { status, errors: stdout.split("\n").filter(Boolean) };
}

/** Each block lies as deep as the file that it names, so that its relative imports resolve. */
function blocksAsFiles(language) {
  const blocks = BLOCKS.filter((block) => block.language === language);
  expect(blocks.length).toBeGreaterThan(5);
  const nameOf = ({ place, file = "" }) =>
    `${"nested/".repeat(file.split("/").length - 1)}${place.replace(/\W/g, "-")}.${language}`;
  return Object.fromEntries(blocks.map((block) => [nameOf(block), block.code]));
}

test("every TypeScript block of the docs, and the example agent, type-checks", () => {
  expect(typeErrors(blocksAsFiles("ts"), { skipLibCheck: true })).toEqual({ status: 0, errors: [] });
});

test("every JavaScript block of the docs type-checks", () => {
  const readersOwn = {
    "model.d.ts": 'export declare const model: import("ai").LanguageModel;',
    "acme.d.ts": 'declare module "@acme/skills/delivery"; declare module "express";',
  };
  const options = { skipLibCheck: true, allowJs: true, checkJs: true, noImplicitAny: false };
  expect(typeErrors({ ...blocksAsFiles("js"), ...readersOwn }, options)).toEqual({ status: 0, errors: [] });
});

test("without dynamic skills a misspelt name is a type error, and the package's own types need nothing else", () => {
  const { errors } = typeErrors({
    "agent/skills/wholesale.ts": null,
    "use.ts": `import { agent } from "./.skillc/index.js";
import { writeWorkspace } from "skillc/node";
import type { ErrorCode, SearchResult, SkillHandle, TurnOptions } from "skillc"; import type { Compiler } from "skillc/compiler";
import "skillc/mcp"; import "skillc/markdown"; import "skillc/next";
const session = await agent.session({ skills: { extra: { description: "d", markdown: "m" } } });
await Promise.all([session.loadSkill("refunds"), session.loadSkill("extra"), writeWorkspace(session, "dir")]);
await session.loadSkill("refnuds");
await (await agent.subagent("catalogue-writer").session()).loadSkill("refunds");
agent.subagent("writer");
(await agent.session()).getSkill("refnuds");`,
  });
  expect(errors.map((error) => error.split(",")[0])).toEqual(["use.ts(7", "use.ts(8", "use.ts(9", "use.ts(10"]);
});

test("a dynamic name is accepted, and a wrong context is not", () => {
  const { errors } = typeErrors({
    "use.ts": `import { defineDynamic, defineSkill } from "skillc";
import { agent } from "./.skillc/index.js";
declare module "skillc" { interface Register { context: { db: { body(name: string): Promise<string> } } } }
const session = await agent.session({ context: { db: { body: async () => "" } } });
await session.loadSkill("from-a-map");
defineDynamic((ctx) => ({ tone: defineSkill({ description: "d", markdown: () => ctx.context.db.body("tone") }) }));
defineSkill({ description: "d", markdown: "Eager" }).markdown?.trim();
await agent.session({ context: { db: 5 } });
await session.nextTurn({ context: {} });
defineDynamic((ctx) => ctx.context.cache);
await (await agent.subagent("catalogue-writer").session()).loadSkill("from-a-map");`,
  });
  expect([...new Set(errors.flatMap((error) => /^use\.ts\((\d+)/.exec(error)?.[1] ?? []))]).toEqual([
    "8",
    "9",
    "10",
    "11",
  ]);
});

test("each plugin has the type that its bundler wants", () => {
  const config = `import type { BuildOptions } from "esbuild";
import type { NextConfig } from "next";
import forEsbuild from "skillc/esbuild";
import { withSkillc } from "skillc/next";
import forVite from "skillc/vite";
import forWebpack from "skillc/webpack";
import type { UserConfig } from "vite";
import type { Configuration } from "webpack";
const base: NextConfig = { output: "standalone" };
export const next: Promise<NextConfig>[] = [withSkillc(base), withSkillc(async () => base, { strict: true })].map((each) => each(""));
export const others: [BuildOptions, UserConfig, Configuration] = [{ plugins: [forEsbuild()] }, { plugins: [forVite()] }, { plugins: [forWebpack()] }];`;
  expect(typeErrors({ "config.ts": config }, { skipLibCheck: true })).toEqual({ status: 0, errors: [] });
});

test("the README's diff report is real", () => {
  const settings = read(REPOSITORY, "skillc.config.json");
  const cwd = exampleProject({ "skillc.config.json": settings });
  commitAll(cwd);
  write(cwd, {
    "agent/lib/apology.md": read(cwd, "agent/lib/apology.md").replace("once", "twice"),
  });
  expect(node(cwd, [PACKED_CLI, "diff", "--against", "HEAD"]).stdout).toBe(snippet("README.md", "On load"));
});

/** The paths in a drawing of a folder, where indentation shows nesting and a comment follows each name. */
function pathsIn(tree) {
  const parents = [];
  return [...tree.matchAll(/^( *)(\S+)/gm)].map(([, indent, name]) => {
    parents.splice(indent.length / 2, Number.POSITIVE_INFINITY, name);
    return parents.join("");
  });
}

test("the drawing of the agent folder builds to what its comments say", () => {
  const contents = { ".md": skill(), ".ts": skillModule(), ".sh": "ls\n", ".yaml": "[]" };
  const files = pathsIn(snippet("docs/authoring.md", "subagents/"))
    .filter((name) => !name.endsWith("/"))
    .map((name) => [name, name.includes("instructions") ? "Be brief." : contents[path.extname(name)]]);
  const cwd = write(emptyFolder(), {
    ...Object.fromEntries(files),
    "agent/subagents/writer/instructions.md": "Write.",
    "agent/examples.yaml": "forecast: [Will it rain?]",
  });
  expect(node(cwd, [PACKED_CLI, "build", "--strict"])).toMatchObject({ status: 0 });
  expect(JSON.parse(read(cwd, ".skillc/manifest.json"))).toMatchObject({
    instructions: [{ source: "agent/instructions.md" }, { source: "agent/instructions/tone.md" }],
    skills: [
      { name: "forecast" },
      { name: "payroll", category: "finance" },
      { name: "release" },
      { name: "research", files: [{ path: "SKILL.md" }, { path: "scripts/find.sh" }] },
    ],
    subagents: [{ name: "writer" }],
  });
});

test("the drawing of the output has all that a build writes, and no more", () => {
  const written = Object.keys(outputIn(exampleProject(config({ indexBodies: true })))).map((name) =>
    `.skillc/${name}`
      .replace(/(?<=^\.skillc\/skills\/).*/, "<name>/")
      .replace(/(?<=subagents\/).*?\/(.*?\/).*/, "<name>/$1"),
  );
  expect(new Set([".skillc/", ...written])).toEqual(new Set(pathsIn(snippet("docs/manifest.md", "index.d.ts"))));
});

test("the drawing of the architecture names real folders", () => {
  const folders = snippet("docs/architecture.md", "evaluate/").match(/(?<=^ *)\w+(?=\/)/gm);
  const real = ["compiler", "runtime"].flatMap((top) => [
    top,
    ...fs.readdirSync(path.join(REPOSITORY, top), { recursive: true }),
  ]);
  expect(real.map((name) => path.basename(name))).toEqual(expect.arrayContaining(folders));
});

const proseOf = (page) => read(REPOSITORY, page).replace(/```[\s\S]*?```/g, "");

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("links lead to a file and a heading that exist", () => {
  const links = DOCS.flatMap((page) =>
    [
      ...proseOf(page)
        .replace(/`.*?`/g, "")
        .matchAll(/\]\((?!http)([^)#]*)#?([^)]*)/g),
    ].map(([, to, anchor]) => ({
      page,
      target: to ? path.join(page, "..", to) : page,
      anchor,
    })),
  );
  const isBroken = ({ target, anchor }) =>
    !fs.existsSync(path.join(REPOSITORY, target)) || (anchor && !anchorsOf(target).includes(anchor));
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter(isBroken)).toEqual([]);
});
