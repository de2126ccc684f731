import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { emptyFolder, serve, skill, write } from "../support.js";
import { application, ENV, eventually, run, start } from "./application.js";
import { docsFile, PACKED_CLI } from "./sample.js";
import { bundleWorker, startWorker } from "./workerd.js";

const ANSWER = `import { agent } from "./live.js";
const open = () => agent.session({ context: { db: { plan: () => "gold" } } });
let kept;
export async function answer(url) {
  const session = await open();
  kept ??= session;
  if (url.includes("kept")) return kept.getSkill("tea").file("heat.md").text();
  return [await session.buildId(), await session.loadSkill("tea"), await session.loadSkill("plan")];
}`;

const tea = (word) => ({ "agent/skills/tea/SKILL.md": skill("Brew tea", word), "agent/skills/tea/heat.md": word });

/** Starts a store behind Python's static server, and returns its settings and a function that releases to it. */
async function storeFor(cwd) {
  const [store, key] = [emptyFolder(), path.join(emptyFolder(), "release.key")];
  async function skillc(...args) {
    const child = spawn(process.execPath, [PACKED_CLI, "release", ...args, "--format", "json"], { cwd, env: ENV });
    const output = Buffer.concat(await child.stdout.toArray()).toString();
    expect(JSON.parse(output).ok, output).toBe(true);
    return JSON.parse(output);
  }
  const { publicKey } = await skillc("--keygen", key);
  const { url, close } = await serve();
  close();
  const server = spawn("python3", ["-m", "http.server", new URL(url).port, "--bind", "127.0.0.1"], {
    cwd: store,
    stdio: "ignore",
  });
  onTestFinished(() => server.kill() && once(server, "exit"));
  await eventually(() => fetch(url));
  const release = async (...args) => (await skillc(store, "--key", key, ...args)).build;
  return { release, settings: { STORE_URL: url, STORE_PUBLIC_KEY: publicKey, STORE_REFRESH_MS: "200" } };
}

/** Releases an edit and rolls it back, while four clients keep asking. */
async function expectToFollow(cwd, release, first, ask) {
  const [answers, failures] = [[], []];
  let isAsking = true;
  const clients = Array.from({ length: 4 }, async () => {
    while (isAsking) {
      await ask("").then(
        (answer) => answers.push(answer),
        (error) => failures.push(error),
      );
      await sleep(10);
    }
  });
  onTestFinished(() => {
    isAsking = false;
  });
  const serves = (...answer) => eventually(() => expect(answers.at(-1)).toEqual([...answer, "gold €50 1m"]));
  await serves(first, "First");
  write(cwd, tea("Second"));
  const second = await release();
  await serves(second, "Second");
  expect(await ask("?kept")).toBe("First");
  await release("--build", first);
  await serves(first, "First");
  isAsking = false;
  await Promise.all(clients);
  expect(failures).toEqual([]);
  expect(new Set(answers.map(([id, body]) => `${id} ${body}`))).toEqual(
    new Set([`${first} First`, `${second} Second`]),
  );
}

test("a standalone Next.js server moves to a release and back", async () => {
  const cwd = application(
    {
      ...tea("Deployed"),
      "live.js": docsFile("live.js"),
      "answer.js": ANSWER,
      "next.config.mjs": docsFile("next.config.mjs").replace("{}", '{ output: "standalone" }'),
      "app/route.js": `import { answer } from "../answer.js";
export const GET = async (request) => Response.json(await answer(request.url));`,
    },
    { ownsPackages: true },
  );
  const { release, settings } = await storeFor(cwd);
  write(cwd, {
    ".env": Object.entries(settings)
      .map((pair) => pair.join("="))
      .join("\n"),
  });
  const { status, output } = run(cwd, "node_modules/next/dist/bin/next", "build");
  expect(status, output).toBe(0);
  write(cwd, tea("First"));
  const first = await release("--init");
  const server = await start(path.join(cwd, ".next/standalone"), "server.js");
  await eventually(server.ask);
  await expectToFollow(cwd, release, first, server.ask);
  expect(server.output).not.toMatch(/store-failed|release-refused/);
});

test.each([
  ["with", 'import { waitUntil } from "cloudflare:workers";', "waitUntil,"],
  ["without", "", ""],
])("a worker in workerd moves to a release and back, %s waitUntil", async (_, importLine, option) => {
  const cwd = application({
    ...tea("Deployed"),
    "agent/lib/env.ts": "",
    "agent/lib/wait.cjs": 'module.exports = "1m";',
    "live.js": importLine + docsFile("live.js").replace("fallback:", `${option} fallback:`),
    "answer.js": ANSWER,
    "worker.js": `import { answer } from "./answer.js";
export default { fetch: async (request) => Response.json(await answer(request.url)) };`,
  });
  const { release, settings } = await storeFor(cwd);
  expect(run(cwd, PACKED_CLI, "build", "--bundle").status).toBe(0);
  const script = bundleWorker(cwd, {
    external: ["cloudflare:workers"],
    define: { "process.env": JSON.stringify(settings) },
  });
  write(cwd, tea("First"));
  const first = await release("--init");
  const logs = [];
  const worker = startWorker(script, {
    compatibilityDate: "2025-09-01",
    handleStructuredLogs: ({ message }) => void logs.push(message),
  });
  const ask = async (query) => (await worker.dispatchFetch(`http://localhost/${query}`)).json();
  await ask("");
  await expectToFollow(cwd, release, first, ask);
  expect(logs).toEqual([]);
});
