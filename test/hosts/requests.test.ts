/** Runs the real Claude Code and Codex against a mock model, and looks at what that model would get. */

import path from "node:path";
import { describe, expect, test } from "vitest";
import { CLAUDE_CODE, CODEX as CODEX_LIMITS } from "../../compiler/core/model/clients.js";
import { commitAll, config, emptyFolder, node, project, read, skill, skillModule, write } from "../support.js";
import { CLAUDE, CODEX, machine, requestsOf, runOn } from "./clients.js";
import { MODULES, PACKED_CLI, snippet } from "./sample.js";

const INSTRUCTIONS = "Answer as a tea merchant.";
const SKILLS = { brewing: "Brew any leaf", refunds: "Give money back", labels: "Print a label" };

function skillc(cwd, ...args) {
  const { status, stdout, stderr } = node(cwd, [PACKED_CLI, ...args]);
  expect(status, stderr).toBe(0);
  return stdout + stderr;
}

function shop(others) {
  const cwd = project(
    {
      "brewing/SKILL.md": skill(SKILLS.brewing, "Use 75 degrees."),
      "refunds.md": skill(SKILLS.refunds),
      "labels.ts": skillModule().replace("A module", SKILLS.labels),
    },
    {
      "package.json": '{ "name": "shop", "version": "1.0.0", "type": "module" }',
      "agent/instructions.md": INSTRUCTIONS,
      "agent/subagents/auditor/instructions.md": snippet("docs/authoring.md", "tools: Read, Grep"),
      "agent/subagents/thinker/instructions.md": "Only think.",
      "agent/subagents/thinker/agent.ts": 'export default { description: "Thinks", tools: [], model: "openai/gpt-5" };',
      ...others,
    },
  );
  commitAll(cwd);
  return cwd;
}

const textOf = (request) => JSON.stringify(request);
function expectToHold(request, ...texts) {
  expect(texts.flat().filter((text) => !textOf(request).includes(text))).toEqual([]);
}

/** The model and the tools of the request that Claude Code makes for a subagent. */
function asSubagent(on, name, prompt) {
  const calls = [{ name: "Agent", input: { subagent_type: name, description: "Task", prompt: "Go" } }];
  const [first, ...others] = requestsOf(on, CLAUDE, { calls });
  const { model, tools = [] } = others.find(({ system }) => textOf(system).includes(prompt));
  return [model === first.model ? "inherited" : model.split("-")[1], tools.map((tool) => tool.name).sort()];
}

test("the limits are those of the versions that are tested", () => {
  const versionOf = (name) => JSON.parse(read(MODULES, name, "package.json")).version;
  expect(["@anthropic-ai/claude-code", "@openai/codex"].map(versionOf)).toEqual([
    CLAUDE_CODE.version,
    CODEX_LIMITS.version,
  ]);
});

describe("by way of targets", () => {
  const targets = { "skillc.config.json": snippet("docs/coding-agents.md", "targets") };

  test("both get the instructions and every skill, and a subagent only its tools", () => {
    const cwd = shop(targets);
    skillc(cwd, "build", "--strict");
    const on = machine(cwd);
    expectToHold(
      requestsOf(on, CLAUDE)[0],
      INSTRUCTIONS,
      Object.entries(SKILLS).map((pair) => `- ${pair.join(": ")}`),
    );
    expectToHold(
      requestsOf(on, CODEX)[0],
      INSTRUCTIONS,
      Object.keys(SKILLS).map((name) => `${name}/SKILL.md`),
    );
    expect(asSubagent(on, "auditor", "Check the books")).toEqual(["haiku", ["Grep", "Read"]]);
    expect(asSubagent(on, "thinker", "Only think")).toEqual(["inherited", []]);
  });

  test.each([
    [CLAUDE_CODE.name, CLAUDE, ".claude/skills", 108, 120, []],
    [CODEX_LIMITS.name, CODEX, ".agents/skills", 82, 92, ["--disable", "omit_skill_descriptions"]],
  ])("the build warns when %s would cut the list of skills", (_, client, target, fitting, tooMany, args) => {
    const outcomes = [fitting, tooMany].map((count) => {
      const descriptions = Array.from({ length: count }, (_, n) => `${`Case ${n} `.padEnd(196, "word ")}end.`);
      const cwd = project(
        Object.fromEntries(descriptions.map((text, n) => [`s${100 + n}.md`, skill(text)])),
        config({ targets: [target] }),
      );
      const warns = skillc(cwd, "build").includes("client-limit");
      const request = textOf(requestsOf(machine(cwd), client, { args })[0]);
      return { warns, isCut: descriptions.some((text) => !request.includes(text)) };
    });
    expect(outcomes).toEqual([false, true].map((is) => ({ warns: is, isCut: is })));
  });

  test.each([0, 200])("the build warns when Codex would cut AGENTS.md: %i bytes more", (more) => {
    const cwd = shop({ ...targets, "AGENTS.md": "x".repeat(CODEX_LIMITS.instructionBytes - 170 + more) });
    const warns = skillc(cwd, "build").includes("client-limit");
    expect([warns, !textOf(requestsOf(machine(cwd), CODEX)[0]).includes(INSTRUCTIONS)]).toEqual([more > 0, more > 0]);
  });

  test("a skill hides the command of its name, as the build says", () => {
    const cwd = shop({ ...targets, ".claude/commands/brewing.md": "Use a samovar." });
    expect(skillc(cwd, "build")).toContain("hidden-command");
    expect(textOf(requestsOf(machine(cwd), CLAUDE, { prompt: "/brewing" })[0]).match(/Use (75|a samovar)/g)).toEqual([
      "Use 75",
    ]);
  });
});

describe("by way of serve", () => {
  const server = ["--", process.execPath, PACKED_CLI, "serve"];

  test("Claude Code gets the instructions and every skill, and loads one", () => {
    const on = machine(shop());
    runOn(on, CLAUDE, "mcp", "add", "shop", ...server);
    const calls = [{ name: "mcp__shop__load_skill", input: { name: "brewing" } }];
    const [first, second] = requestsOf(on, CLAUDE, { calls, args: ["--allowedTools", calls[0].name] });
    expect(first.tools.map(({ name }) => name)).toContain("ToolSearch");
    expectToHold(
      first,
      INSTRUCTIONS,
      Object.entries(SKILLS).map(([name, text]) => `**${name}**: ${text}`),
    );
    expectToHold(second, "Use 75 degrees.");
  });

  test("Codex is told of every skill and how to find it, and loads one", () => {
    const on = machine(shop());
    runOn(on, CODEX, "mcp", "add", "shop", ...server);
    const calls = [
      'ALL_TOOLS.filter(({ name }) => name.endsWith("load_skill"))',
      'await tools.mcp__shop__load_skill({ name: "brewing" })',
    ].map((code) => ({ type: "custom_tool_call", name: "exec", input: `text(${code})` }));
    // Otherwise its first request may go out before a slow machine has started the server.
    const [first, second, third] = requestsOf(on, CODEX, { calls, args: ["-c", "mcp_servers.shop.required=true"] });
    expectToHold(first, "`load_skill`", "Skills: brewing, labels, refunds.");
    expectToHold(second, INSTRUCTIONS, Object.values(SKILLS));
    expectToHold(third, "Use 75 degrees.");
  });
});

describe("by way of a plugin", () => {
  function exported() {
    const cwd = shop();
    const exportAgain = (files = {}) => skillc(write(cwd, files), "export", "plugin", "--as", "plugin");
    exportAgain();
    return { on: machine(emptyFolder()), folder: path.join(cwd, "plugin"), exportAgain };
  }
  const CUPS = { "agent/skills/cups.md": skill("Sell cups") };

  test("Claude Code installs it, gets every skill, limits a subagent, and sees an update", () => {
    const { on, folder, exportAgain } = exported();
    runOn(on, CLAUDE, "plugin", "marketplace", "add", folder);
    runOn(on, CLAUDE, "plugin", "install", "shop@shop");
    expectToHold(
      requestsOf(on, CLAUDE)[0],
      Object.entries(SKILLS).map((pair) => `- shop:${pair.join(": ")}`),
    );
    expect(asSubagent(on, "shop:auditor", "Check the books")).toEqual(["haiku", ["Grep", "Read"]]);
    exportAgain(CUPS);
    runOn(on, CLAUDE, "plugin", "marketplace", "update", "shop");
    expect(runOn(on, CLAUDE, "plugin", "update", "shop@shop")).toMatch(/updated from 1\.0\.0\+g\w+ to 1\.0\.0\+g/);
    expectToHold(requestsOf(on, CLAUDE)[0], "- shop:cups: Sell cups");
  });

  test("Codex installs it, gets every skill, and sees an update", () => {
    const { on, folder, exportAgain } = exported();
    runOn(on, CODEX, "plugin", "marketplace", "add", folder);
    runOn(on, CODEX, "plugin", "add", "shop@shop");
    expectToHold(
      requestsOf(on, CODEX)[0],
      Object.keys(SKILLS).map((name) => `- shop:${name}:`),
    );
    exportAgain(CUPS);
    runOn(on, CODEX, "plugin", "add", "shop@shop");
    expectToHold(requestsOf(on, CODEX)[0], "- shop:cups:");
  });
});
