import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { build } from "../../compiler/index.js";
import { loadAgent } from "../../runtime/adapters/node.js";
import { liveAgent } from "../../runtime/live/index.js";
import { newKey, releasing, tea } from "../releases.js";
import {
  config,
  dynamicModule,
  manySkills,
  node,
  REPOSITORY,
  read,
  serveFolder,
  skill,
  snapshot,
  until,
  WITH_SKILLC,
  write,
} from "../support.js";

const POINTER = "channels/stable.json";
const teaOf = async (agent) => (await agent.session()).loadSkill("tea");

/** Deploys and releases a project, and serves its store. `intercept` may answer a request in the store's place. */
async function fleet(skills, others) {
  const own = await releasing(skills, others);
  const fallback = await loadAgent((await build({ cwd: own.cwd })).out);
  const state = { ...own, fallback, first: await own.release("--init"), errors: [], requests: [], intercept() {} };
  const server = await serveFolder(
    own.store,
    (name, response) => state.requests.push(name) && state.intercept(name, response),
  );
  onTestFinished(server.close);
  const onError = (error) =>
    state.errors.push(`${error.code} ${error.message.replace(server.url, "").replace(/[\da-f]{64}/, "…")}`);
  const open = (options) => liveAgent(server.url, { publicKey: own.publicKey, fallback, onError, ...options });
  const edit = (word, ...args) => write(own.cwd, tea(word)) && own.release(...args);
  return Object.assign(state, { server, open, edit });
}

test("a new session gets the newest build, and an earlier one keeps its own, with the store gone", async () => {
  const { open, edit, release, first, server, errors, fallback } = await fleet(
    {},
    { "agent/subagents/helper/instructions.md": "Help" },
  );
  const agent = await open();
  const helper = agent.subagent("helper");
  expect([first, await agent.buildId()]).toEqual(Array(2).fill(await fallback.buildId()));
  const sessions = [await agent.session()];
  const second = await edit("two");
  for (const next of [() => edit("three"), () => release("--build", second), () => server.close()]) {
    await agent.refresh();
    sessions.push(await agent.session());
    await next();
  }
  const texts = await Promise.all(sessions.map((each) => each.getSkill("tea").file("heat.md").text()));
  expect(texts).toEqual(["one heat", "two heat", "three heat", "two heat"]);
  expect([await sessions[0].buildId(), await helper.buildId(), errors]).toEqual([first, second, []]);
});

const changePointer = (store, change) => {
  const pointer = JSON.parse(read(store, POINTER));
  change(pointer);
  write(store, { [POINTER]: JSON.stringify(pointer) });
};
const storedWith = (store, text) => Object.entries(snapshot(store)).find(([, content]) => content === text)[0];

function pour(response) {
  const more = () => response.destroyed || response.write(Buffer.alloc(1024, " "), more);
  return more() || true;
}

/** Each gets a fleet that serves "two", and whose store has "three" too. */
const FAULTS = {
  "is down": [({ server }) => server.close(), "store-failed Cannot fetch /channels/stable.json: no answer."],
  fails: [
    (state) => Object.assign(state, { intercept: (_, response) => response.writeHead(503).end() }),
    /^store-failed .*: HTTP 503/,
  ],
  "is slow": [
    (state) => Object.assign(state, { intercept: () => true }),
    /^store-failed .*stable.json: no answer in time/,
  ],
  "stalls in a body": [
    (state) => Object.assign(state, { intercept: (name, response) => name.includes("files") && response.write("t") }),
    /^store-failed .*files\/…: no answer in time/,
  ],
  ...Object.fromEntries(
    ["channels", "builds", "files"].map((folder) => [
      `sends an endless body from ${folder}/`,
      [
        (state) => Object.assign(state, { intercept: (name, response) => name.includes(folder) && pour(response) }),
        new RegExp(`^store-failed .*${folder}/.*: more than \\d+ bytes`),
      ],
    ]),
  ),
  "has the pointer before the files": [
    ({ store }) => write(store, { files: null }),
    /^store-failed .*files\/…: HTTP 404/,
  ],
  "has the pointer before the manifest": [
    ({ store }) => write(store, { builds: null }),
    /^store-failed .*builds.*: HTTP 404/,
  ],
  "has an altered file": [
    ({ store }) => write(store, { [storedWith(store, "three heat")]: "three heaT" }),
    "release-refused /files/… is not what was released.",
  ],
  "has an altered manifest": [
    ({ store }, id) =>
      write(store, { [`builds/${id}.json`]: read(store, `builds/${id}.json`).replace("Brew", "Burn") }),
    "release-refused /builds/….json is not what was released.",
  ],
  "has a page for a pointer": [({ store }) => write(store, { [POINTER]: "<html>" }), /^release-refused .* is damaged/],
  "has a pointer of a later format": [
    ({ store }) => changePointer(store, ({ release }) => release.version++),
    /newer skillc/,
  ],
  "has no signature": [
    ({ store }) => changePointer(store, (pointer) => delete pointer.signature),
    /^release-refused .* has no signature/,
  ],
  "has an altered pointer": [
    ({ store }) => changePointer(store, ({ release }) => Object.assign(release, { time: "2100-01-01T00:00:00.000Z" })),
    /^release-refused .* is not signed by a key/,
  ],
  "has another key's signature": [
    async ({ release }) => release("--key", (await newKey()).key, "--new-key"),
    /^release-refused .* is not signed by a key/,
  ],
  "serves an old pointer": [
    ({ store, oldest }) => write(store, { [POINTER]: oldest }),
    /^release-refused .* a newer one has been seen/,
  ],
  "serves another channel's pointer": [
    async ({ store, release }) =>
      (await release("--channel", "beta", "--init")) && write(store, { [POINTER]: read(store, "channels/beta.json") }),
    /^release-refused .* is meant for the channel "beta"/,
  ],
  "serves another profile": [
    ({ cwd, store, release }) =>
      write(cwd, config({ profiles: { us: {} } })) &&
      write(store, { [POINTER]: null }) &&
      release("--profile", "us", "--init"),
    /^release-refused .* is of the profile "us", and not "default"/,
  ],
  "has a build that needs other dynamic code": [
    ({ cwd, release }) => write(cwd, { "agent/skills/own.ts": dynamicModule("() => null") }) && release(),
    /^release-refused .* needs dynamic code that `fallback` lacks: agent\/skills\/own.ts/,
  ],
};

test.each(Object.keys(FAULTS))(
  "where the store %s, the last good build serves and onError is told once",
  async (name) => {
    const [cause, message] = FAULTS[name];
    const state = await fleet();
    state.oldest = read(state.store, POINTER);
    const good = await state.edit("two");
    const isSlow = /slow|stalls/.test(name);
    const agent = await state.open({ timeoutMs: isSlow ? 700 : undefined });
    await cause(state, await state.edit("three"));
    for (const _ of [1, 2]) await agent.refresh();
    expect([await teaOf(agent), await agent.buildId()]).toEqual(["two", good]);
    expect(state.errors).toEqual([expect.stringMatching(message)]);
  },
);

test("with the store down at the start, fallback serves until it is back, and a second outage is told again", async () => {
  const state = await fleet();
  await state.edit("two");
  const down = (_, response) => response.writeHead(500).end();
  state.intercept = down;
  await expect(state.open({ fallback: undefined })).rejects.toMatchObject({ code: "store-failed" });
  const agent = await state.open();
  expect(await (await agent.session()).getSkill("cups").body()).toBe("Boil water.\n");
  expect([await teaOf(agent), state.errors.length]).toEqual(["one", 1]);
  for (const intercept of [() => false, down]) {
    state.intercept = intercept;
    await agent.refresh();
  }
  expect([await teaOf(agent), state.errors.length]).toEqual(["two", 2]);
});

test("an onError that throws ends nothing", async () => {
  const { open, server } = await fleet();
  server.close();
  expect(await teaOf(await open({ onError: () => Promise.reject(new Error("No")) }))).toBe("one");
});

test("notBefore refuses an earlier release, and a list of keys takes a release by either", async () => {
  const { open, edit, errors, publicKey } = await fleet();
  await edit("two");
  await sleep(5);
  const other = await newKey();
  const agent = await open({ notBefore: new Date(), publicKey: [`\ufeff${publicKey}\r\n`, other.publicKey] });
  expect([await teaOf(agent), errors]).toEqual(["one", [expect.stringContaining("before `notBefore`")]]);
  await edit("three", "--key", other.key, "--new-key");
  await agent.refresh();
  expect(await teaOf(agent)).toBe("three");
});

test("dynamic modules are the deployed ones, and the search index goes live", async () => {
  const own = dynamicModule('() => ({ description: "Own", markdown: "Dynamic" })');
  const { open, edit, errors, release, first, cwd } = await fleet({ "own.ts": own }, config({ indexBodies: true }));
  await edit("oolong");
  const agent = await open();
  const session = await agent.session();
  expect([await session.loadSkill("own"), (await session.search("oolong"))[0].name]).toEqual(["Dynamic", "tea"]);
  // The deployed files have been replaced meanwhile, so they come from the store.
  await build({ cwd });
  await release("--build", first);
  await agent.refresh();
  expect([await teaOf(agent), await (await agent.session()).search("oolong"), errors]).toEqual(["one", [], []]);
  await expect(open({ fallback: undefined })).rejects.toThrow("needs dynamic code");
});

test("a thousand sessions cause one check, and wait for none", async () => {
  const state = await fleet();
  const kept = [];
  const agent = await state.open({ refreshMs: 500, waitUntil: (check) => kept.push(check) });
  await state.edit("two");
  await sleep(500);
  state.requests.length = 0;
  const texts = await Promise.all(Array.from({ length: 1000 }, () => teaOf(agent)));
  await Promise.all(kept);
  expect([new Set(texts), kept.length]).toEqual([new Set(["one"]), 1]);
  expect(state.requests.filter((name) => name.includes("channels"))).toHaveLength(1);
  expect(await teaOf(agent)).toBe("two");
});

test("a check that began earlier and ends later takes nothing back", async () => {
  const state = await fleet();
  const agent = await state.open();
  await state.edit("two");
  const [pointer, held] = [read(state.store, POINTER), []];
  state.intercept = (_, response) => held.length === 0 && held.push(response);
  const slow = agent.refresh();
  await until(() => held.length > 0);
  await state.edit("three");
  await agent.refresh();
  held[0].end(pointer);
  await slow;
  expect([await teaOf(agent), state.errors]).toEqual(["three", []]);
});

test("after one edit of 2,000 skills, only the changed file is added and fetched", async () => {
  const { cwd, store, release, open, requests } = await fleet(manySkills(2000));
  const agent = await open();
  const before = snapshot(store);
  write(cwd, { "agent/skills/s7/SKILL.md": skill("Case 7", "New") });
  const id = await release();
  const changed = Object.entries(snapshot(store)).flatMap(([name, text]) => (before[name] === text ? [] : name));
  const file = storedWith(store, "---\nname: s7\ndescription: Case 7\n---\n\nNew");
  expect(changed.sort()).toEqual([`builds/${id}.json`, POINTER, file, expect.stringMatching(/^history/)]);
  await agent.refresh();
  expect(await (await agent.session()).loadSkill("s7")).toBe("New");
  expect(requests).toEqual([POINTER, POINTER, `builds/${id}.json`, file].map((name) => `/${name}`));
}, 120_000);

test("memory is flat over 500 releases", async () => {
  const { cwd, key, publicKey } = await releasing({}, WITH_SKILLC);
  write(cwd, {
    "many.js": `import { createHash, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { liveAgent } from "skillc/live";
const stored = (text) => ({ sha256: createHash("sha256").update(text).digest("hex"), size: text.length });
let store;
function release(number) {
  const text = "---\\n\\n---\\n\\n" + number + " ".repeat(100_000);
  const skills = [{ name: "tea", description: text, files: [{ path: "SKILL.md", ...stored(text) }] }];
  const build = JSON.stringify({ version: 1, instructions: [], skills, dynamic: [], subagents: [] });
  const release = { version: 1, channel: "stable", time: new Date(1e12 + number).toISOString(), build: stored(build) };
  const signature = sign(null, Buffer.from("skillc release\\n" + JSON.stringify(release)), readFileSync(process.argv[2])).toString("base64");
  store = { channels: JSON.stringify({ release, signature }), builds: build, files: text };
}
release(0);
const agent = await liveAgent("https://store.test/", { publicKey: process.argv[3], fetch: async (url) => new Response(store[url.split("/")[3]]) });
const sizes = [];
for (let number = 1; number <= 500; number++) {
  release(number);
  await agent.refresh();
  if (parseInt(await (await agent.session()).loadSkill("tea")) !== number) throw new Error("Not released");
  if (number % 400 !== 100) continue;
  for (const _ of [1, 2, 3]) await new Promise((resume) => setTimeout(resume, 20, gc()));
  sizes.push(process.memoryUsage().heapUsed + process.memoryUsage().arrayBuffers);
}
console.log(sizes[1] - sizes[0]);`,
  });
  const { stdout, stderr } = node(cwd, ["--expose-gc", "many.js", key, publicKey]);
  // Keeping the 400 builds in between would take 80 MB or more.
  expect(Number.parseInt(stdout, 10), stderr).toBeLessThan(2e6);
});

test("the store of format 1 opens", async () => {
  const folder = path.join(REPOSITORY, "fixtures/store-v1");
  const fetch = async (url) => new Response(fs.readFileSync(path.join(folder, new URL(url).pathname)));
  const agent = await liveAgent("https://store.test", { publicKey: read(folder, "public-key.txt"), fetch });
  expect([await teaOf(agent), (await (await agent.session()).search("kettle"))[0].name]).toEqual([
    "Fill the kettle.\n",
    "tea",
  ]);
});

describe("a wrong option is named, and no key is quoted", async () => {
  const { key, publicKey } = await newKey();
  test.each(["localhost:80/store", "file:///store", "http://a:b@store.test/", "store"])("the URL %s", (url) =>
    expect(liveAgent(url, { publicKey })).rejects.toThrow('"url" must be'),
  );
  test.each([undefined, "undefined", ""])("the URL %j is not set", (url) =>
    expect(liveAgent(url, { publicKey })).rejects.toThrow("it is not set"),
  );
  test.each([
    ["publicKey", { publicKey: undefined }],
    ["publicKey", { publicKey: [] }],
    ["publicKey", { publicKey: read(key) }],
    ["channel", { channel: "../x" }],
    ["fallback", { fallback: Promise.resolve() }],
    ["notBefore", { notBefore: "yesterday" }],
    ["refreshMs", { refreshMs: Number.NaN }],
    ["refreshMS", { refreshMS: 1 }],
  ])("%s %#", async (name, options) => {
    const error = await liveAgent("https://store.test", { publicKey, fetch() {}, ...options }).catch((error) => error);
    expect([error.code, error.message.includes(`"${name}"`), error.message.includes("MC4")]).toEqual([
      "invalid-option",
      true,
      false,
    ]);
  });
});
