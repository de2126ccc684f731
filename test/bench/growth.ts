/** Times each command at two sizes, ten times apart. A command that grows in line with its input scores 10 or less. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { interleave } from "./measure.js";
import { ratio } from "./report.js";
import { commitAll, writeWorkload } from "./workload.js";

const [SMALL, LARGE] = [300, 3000];

const MOCK_MODEL = `const reply = JSON.stringify({ choices: [{ message: { role: "assistant", content: "1. Where is my order?\\n2. I want a refund" } }] });
const server = require("node:http").createServer((request, response) =>
  request.resume().on("end", () => response.setHeader("content-type", "application/json").end(reply)));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

function put(file, value) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, JSON.stringify(value));
}

const range = (length) => Array.from({ length }, (_, index) => index);
function editAll(skills, size) {
  for (const index of range(size)) appendFileSync(`${skills}/skill-${index}/SKILL.md`, "One more line.\n");
}

/** Each of these prepares a project of `size` skills, and returns a function that times the command once. */
function commandsWith({ skillc, fresh }, modelUrl) {
  const agent = (size, options) => {
    const root = fresh();
    writeWorkload(root, { packaged: size, ...options });
    return root;
  };
  const library = (size) => {
    const root = path.join(agent(size), "agent");
    rmSync(`${root}/instructions.md`);
    commitAll(root);
    return root;
  };
  return {
    "`build` with includes and four profiles"(size) {
      const root = agent(size, { profiles: true });
      return () => skillc(root, "build", "--out", path.join(fresh(), "out"));
    },
    "`build --all`, with 30 skills to a project"(size) {
      const root = fresh();
      put(`${root}/package.json`, { workspaces: ["apps/*"] });
      for (const index of range(size / 30)) writeWorkload(`${root}/apps/${index}`, { packaged: 30 });
      return () => skillc(root, "build", "--all");
    },
    "`search`"(size) {
      const root = agent(size);
      return () => skillc(root, "search", "refund a customer");
    },
    "`examples`, with a mock model"(size) {
      const root = agent(size);
      return () =>
        rmSync(`${root}/agent/examples.yaml`, { force: true }) ??
        skillc(root, "examples", "--model", "mock", "--base-url", modelUrl);
    },
    "`eval`, with a case in each skill"(size) {
      const root = agent(size);
      for (const id of range(size))
        put(`${root}/agent/skills/skill-${id}/evals/evals.json`, { evals: [{ id, prompt: `Refund order ${id}` }] });
      return () => skillc(root, "eval");
    },
    "`lint` of a library"(size) {
      const root = library(size);
      return () => skillc(root, "lint");
    },
    "`diff --against` of a library, all edited"(size) {
      const root = library(size);
      editAll(`${root}/skills`, size);
      return () => skillc(root, "diff", "--against", "HEAD");
    },
    "`fork`"(size) {
      const root = agent(0);
      skillc(root, "add", `file://${library(size)}`);
      let forks = 0;
      return () => skillc(root, "fork", `skill-${forks++}`);
    },
    "`update`, merging a fork of as many files"(size) {
      const [root, upstream] = [agent(0), library(1)];
      const notes = (top, first, last) => {
        for (const index of range(size))
          writeFileSync(`${top}/skills/skill-0/references/${index}.md`, `${first}\n\nNote ${index}.\n\n${last}\n`);
      };
      notes(upstream, "First", "Last");
      commitAll(upstream);
      skillc(root, "add", `file://${upstream}`);
      skillc(root, "fork", "skill-0");
      notes(`${root}/agent`, "Ours", "Last");
      notes(upstream, "First", "Theirs");
      commitAll(upstream);
      return () => skillc(root, "update", "--dry-run");
    },
    "`release`, all edited"(size) {
      const [root, store] = [agent(size), fresh()];
      skillc(root, "release", "--keygen", "release.key");
      skillc(root, "release", store, "--key", "release.key", "--init");
      editAll(`${root}/agent/skills`, size);
      return () => {
        const copy = fresh();
        cpSync(store, copy, { recursive: true });
        return skillc(root, "release", copy, "--key", "release.key");
      };
    },
  };
}

export async function measureGrowth(bench) {
  const model = spawn(process.execPath, ["-e", MOCK_MODEL], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    const url = `http://127.0.0.1:${Number(await once(model.stdout, "data"))}/v1`;
    for (const [name, prepare] of Object.entries(commandsWith(bench, url))) {
      const times = await interleave(3, { small: prepare(SMALL), large: prepare(LARGE) });
      ratio(`${name}, 3,000 skills`, times.large, times.small, "300 skills");
    }
  } finally {
    model.kill();
  }
}
