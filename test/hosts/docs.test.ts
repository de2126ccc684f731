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
    ...files,
  });
  fs.cpSync(path.join(REPOSITORY, "agent"), path.join(cwd, "agent"), { recursive: true });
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

test("a misspelt name is a type error, and the package's own types need nothing else", () => {
  const { errors } = typeErrors({
    "use.ts": `import { agent } from "./.skillc/index.js";
import { writeWorkspace } from "skillc/node";
import type { ErrorCode, SearchResult, SkillHandle, TurnOptions } from "skillc"; import type { Compiler } from "skillc/compiler";
import "skillc/mcp";
const session = await agent.session({ skills: { extra: { description: "d", markdown: "m" } } });
await Promise.all([session.loadSkill("refunds"), session.loadSkill("extra"), writeWorkspace(session, "dir")]);
await session.loadSkill("refnuds");
await (await agent.subagent("catalogue-writer").session()).loadSkill("refunds");
agent.subagent("writer");
(await agent.session()).getSkill("refnuds");`,
  });
  expect(errors.map((error) => error.split(",")[0])).toEqual(["use.ts(7", "use.ts(8", "use.ts(9", "use.ts(10"]);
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
