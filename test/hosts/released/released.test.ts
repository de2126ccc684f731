// What release 0.1 offered, on the packed package. Add to this with each release, and take nothing out.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import {
  commitAll,
  config,
  emptyFolder,
  node,
  REPOSITORY,
  read,
  serveJson,
  skill,
  until,
  write,
} from "../../support.js";
import { PACKED_CLI, WITH_HOSTS } from "../sample.js";

const SETTINGS = {
  $schema: "./node_modules/skillc/dist/config.schema.json",
  agent: "agent",
  out: ".skillc",
  bundle: false,
  skillDirs: ["shared"],
  exclude: ["draft.md"],
  allowRoots: [],
  rules: { "name-mismatch": "off" },
  budgets: { alwaysOn: 5000, skill: 5000 },
  moduleTimeoutMs: 60_000,
};

function fixture(files = {}) {
  const cwd = emptyFolder();
  fs.cpSync(path.join(REPOSITORY, "fixtures/complete/agent"), path.join(cwd, "agent"), { recursive: true });
  return write(cwd, {
    "package.json": '{ "type": "module" }',
    ".gitignore": "node_modules",
    "shared/draft.md": skill(),
    "agent/evals.yaml":
      "- { id: a, input: payroll, expected_skills: [payroll], tags: [t] }\n- { id: b, input: x, expected_tools: [y] }",
    "agent/subagents/auditor/evals.yaml": "- { id: c, input: ledger, expected_skills: [sample] }",
    ...config(SETTINGS),
    ...WITH_HOSTS,
    ...files,
  });
}

const run = (cwd, line, env) => node(cwd, [PACKED_CLI, ...line.split(" ")], env);

function start(cwd, line, env = {}) {
  const child = spawn(process.execPath, [PACKED_CLI, ...line.split(" ")], { cwd, env: { ...process.env, ...env } });
  onTestFinished(() => child.kill());
  const started = { child, printed: "" };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => {
      started.printed += chunk;
    });
  return started;
}

test("a program that uses every export and option type-checks and runs", () => {
  const typeRoots = [path.join(REPOSITORY, "node_modules/@types")];
  const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: ["node"], typeRoots };
  const cwd = fixture({
    "library.ts": read(import.meta.dirname, "library.ts"),
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["library.ts"] }),
  });
  expect(spawnSync(path.join(REPOSITORY, "node_modules/.bin/tsc"), { cwd, encoding: "utf8" }).stdout).toBe("");
  expect(node(cwd, ["library.js"])).toEqual({ status: 0, stdout: "done\n", stderr: "" });
});

test("every command takes its flags", () => {
  const cwd = fixture();
  run(cwd, "build --out old");
  commitAll(cwd);
  write(cwd, { "agent/skills/invoice.md": null });
  const steps = [
    ["--version", 0, /^\d+\.\d+\.\d+/],
    ["--help", 0, /Commands:/],
    ["build --check --format github", 1, /^::error file=.*stale-output/m],
    ["build agent --strict --format text", 0, /^Built 3 skills/],
    ["build --check --format json", 0, /"ok": true[\s\S]*"out": ".skillc"[\s\S]*"skills": 3[\s\S]*"written": 0/],
    ["build --bundle --out bundled", 0, /into bundled/],
    ["lint agent --format text", 0, /\[spec-violation\]/],
    ["lint --strict --format json", 1, /"ok": false[\s\S]*"code": "spec-violation"/],
    ["lint --format github", 0, /^::warning /],
    ["diff old .skillc --format text", 0, /invoice: skill removed/],
    [
      "diff old/manifest.json .skillc --fail-on breaking --format json",
      1,
      /"kind": "skill-removed",\s+"level": "breaking"/,
    ],
    ...["sensitive", "review", "info"].map((level) => [`diff old .skillc --fail-on ${level}`, 1, /removed/]),
    ["diff --against HEAD --agent agent --out old --format markdown", 0, /\*\*breaking\*\* `invoice`/],
    ["inspect --agent agent --format text", 0, /^Agent: 2 skills/],
    ["inspect payroll --format json", 0, /"text": "Run scripts/],
    ["inspect --subagent auditor/clerk --prompt", 0, /^Fetch papers/],
    ["inspect --html page.html", 0, /^Wrote page.html/],
    ["eval --tag t --tag u --format text", 0, /^1 passed, 0 failed$/m],
    ["eval --agent agent --subagent auditor --format json", 0, /"passed": 1/],
    ["export site --format text", 0, /^Exported 1 skill/],
    ["export site --strict --format json", 1, /"skill": "close-year"/],
    ["export other --agent agent --subagent auditor --strict", 0, /^Exported 1 skill/],
    ["init second", 0, /^Created second\/instructions.md/],
  ];
  for (const [line, status, printed] of steps) {
    expect(run(cwd, line), line).toMatchObject({ status, stdout: expect.stringMatching(printed) });
  }
  expect(run(cwd, "inspect", { SKILLC_SKILLS_DIR: "second/skills" }).stdout).toContain("meeting-notes");
});

test("build --watch", async () => {
  const cwd = fixture();
  const watching = start(cwd, "build --watch --format json");
  await until(() => watching.printed.includes("Watching"));
  write(cwd, { "agent/skills/new.md": skill() });
  await until(() => watching.printed.includes("skills/new"));
  expect(JSON.parse(watching.printed.trim().split("\n").at(-1)).changes).toContain("wrote skills/new/SKILL.md");
});

test("eval with a model", async () => {
  const models = [];
  const server = await serveJson(({ model }) => models.push(model) && { choices: [{ message: { content: "No" } }] });
  onTestFinished(server.close);
  const line = `eval --tag t --model mock --base-url ${server.url} --api-key-env KEY --timeout 30`;
  expect(await once(start(fixture(), line, { KEY: "key" }).child, "close")).toEqual([1, null]);
  expect(models).toEqual(["mock"]);
});

test.each(["--from .skillc", "--agent agent"])("serve %s, at /mcp", async (source) => {
  const cwd = fixture();
  run(cwd, "build");
  const serving = start(
    cwd,
    `serve ${source} --subagent auditor --http 0 --host 127.0.0.1 --allow-host skills.example`,
  );
  await until(() => serving.printed.includes("/mcp"));
  const headers = {
    host: "skills.example",
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const asked = request(/http:\S+/.exec(serving.printed)[0], { method: "POST", headers });
  const [response] = await once(asked.end('{ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }'), "response");
  expect(Buffer.concat(await response.toArray()).toString()).toContain("**sample**");
});
