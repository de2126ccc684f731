import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const REPOSITORY = path.resolve(import.meta.dirname, "..");
export const CLI = path.join(REPOSITORY, "dist/cli.cjs");

/** The folders made so far, for clean-up.ts. */
export const madeFolders = [];

export function emptyFolder() {
  madeFolders.push(fs.mkdtempSync(path.join(process.env.SKILLC_TEST_DIR, "case-")));
  return madeFolders.at(-1);
}

/** Writes files below `root`. A value is text, bytes, `{ link }`, `{ executable }`, or `null` to delete the path. */
export function write(root, files) {
  for (const [name, value] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (value === null) fs.rmSync(file, { recursive: true });
    else if (typeof value === "string" || value instanceof Uint8Array) fs.writeFileSync(file, value);
    else if (value.link) fs.symlinkSync(value.link, file);
    else fs.writeFileSync(file, value.executable, { mode: 0o755 });
  }
  return root;
}

export const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, value]) => [`${folder}/${name}`, value]));

/** Creates a project with instructions. `skills` go in agent/skills/, and `others` are relative to the root. */
export const project = (skills = {}, others = {}) =>
  write(emptyFolder(), {
    "package.json": '{ "type": "module" }',
    "agent/instructions.md": "Be brief.\n",
    ...under("agent/skills", skills),
    ...others,
  });

export const WITH_SKILLC = { "node_modules/skillc": { link: REPOSITORY } };
export const config = (settings) => ({ "skillc.config.json": JSON.stringify(settings, null, 2) });

export const skill = (description = "Brew tea", body = "Boil water.\n", more = "") =>
  `---\ndescription: ${description}\n${more}---\n\n${body}`;

export const skillModule = (fields = "", before = "") =>
  `import { defineSkill } from "skillc";\n${before}\nexport default defineSkill({\n  description: "A module",\n  markdown: "Body",\n  ${fields}\n});\n`;

export const dynamicModule = (resolver, before = "") =>
  `import { defineDynamic, defineInstructions, defineSkill } from "skillc";\n${before}\nexport default defineDynamic(${resolver});\n`;

export const manySkills = (count, body = "Body") =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [
      [`s${n}/SKILL.md`, skill(`Case ${n}`, `${body} ${n}\n`)],
      [`s${n}/references/a.md`, `${body} file ${n}\n`],
    ]).flat(),
  );

/** Returns every file with its content and executable bit, and every empty folder. */
export function snapshot(folder, prefix = "") {
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  if (entries.length === 0) return { [`${prefix}.`]: "empty" };
  const found = {};
  for (const entry of entries) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) Object.assign(found, snapshot(file, `${prefix}${entry.name}/`));
    else if (entry.isSymbolicLink()) found[prefix + entry.name] = `link to ${fs.readlinkSync(file)}`;
    else found[prefix + entry.name] = (fs.statSync(file).mode & 0o100 ? "x:" : "") + fs.readFileSync(file, "latin1");
  }
  return found;
}

export const read = (...names) => fs.readFileSync(path.join(...names), "utf8");

/** Summarises diagnostics, such as "error not-utf8 tea.md:3". Paths are relative to agent/skills/. */
export const brief = ({ diagnostics }) =>
  diagnostics.map(
    ({ severity, code, file, line }) =>
      `${severity} ${code} ${file.replace("agent/skills/", "")}${line ? `:${line}` : ""}`,
  );

export function node(cwd, args, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 28 };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  return { status, stdout, stderr };
}

/** Runs the built CLI in a process of its own. Where the process is not what is tested, use `skillc` of cli.ts. */
export const spawnSkillc = (cwd, ...args) => node(cwd, [CLI, ...args]);

/** Starts the CLI and leaves it running. */
export function launch(cwd, args, { env = {}, nodeArgs = [] } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], { cwd, env: { ...process.env, ...env } });
  const run = { child, stdout: "", stderr: "", ended: once(child, "close").then(([code, signal]) => code ?? signal) };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (chunk) => {
      run[stream] += chunk;
    });
  }
  return run;
}

export async function until(isDone, what = "the condition") {
  for (let tries = 0; tries < 1500; tries++) {
    if (await isDone()) return;
    await sleep(20);
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** Without the last setting, each commit would start a second process. */
const GIT_SETTINGS = [
  "user.name=Test",
  "user.email=test@example.com",
  "commit.gpgsign=false",
  "maintenance.auto=false",
];

export const git = (cwd, ...args) =>
  execFileSync("git", [...GIT_SETTINGS.flatMap((each) => ["-c", each]), ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  });

export function commitAll(cwd) {
  if (!fs.existsSync(path.join(cwd, ".git"))) git(cwd, "init", "-b", "main");
  git(cwd, "add", "-A");
  git(cwd, "commit", "--allow-empty", "-m", "step");
}

/** Creates a repository to use as a git source. `push` commits more changes. */
export function upstream(files, folder = path.join(emptyFolder(), "collection")) {
  const push = (more) => commitAll(write(folder, more));
  push(files);
  return { folder, url: `file://${folder}`, push, head: () => git(folder, "rev-parse", "HEAD").trim() };
}

/** Returns environment variables that make git look for GitHub's repositories in a local folder. */
export const githubAt = (folder) => ({
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: `url.file://${folder}/.insteadOf`,
  GIT_CONFIG_VALUE_0: "https://github.com/",
});

export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

export const serveFolder = (folder, onRequest = () => {}) =>
  serve((request, response) => {
    const name = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
    if (onRequest(name, response)) return;
    fs.readFile(path.join(folder, name), (error, bytes) => response.writeHead(error ? 404 : 200).end(bytes));
  });

/** Starts a JSON server. `answer` takes each request's body, and returns the reply's body or an HTTP status. */
export const serveJson = (answer) =>
  serve(async (request, response) => {
    const reply = await answer(JSON.parse(Buffer.concat(await request.toArray())));
    const status = typeof reply === "number" ? reply : 200;
    response
      .writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" })
      .end(JSON.stringify(reply));
  });

/** Runs the CLI after a CommonJS script that may replace functions of `fs`, which is in scope. */
export function skillcWith(script, cwd, args, env = {}) {
  const folder = write(emptyFolder(), { "preload.cjs": `const fs = require("node:fs");\n${script}` });
  return node(cwd, ["--require", path.join(folder, "preload.cjs"), CLI, ...args], env);
}

export const outputIn = (cwd) => snapshot(path.join(cwd, ".skillc"));

/** Summarises a diff's changes, such as "review body-changed tea". */
export const short = ({ changes }) =>
  changes.map((each) =>
    [each.level, each.kind, each.subagent, each.skill, each.path, each.field].filter(Boolean).join(" "),
  );

/** Generates lines of made-up words. The same seed gives the same text. */
export function prose(seed, lineCount = 12) {
  let state = seed + 1;
  const word = () => {
    state = (state * 48271) % 2147483647;
    return (state % 99991).toString(36);
  };
  return Array.from({ length: lineCount }, () => `${Array.from({ length: 8 }, word).join(" ")}\n`).join("");
}

/**
 * Returns the files of installed packages and their lockfile, given a major version for each name. Each package exports
 * `text` and has a skill, and both show its version.
 */
export function installed(versions) {
  const packages = Object.entries(versions).map(([name, version]) => [
    `node_modules/${name}`,
    { version: `${version}.0.0` },
  ]);
  return Object.assign(
    { "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(packages) }, null, 2) },
    ...Object.entries(versions).map(([name, version]) =>
      under(`node_modules/${name}`, {
        "package.json": JSON.stringify({ name, version: `${version}.0.0` }),
        "index.js": `exports.text = "${name} ${version}";`,
        "skills/p.md": skill(`From ${name}`, `Version ${version}`),
      }),
    ),
  );
}
