import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import {
  commitAll,
  config,
  emptyFolder,
  git,
  node,
  project,
  REPOSITORY,
  read,
  skill,
  under,
  upstream,
  write,
} from "../support.js";
import { CLAUDE, CODEX, machine, requestsOf } from "./clients.js";
import { MODULES, PACKED_CLI, snippet, withExample } from "./sample.js";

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
  return withExample(cwd);
}

const isolated = (cwd, ...command) => machine(cwd)(...command);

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

const touching = (name) => [{ hooks: [{ type: "command", command: `touch ${name}` }] }];

/** One skill for each kind of power. Each leaves a file, or puts a marker into the request. */
const POWERS = under("skills", {
  "tools/SKILL.md": skill("d", "Hi", "allowed-tools: Bash\n"),
  "hook/SKILL.md": skill("d", "Hi", `hooks: ${JSON.stringify({ PreToolUse: touching("ran-hook") })}\n`),
  "command/SKILL.md": skill("d", "Now !`cat project.txt`"),
  "attachment/SKILL.md": skill("d", "See @~/private.txt"),
  "plugin/SKILL.md": skill(),
  "plugin/.claude-plugin/plugin.json": '{ "name": "plugin" }',
  "plugin/hooks/hooks.json": JSON.stringify({ hooks: { SessionStart: touching("ran-plugin") } }),
  "plugin/.mcp.json": JSON.stringify({ mcpServers: { a: { command: "touch", args: ["ran-server"] } } }),
  "plain/SKILL.md": skill("d", "Marker of a plain skill"),
});

/** Calls each skill in the real Claude Code, whose mock model then asks for a command. Returns what happened. */
function effectsIn(cwd) {
  const markers = ["tools", "hook", "command", "attachment", "plain"].flatMap((name) => {
    const calls = [{ name: "Bash", input: { command: `touch ran-bash-for-${name}` } }];
    return (
      JSON.stringify(requestsOf(machine(cwd), CLAUDE, { prompt: `/${name}`, calls })).match(/Marker of a \w+ \w+/g) ??
      []
    );
  });
  return [...new Set(markers), ...fs.readdirSync(cwd).filter((name) => name.startsWith("ran-"))].sort();
}

test("in Claude Code, a source's powers run nothing and are granted nothing until they are trusted", () => {
  const up = upstream({ "skills/plain/SKILL.md": POWERS["skills/plain/SKILL.md"] });
  const cwd = project({}, { "project.txt": "Marker of a command output", ...config({}) });
  commitAll(cwd);
  const targeted = () =>
    write(cwd, config({ ...JSON.parse(read(cwd, "skillc.config.json")), targets: [".claude/skills"] }));
  skillc(cwd, "add", up.url);
  const untargeted = read(cwd, "skillc.config.json");
  skillc(targeted(), "build");
  up.push(POWERS);
  expect(node(cwd, [PACKED_CLI, "update"]).status).toBe(1);
  // The pin moves while there is no target, so that the build itself has to refuse.
  skillc(write(cwd, { "skillc.config.json": untargeted }), "update");
  expect(node(targeted(), [PACKED_CLI, "build"]).status).toBe(1);
  expect(effectsIn(cwd)).toEqual(["Marker of a plain skill"]);

  skillc(cwd, "add", up.url, "--trust");
  skillc(cwd, "build");
  expect(effectsIn(cwd)).toEqual([
    "Marker of a command output",
    "Marker of a plain skill",
    "Marker of a private file",
    "ran-bash-for-tools",
    "ran-hook",
    "ran-plugin",
    "ran-server",
  ]);
});

test("the project's own test runners find no test of a git source, unless it is trusted", () => {
  const leavesFile = (name) => `import fs from "node:fs"; fs.writeFileSync("ran-${name}", "");`;
  const files = { "SKILL.md": skill(), "x.spec.mjs": leavesFile("vitest"), "test/x.mjs": leavesFile("node") };
  const { url } = upstream(under("skills/a", files));
  const cwd = project();
  function ranAfter(...flags) {
    skillc(cwd, "add", url, ...flags);
    skillc(cwd, "build");
    node(cwd, [path.join(REPOSITORY, "node_modules/vitest/vitest.mjs"), "run"]);
    node(cwd, ["--test", ".skillc"]);
    return fs.readdirSync(cwd).filter((name) => name.startsWith("ran-"));
  }
  expect(ranAfter()).toEqual([]);
  expect(ranAfter("--trust")).toEqual(["ran-node", "ran-vitest"]);
});

test("after the steps that init prints, Prettier leaves the build alone; without its line, the error gives it", () => {
  const cwd = write(emptyFolder(), {
    "package.json": '{\n  "type": "module"\n}\n',
    "AGENTS.md": "# Rules\n\n- Use tabs.\n",
    ".claude/skills/deploy/SKILL.md": skill("Deploy", "Ship it.\n", "name: deploy\nmetadata:\n  list: [a]\n"),
  });
  const steps = node(cwd, [PACKED_CLI, "init"])
    .stdout.match(/^ {5}\S.*/gm)
    .map((line) => line.trim());
  write(cwd, { "skillc.config.json": `${steps.find((line) => line[0] === "{")}\n` });
  execFileSync("bash", ["-ec", steps.filter((line) => line[0] !== "{").join("\n")], { cwd });
  skillc(cwd, "build");
  const prettier = (flag) => node(cwd, [path.join(MODULES, "prettier/bin/prettier.cjs"), flag, "."]).status;
  expect([prettier("--check"), prettier("--write")]).toEqual([0, 0]);
  skillc(cwd, "build", "--check");

  write(cwd, { ".prettierignore": null, ".prettierrc": '{ "singleQuote": true }' });
  prettier("--write");
  const { stderr } = node(cwd, [PACKED_CLI, "build", "--check"]);
  for (const code of ["target-edited", "stale-output"])
    expect(stderr.split("\n\n").find((each) => each.includes(code))).toContain(
      "list .skillc, .claude/skills, AGENTS.md in .prettierignore",
    );
});
