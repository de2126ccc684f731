import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { commitAll, emptyFolder, git, node, REPOSITORY, skill, write } from "../support.js";
import { MODULES, PACKED_CLI, snippet } from "./sample.js";

const CODEX = path.join(MODULES, "@openai/codex/bin/codex.js");
const CLAUDE = path.join(MODULES, "@anthropic-ai/claude-code/cli-wrapper.cjs");
const AWKWARD = 'Rules: "cards" --- and #1 </x>';

const skillc = (cwd, ...args) => expect(node(cwd, [PACKED_CLI, ...args])).toMatchObject({ status: 0 });

function example() {
  const cwd = write(emptyFolder(), {
    "package.json": '{ "type": "module" }',
    "skillc.config.json": snippet("docs/coding-agents.md", "targets"),
    "agent/skills/awkward.md": skill(
      `'${AWKWARD}'`,
      "Body",
      "tags: [a, b]\nargument-hint: x\nmetadata: { a: { b: [1] } }\n",
    ),
    "agent/skills/by-hand-only.md": skill("Only when asked", "Body", "disable-model-invocation: true\n"),
    ".agents/skills/hand-written/SKILL.md": skill("Mine", "Body", "name: hand-written\n"),
  });
  fs.cpSync(path.join(REPOSITORY, "agent"), path.join(cwd, "agent"), { recursive: true });
  return cwd;
}

/** Arguments for a run with no network, no account and no telemetry. */
function isolated(cwd, ...command) {
  const HOME = write(emptyFolder(), { ".codex/config.toml": "[analytics]\nenabled = false\n" });
  const env = { HOME, PATH: process.env.PATH, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  return [
    "unshare",
    ["-rn", process.execPath, ...command],
    { cwd, env, encoding: "utf8", timeout: 90_000, killSignal: "SIGKILL" },
  ];
}

async function codexSkills(cwd) {
  const [program, args, options] = isolated(cwd, CODEX, "app-server");
  const child = spawn(program, args, { ...options, detached: true, stdio: ["pipe", "pipe", "ignore"] });
  onTestFinished(() => process.kill(-child.pid, "SIGKILL"));
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "0" } } });
  send({ method: "initialized" });
  send({ id: 2, method: "skills/list", params: { cwds: [cwd] } });
  for await (const line of createInterface(child.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 2) return result.data[0];
  }
}

test("in a fresh clone, --check passes, Codex lists the skills, and its model sees all but the manual-only one", async () => {
  const origin = example();
  skillc(origin, "build", "--strict");
  commitAll(origin);
  const cwd = path.join(emptyFolder(), "clone");
  git(origin, "clone", ".", cwd);
  skillc(cwd, "build", "--check");

  const { skills, errors } = await codexSkills(cwd);
  const own = skills.filter(({ scope }) => scope === "repo");
  expect(errors).toEqual([]);
  expect(own.map(({ name }) => name).sort()).toEqual([
    "awkward",
    "brewing",
    "by-hand-only",
    "hand-written",
    "lost-parcel",
    "refunds",
    "returns",
  ]);
  expect(own.find(({ name }) => name === "awkward").description).toBe(AWKWARD);

  const prompt = spawnSync(...isolated(cwd, CODEX, "debug", "prompt-input", "Hello")).stdout;
  expect(prompt).toContain("- returns:");
  expect(prompt).toContain("Hand over to a person when more than");
  expect(prompt).not.toContain("by-hand-only");
});

test("Claude Code's validator accepts the plugin and the targets", () => {
  const cwd = example();
  skillc(cwd, "export", "plugin", "--as", "plugin", "--name", "tea-shop");
  skillc(cwd, "build");
  const validate = (folder) => spawnSync(...isolated(cwd, CLAUDE, "plugin", "validate", "--strict", folder));
  expect(validate("plugin")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/tea-shop:returns[\s\S]*tea-shop:catalogue-writer/),
  });
  for (const folder of [".claude/skills", ".claude/agents"]) expect(validate(folder)).toMatchObject({ status: 0 });
});

test("the specification's validator accepts every exported skill", () => {
  const cwd = example();
  skillc(cwd, "export", "plugin", "--as", "plugin");
  const names = fs.readdirSync(path.join(cwd, "plugin/skills"));
  expect(names).toHaveLength(5);
  for (const name of names) {
    expect(spawnSync("agentskills", ["validate", `plugin/skills/${name}`], { cwd, encoding: "utf8" })).toMatchObject({
      status: 0,
    });
  }
});
