/**
 * Follows each page of the docs from top to bottom, as a reader would, in a project with the packed package installed.
 *
 * - `sh` is run, and must exit 0. A `text` block right after it must be its output.
 * - `ts` and `js` are type-checked by docs.test.ts. One that starts with `// name` is also saved here as that file.
 * - `json` is saved as skillc.config.json, and must build.
 * - Any other block, or one that means something else, needs a test that gets it with `snippet(page, marker)`.
 */

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import {
  commitAll,
  emptyFolder,
  git,
  githubAt,
  REPOSITORY,
  read,
  serve,
  serveJson,
  skill,
  under,
  upstream,
  write,
} from "../support.js";
import { ENV, eventually } from "./application.js";
import { npm } from "./install.js";
import { BLOCKS, DOCS, MODULES, snippet, withExample, withExampleVariables } from "./sample.js";

/** These lines are started, and left running once they are `READY`. A later `localhost:PORT` means that server. */
const SERVER = /^(.*\b(?:skillc dev|skillc serve|next dev)\b.*)$/m;
const READY = /Serving \d+ skills|Ready in/;

const SERVER_JS = `import { agent } from "./.skillc/index.js";
console.log("Serving", (await agent.session()).skills.length, "skills");
setInterval(() => {}, 1000);`;

/** An AI SDK model that loads a skill which it sees in the catalogue, and then answers with the skill's first step. */
const MODEL_JS = `export const model = {
  specificationVersion: "v3",
  async doGenerate({ prompt }) {
    const seen = JSON.stringify(prompt);
    const text = /List the decisions/.exec(seen)?.[0];
    const input = JSON.stringify({ name: /\\*\\*(meeting[\\w-]*)/.exec(seen)[1] });
    const part = text ? { type: "text", text } : { type: "tool-call", toolCallId: "1", toolName: "load_skill", input };
    const finishReason = { unified: text ? "stop" : "tool-calls" };
    return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  },
};`;

/** A Chat Completions model that passes the cases of evals.md. */
function evalModel({ messages }) {
  const steps = [
    ["load_skill", { name: "refunds" }],
    ["read_skill_file", { name: "refunds", path: "references/reasons.md" }],
  ];
  if (messages.length === 1) return { choices: [{ message: { content: "1. How do I do this?" } }] };
  const done = messages.filter(({ role }) => role === "tool").length;
  const [name, input] = (messages[1].content.includes("damaged") && steps[done]) || [];
  const call = { id: `${done}`, type: "function", function: { name, arguments: JSON.stringify(input) } };
  return { choices: [{ message: name ? { tool_calls: [call] } : { content: "What is your order number?" } }] };
}

/** The `files` and the script `before` that a page takes for granted, a script to run `after` it, and what all that `prints`. */
const PAGES = {
  "README.md": { after: "node ask.mjs", prints: ["**pdf**", "# Meeting notes", ".skillc.us"] },
  "docs/authoring.md": {
    files: { "agent/skills/forecast.md": snippet("docs/authoring.md", "weather forecast") },
    after: "npx --no skillc inspect release",
    prints: ["Ask which city", "- scripts/tag.sh"],
  },
  "docs/cli.md": { files: { "team-skills/tone.md": skill() }, prints: ["Built 3 skills"] },
  "docs/coding-agents.md": {
    files: {
      "skillc.config.json": snippet("docs/coding-agents.md", "targets"),
      ".claude/skills/deploy/SKILL.md": skill("Deploy the shop"),
      "AGENTS.md": "Use tabs.\n",
    },
    after: "cat .claude/skills/deploy/SKILL.md AGENTS.md",
    prints: ["Deploy the shop", "Use tabs."],
  },
  "docs/deploying.md": {
    files: { "model.js": MODEL_JS },
    // Turbopack wants its packages inside the project. Hard links spare the copy, where both are on one disk.
    before: `rm -r node_modules; cp -al "${MODULES}" . || cp -a "${MODULES}" .`,
    prints: ['{"text":"List the decisions","loaded":["meeting-notes"]}', "Serving 2 skills"],
  },
  "docs/evals.md": {
    files: {
      "agent/evals.yaml": snippet("docs/evals.md", "expected_skills"),
      "agent/examples.yaml": snippet("docs/evals.md", "# model-written"),
    },
    after: "cat agent/examples.yaml; npx --no skillc search tracking moved",
    prints: ["2 passed", "lost-parcel  parcel", "tracking, moved", "brewing: [] # none"],
  },
  "docs/live.md": {
    before: `node -e 'c = require("./skillc.config.json"); c.profiles = { us: {} }; fs.writeFileSync("skillc.config.json", JSON.stringify(c))'`,
    after: "git status --short",
    prints: ["+Sign off with", "-Sign off with", 'to "us"', "?? store/"],
  },
  "docs/manifest.md": { prints: ["'refunds'"] },
  "docs/publishing.md": {
    after: "ls public/.well-known/agent-skills/index.json plugin/plugin.json zips/refunds.zip",
    prints: ["over MCP on stdio"],
  },
  "docs/review.md": {
    before: "echo 'Be kind.' >> agent/instructions.md",
    after: "git ls-files",
    prints: ["+Be kind.", ".skillc/manifest.json"],
  },
  "docs/sources.md": {
    after: "git status --short",
    prints: ["xlsx", "gains 2 skills", 'Copied "pdf"', "AM skillc.lock"],
  },
  "docs/variants.md": {
    files: {
      "agent/skills/refunds": null,
      "agent/skills/refunds.md": snippet("docs/variants.md", "store's own policy"),
      "agent/lib/tone.md": "Be kind.\n",
    },
    after: "npx --no skillc build; ls .skillc*/skills/withdrawal/*; npx --no skillc inspect --prompt --profile us",
    prints: [
      "Be kind.\n\nMention the store's own policy.\n",
      ".skillc/skills/withdrawal/SKILL.md\nYou",
      "Refund up to $50",
    ],
  },
  "docs/tenants.md": { prints: ["**discounts**: Quote this tenant's discounts"] },
};

const CLAIMED = fs
  .readdirSync(import.meta.dirname)
  .filter((name) => name.endsWith(".test.ts"))
  .flatMap((name) => [...read(import.meta.dirname, name).matchAll(/\bsnippet\(\s*"([^"]+)",\s*"([^"]+)",?\s*\)/g)])
  .map(([, page, marker]) => snippet(page, marker));

/** What is done with a block. `undefined` means that nothing covers it. */
function useOf({ page, language, code, file }, index) {
  const previous = BLOCKS[index - 1];
  if (language === "sh") return "run";
  if (language === "ts" || language === "js") return file ? "save" : "elsewhere";
  if (CLAIMED.includes(code)) return "elsewhere";
  if (language === "json") return "configure";
  if (language === "text" && previous?.page === page && previous.language === "sh") return "compare";
}

const STEPS = BLOCKS.map((block, index) => ({ ...block, use: useOf(block, index) }));

test("every fenced block has a test", () => {
  expect(STEPS.filter(({ use }) => !use).map(({ place }) => place)).toEqual([]);
});

const commandsIn = (text) => text.split(/&&|\|\||\n/).map((command) => command.replace(/(^|\s)#.*/, "").trim());
const IN_CI = commandsIn(read(REPOSITORY, ".ci/run")).filter((command) => command.startsWith("npm "));
/** .ci/run runs the commands that are meant for a clone of skillc, such as `npm ci` and `npm test`. */
const isRunElsewhere = (line) => commandsIn(line).every((command) => IN_CI.includes(command));

let installed: string;
beforeAll(() => {
  const tarball = `vendor/${path.basename(process.env.SKILLC_TARBALL)}`;
  installed = write(emptyFolder(), {
    "package.json": '{ "name": "shop", "type": "module" }',
    ".gitignore": "node_modules\n",
    "server.js": SERVER_JS,
    [tarball]: fs.readFileSync(process.env.SKILLC_TARBALL),
  });
  npm(installed, "install", `./${tarball}`);
}, 240_000);

/** A clone with the example agent, unless the page starts with `skillc init`. */
function readersProject(steps, files = {}) {
  const cwd = emptyFolder();
  execFileSync("cp", ["-a", `${installed}/.`, cwd]);
  if (steps.some(({ code }) => code.includes("skillc init"))) write(cwd, files);
  else withExampleVariables(write(withExample(cwd), files));
  commitAll(cwd);
  git(cwd, "update-ref", "refs/remotes/origin/main", "HEAD");
  return cwd;
}

/** Gives a function that runs a script and returns its output. GitHub is a folder, and `localhost` a mock model. */
async function terminalIn(cwd) {
  const github = emptyFolder();
  const skills = ["pdf", "docx", "xlsx"].map((name) => [`${name}/SKILL.md`, skill(`Fill in ${name} files`)]);
  upstream(under("skills", Object.fromEntries(skills)), path.join(github, "anthropics/skills"));
  const model = await serveJson(evalModel);
  onTestFinished(model.close);
  const env = { ...ENV, ...githubAt(github), GIT_ALLOW_PROTOCOL: "file", npm_config_yes: "false", OPENAI_API_KEY: "" };
  git(cwd, "config", "user.name", "Test");
  git(cwd, "config", "user.email", "test@example.com");
  let localhost = model.url;

  function launch(script, more) {
    const local = script.replace(/http:\/\/localhost:\d+/g, localhost);
    const child = spawn("bash", ["-eo", "pipefail", "-c", local], { cwd, env: { ...env, ...more }, detached: true });
    const run = { output: "", ended: once(child, "close") };
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        run.output += chunk;
      });
    }
    onTestFinished(async () => {
      if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, "SIGKILL");
      await run.ended;
    });
    return run;
  }

  async function runToEnd(script) {
    const run = launch(script);
    expect(await run.ended, `${script}\n${run.output}`).toEqual([0, null]);
    return run.output;
  }

  async function startServer(line) {
    const free = await serve();
    free.close();
    localhost = free.url;
    // The registry is where `next dev` asks for its newest version.
    const run = launch(line, { PORT: new URL(localhost).port, npm_config_registry: localhost });
    await eventually(() => expect(run.output, line).toMatch(READY));
    return run.output;
  }

  return async (script = "") => {
    const lines = script.split("\n").filter((line) => !isRunElsewhere(line));
    let output = "";
    for (const part of lines.join("\n").split(SERVER)) {
      if (part.trim()) output += await (SERVER.test(part) ? startServer(part) : runToEnd(part));
    }
    return output;
  };
}

const stepsOf = (page) => STEPS.filter((step) => step.page === page);
const isFollowed = (page) => page in PAGES || stepsOf(page).some(({ use }) => use === "run" || use === "configure");

test.each(DOCS.filter(isFollowed))("a reader can follow %s", async (page) => {
  const { files, before, after, prints = [] } = PAGES[page] ?? {};
  const cwd = readersProject(stepsOf(page), files);
  const shell = await terminalIn(cwd);
  const outputs = [await shell(before)];
  for (const { use, code, file, place } of stepsOf(page)) {
    if (use === "save") write(cwd, { [file]: code });
    if (use === "run") outputs.push(await shell(code));
    if (use === "compare")
      expect(outputs.at(-1).replace(/\d+ ms/g, "N ms"), place).toBe(code.replace(/\d+ ms/g, "N ms"));
    if (use === "configure") {
      withExampleVariables(write(cwd, { "skillc.config.json": code }));
      outputs.push(await shell("npx --no skillc build"));
    }
  }
  outputs.push(await shell(after));
  for (const text of prints) expect(outputs.join("")).toContain(text);
});
