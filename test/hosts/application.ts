import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { dynamicModule, emptyFolder, project, serve, skill, skillModule, write } from "../support.js";
import { LOGO, MODULES } from "./sample.js";

export const LARGE = randomBytes(3 << 20);
// biome-ignore lint/suspicious/noTemplateCurlyInString: no bundler may take this for code
const TRICKY = "Say `${process.env.NODE_ENV}` and import.meta.env.MODE, \"typeof window\" and require('x') \\u0041.";

/** Vitest's own variables would put the tools in test mode. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(NODE_ENV|VITEST.*|TEST|MODE)$/.test(name))),
  NEXT_TELEMETRY_DISABLED: "1",
  TURBO_TELEMETRY_DISABLED: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
  NO_COLOR: "1",
};
export const SECRETS = { DB_URL: "db://production" };

const SKILLS = {
  "tea/SKILL.md": skill("Brew tea", "Boil water."),
  "tea/logo.png": LOGO,
  "tea/atlas.bin": LARGE,
  "policy.ts": skillModule("markdown: limit,", 'import { limit } from "../lib/policy.js";'),
  "plan.ts": dynamicModule(
    '(ctx) => ({ description: "The plan", markdown: () => [ctx.context.db.plan(), limit, wait].join(" ") })',
    'import "../lib/env.js"; import { limit } from "../lib/policy.js"; import wait from "../lib/wait.cjs";',
  ),
};

const OTHERS = {
  "package.json": JSON.stringify({ name: "shop", type: "module", dependencies: { ms: "*" } }),
  "agent/instructions.md": TRICKY,
  "agent/lib/policy.ts": 'export const limit = "€50";',
  "agent/lib/env.ts": 'if (!process.env.DB_URL) throw new Error("DB_URL is not set");',
  "agent/lib/wait.cjs": 'module.exports = require("node:path").basename(require("ms")(60000));',
  "answer.js": `import { createHash } from "node:crypto";
import { SkillcError } from "skillc";
import { agent } from "./.skillc/index.js";

export async function answer(url) {
  const session = await agent.session({ context: { db: { plan: () => "gold" } } });
  const tea = session.getSkill("tea");
  if (url.endsWith("?large")) return createHash("sha256").update(await tea.file("atlas.bin").bytes()).digest("hex");
  return {
    prompt: session.systemPrompt().split("\\n")[0],
    bodies: await Promise.all(session.skills.map(({ name }) => session.loadSkill(name))),
    logo: [...(await tea.file("logo.png").bytes())],
    isOneRuntime: await session.loadSkill("gone").catch((error) => error instanceof SkillcError),
  };
}`,
  "server.js": `import { createServer } from "node:http";
import { answer } from "./answer.js";

createServer((request, response) => {
  answer(request.url).catch(String).then((value) => response.end(JSON.stringify(value)));
}).listen(process.env.PORT, "127.0.0.1");`,
};

const ANSWER = { prompt: TRICKY, bodies: ["gold €50 1m", "€50", "Boil water."], logo: [...LOGO], isOneRuntime: true };

/** An application with an agent and a server. Its packages are links, unless they must lie inside it, as for Turbopack. */
export function application(files, { ownsPackages = false } = {}) {
  const cwd = project(SKILLS, { ...OTHERS, ...files });
  const modules = path.join(cwd, "node_modules");
  if (ownsPackages) {
    // Hard links, where the two folders are on one disk.
    if (spawnSync("cp", ["-al", MODULES, cwd]).status !== 0) execFileSync("cp", ["-a", MODULES, cwd]);
    return cwd;
  }
  fs.cpSync(path.join(MODULES, "skillc"), path.join(modules, "skillc"), { recursive: true });
  fs.cpSync(path.join(MODULES, "ms"), path.join(modules, "ms"), { recursive: true });
  for (const name of ["esbuild", "vite", "webpack"]) fs.symlinkSync(path.join(MODULES, name), path.join(modules, name));
  return cwd;
}

/** Runs Node to its end, without secrets. */
export function run(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, env: ENV, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

export async function eventually(check) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}

/** Starts Node on a server that takes its port from PORT, with secrets. It is stopped after the test. */
export async function start(cwd, ...args) {
  const { url, close } = await serve();
  close();
  // The registry is where `next dev` asks for its newest version.
  const env = { ...ENV, ...SECRETS, PORT: new URL(url).port, HOSTNAME: "127.0.0.1", npm_config_registry: url };
  const child = spawn(process.execPath, args, { cwd, env, detached: true });
  const server = { url, output: "", ask: async (query = "") => (await fetch(`${url}/${query}`)).json() };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      server.output += chunk;
    });
  }
  const ended = once(child, "exit");
  onTestFinished(async ({ task }) => {
    if (task.result.state === "fail") console.log(server.output);
    if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await ended;
  });
  return server;
}

/** Copies a folder of the application elsewhere, deletes the application, and checks all that the copy serves. */
export async function expectToServeAlone(cwd, folder, entry) {
  const target = emptyFolder();
  execFileSync("cp", ["-a", `${path.join(cwd, folder)}/.`, target]);
  fs.rmSync(cwd, { recursive: true });

  // With the large file's module set aside, a server that touched it before it is asked for would fail.
  const sample = LARGE.subarray(0, 300).toString("base64");
  const [holder, ...others] = fs
    .readdirSync(target, { recursive: true })
    .filter((name) => /\.[cm]?js$/.test(name) && !name.startsWith("node_modules/next/"))
    .map((name) => path.join(target, name))
    .filter((file) => fs.statSync(file).isFile() && fs.readFileSync(file).includes(sample));
  expect(others).toEqual([]);
  fs.renameSync(holder, `${holder}.aside`);
  const server = await start(target, entry);
  expect(await eventually(server.ask)).toEqual(ANSWER);
  fs.renameSync(`${holder}.aside`, holder);
  expect(await server.ask("?large")).toBe(createHash("sha256").update(LARGE).digest("hex"));
}

/** Edits the application's sources under a running server. */
export async function expectToFollowEdits(cwd, server) {
  const serves = (...bodies) => eventually(async () => expect((await server.ask()).bodies).toEqual(bodies));
  await serves(...ANSWER.bodies);
  write(cwd, { "agent/skills/tea/SKILL.md": skill("Brew tea", "Steep.") });
  await serves("gold €50 1m", "€50", "Steep.");
  write(cwd, { "agent/lib/policy.ts": 'export const limit = "€60";' });
  await serves("gold €60 1m", "€60", "Steep.");

  write(cwd, {
    "agent/lib/policy.ts": "\nexport const limit = ;",
    "agent/skills/tea/SKILL.md": skill("d", "Lost.", "tags: [a\n"),
  });
  await eventually(() => {
    expect(server.output).toContain("agent/lib/policy.ts:2:");
    expect(server.output).toContain("agent/skills/tea/SKILL.md:3:");
  });
  expect((await server.ask()).bodies).toEqual(["gold €60 1m", "€60", "Steep."]);

  write(cwd, {
    "agent/lib/policy.ts": 'export const limit = "€70";',
    "agent/skills/tea/SKILL.md": skill("d", "Mended."),
  });
  await serves("gold €70 1m", "€70", "Mended.");
  write(cwd, { "agent/skills/white.md": skill("White tea", "New.") });
  await serves("gold €70 1m", "€70", "Mended.", "New.");
}

export const BROKEN = { "agent/skills/tea/SKILL.md": skill("d", "b", "tags: [a\n") };
export const NAMES_THE_CURE = /skillc\/next, skillc\/vite, skillc\/esbuild or skillc\/webpack, or build with --bundle/;
