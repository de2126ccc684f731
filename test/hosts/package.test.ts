import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commitAll, emptyFolder, git, node, REPOSITORY, write } from "../support.js";
import { npm } from "./install.js";
import { docsFile } from "./sample.js";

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
  for (const entry of ["", "/node", "/compiler", "/openai", "/anthropic", "/mcp"]) {
    exported[`skillc${entry}`] = Object.keys(await import(`skillc${entry}`))
      .sort()
      .join(" ");
  }
  expect(exported).toEqual({
    skillc: "SkillcError createAgent defineAgent defineDynamic defineInstructions defineSkill fetchAgent",
    "skillc/node": "loadAgent writeWorkspace",
    "skillc/compiler": "build compile diff discoverSkills readSkill",
    "skillc/openai": "chatTools responsesTools",
    "skillc/anthropic": "messagesTools",
    "skillc/mcp": "mcpHandler",
  });
});
