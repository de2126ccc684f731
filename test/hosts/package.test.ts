import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { node, write } from "../support.js";
import { sampleProject } from "./sample.js";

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

test("skillc/variables says that it works only in a build", async () => {
  await expect(import("skillc/variables")).rejects.toThrow("only in a module that skillc builds");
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
