import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commitAll, emptyFolder, node, REPOSITORY, read, write } from "../support.js";
import { codeBlocks, DOCS, PACKED_CLI, WITH_HOSTS } from "./sample.js";

function exampleProject(files = {}) {
  const cwd = write(emptyFolder(), {
    "package.json": '{ "type": "module" }',
    ".gitignore": "node_modules",
    ...WITH_HOSTS,
  });
  fs.cpSync(path.join(REPOSITORY, "agent"), path.join(cwd, "agent"), { recursive: true });
  write(cwd, files);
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
    "tsconfig.json": JSON.stringify({ compilerOptions, include: ["*.ts", "agent"] }),
  });
  const { status, stdout } = spawnSync(path.join(REPOSITORY, "node_modules/.bin/tsc"), ["--pretty", "false"], {
    cwd,
    encoding: "utf8",
  });
  return { status, errors: stdout.split("\n").filter(Boolean) };
}

test("every TypeScript block of the docs, and the example agent, type-checks", () => {
  const blocks = codeBlocks("ts");
  expect(blocks.length).toBeGreaterThan(10);
  const files = Object.fromEntries(blocks.map((code, index) => [`block-${index}.ts`, code]));
  expect(typeErrors(files, { skipLibCheck: true })).toEqual({ status: 0, errors: [] });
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
  const cwd = exampleProject();
  commitAll(cwd);
  write(cwd, { "agent/lib/policy.ts": read(cwd, "agent/lib/policy.ts").replace("€50", "€500").replace("30", "60") });
  expect(codeBlocks("text")).toContain(node(cwd, [PACKED_CLI, "diff", "--against", "HEAD"]).stdout);
});

test("the config and the evals in the docs are valid", () => {
  const settings = codeBlocks("json").find((code) => code.includes("config.schema.json"));
  const evals = codeBlocks("yaml").find((code) => code.includes("expected_skills"));
  const cwd = write(exampleProject({ "skillc.config.json": settings, "team-skills/.gitkeep": "" }), {
    "agent/evals.yaml": evals,
  });
  expect(node(cwd, [PACKED_CLI, "eval"]).status).toBe(0);
});

test("links between pages lead somewhere", () => {
  const links = DOCS.flatMap((page) =>
    [
      ...read(REPOSITORY, page)
        .replace(/```[\s\S]*?```|`.*?`/g, "")
        .matchAll(/\]\((?!http)([^)#]+)/g),
    ].map(([, to]) => path.join(REPOSITORY, page, "..", to)),
  );
  expect([links.length > 10, links.filter((file) => !fs.existsSync(file))]).toEqual([true, []]);
});
