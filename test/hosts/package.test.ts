import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { commitAll, emptyFolder, git, node, REPOSITORY, write } from "../support.js";
import { npm } from "./install.js";
import { docsFile, sampleProject } from "./sample.js";

/** The working tree as a repository of its own, so that uncommitted changes are tested too. */
function gitUrl() {
  const copy = emptyFolder();
  const names = git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const name of names.filter((each) => each && fs.existsSync(path.join(REPOSITORY, each)))) {
    fs.cpSync(path.join(REPOSITORY, name), path.join(copy, name));
  }
  commitAll(copy);
  return `git+file://${copy}`;
}

test.each([
  ["a tarball", () => process.env.SKILLC_TARBALL],
  ["a git URL", gitUrl],
])("installed from %s, the author's loop works, and the output needs no sources", (_, source) => {
  const cwd = write(emptyFolder(), { "package.json": "{}", "ask.mjs": docsFile("ask.mjs") });
  npm(cwd, "install", source());
  for (const command of ["init", "build --strict", "lint --strict", "eval", "inspect", "build --check"]) {
    execFileSync("npx", ["--no", "skillc", ...command.split(" ")], { cwd });
  }
  write(cwd, { agent: null });
  expect(node(emptyFolder(), [path.join(cwd, "ask.mjs")]).stdout).toMatch(/## Available Skills[\s\S]*# Meeting notes/);
  expect(
    Number.parseInt(execFileSync("du", ["-sk", "node_modules"], { cwd, encoding: "utf8" }), 10) * 1024,
  ).toBeLessThan(30e6);
});

test("the public API is exactly this", async () => {
  const exported = {};
  for (const entry of [
    "",
    "/node",
    "/compiler",
    "/openai",
    "/anthropic",
    "/mcp",
    "/extensions",
    "/markdown",
    "/next",
    "/vite",
    "/esbuild",
    "/webpack",
  ]) {
    exported[`skillc${entry}`] = Object.keys(await import(`skillc${entry}`))
      .sort()
      .join(" ");
  }
  expect(exported).toEqual({
    skillc: "SkillcError createAgent defineAgent defineDynamic defineInstructions defineSkill fetchAgent",
    "skillc/node": "loadAgent localRunner writeWorkspace",
    "skillc/extensions": "defineTool scripts semanticSearch telemetry",
    "skillc/compiler":
      "CompileError UsageError build compile compileAgent createCompiler diff discoverSkills readSkill",
    "skillc/openai": "chatTools responsesTools",
    "skillc/anthropic": "messagesTools",
    "skillc/mcp": "mcpHandler",
    "skillc/markdown": "parseSkill",
    "skillc/next": "withSkillc",
    "skillc/vite": "default module.exports",
    "skillc/esbuild": "default module.exports",
    "skillc/webpack": "default module.exports",
  });
});

test("every entry throws the one SkillcError", () => {
  const script = `import { SkillcError } from "skillc";
import { compileAgent, diff } from "skillc/compiler";
import { loadAgent } from "skillc/node";
const failures = [loadAgent("gone"), diff("gone", "gone"), compileAgent().then((agent) => agent.subagent("gone"))];
for (const { reason } of await Promise.allSettled(failures)) console.log("is", reason instanceof SkillcError);`;
  const { stdout } = node(write(sampleProject(), { "main.mjs": script }), ["main.mjs"]);
  expect(stdout.match(/^is .*/gm)).toEqual(["is true", "is true", "is true"]);
});

test.each(["esm", "cjs"])("the compiler in an application's %s bundle says to leave it external", (format) => {
  const cwd = write(sampleProject(), {
    "main.js": 'import("skillc/compiler").then(({ build }) => build()).then(({ ok }) => ok, String).then(console.log);',
  });
  const outfile = `dist/main.${format === "esm" ? "mjs" : "cjs"}`;
  const options = { absWorkingDir: cwd, entryPoints: ["main.js"], bundle: true, platform: "node", format, outfile };
  buildSync({ ...options, logLevel: "silent" });
  expect(node(cwd, [outfile]).stdout).toMatch(/^UsageError: .*leave "skillc" external/);
  buildSync({ ...options, external: ["skillc"] });
  expect(node(cwd, [outfile]).stdout).toBe("true\n");
});
