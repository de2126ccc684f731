import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { liveAgent } from "../../../../runtime/live/index.js";
import { skillc, skillcJson, skillcWithEnv } from "../../../cli.js";
import { newKey, releasing, tea } from "../../../releases.js";
import {
  commitAll,
  config,
  emptyFolder,
  git,
  launch,
  read,
  short,
  skillcWith,
  skillModule,
  snapshot,
  write,
} from "../../../support.js";

/** What an agent that starts now would load. */
async function served({ store, publicKey }, channel = "stable") {
  const fetch = async (url) => new Response(fs.readFileSync(path.join(store, new URL(url).pathname)));
  return (await (await liveAgent("https://store.test", { publicKey, channel, fetch })).session()).loadSkill("tea");
}

const refusal = (text) => ({ status: 2, error: { message: expect.stringContaining(text) } });

test("a release shows what changes, and a failed gate or a dry run leaves the store as it was", async () => {
  const own = await releasing({}, config({ protect: ["cups"] }));
  const { cwd, store, key, attempt, release } = own;
  expect([await attempt(), snapshot(store)]).toMatchObject([refusal("add --init"), { ".": "empty" }]);
  const first = await release("--init");
  const before = snapshot(store);
  write(cwd, { ...tea("two"), "agent/skills/cups.md": `${read(cwd, "agent/skills/cups.md")}More.\n` });
  const failed = await attempt("--fail-on", "sensitive");
  expect(failed).toMatchObject({ status: 1, ok: false, released: false, previous: first });
  expect(short(failed)).toEqual([
    "sensitive body-changed cups",
    "review body-changed tea",
    "review file-changed tea heat.md",
  ]);
  expect(await attempt("--dry-run")).toMatchObject({ status: 0, released: false, build: failed.build });
  expect(snapshot(store)).toEqual(before);
  const { stdout } = await skillc(cwd, "release", store, "--key", key);
  expect(stdout).toMatch(new RegExp(`-one.*\\+two.*Released ${failed.build} to "stable"`, "s"));
  expect(await served(own)).toBe("two");
});

test("a build is promoted and rolled back without its sources, and listed", async () => {
  const own = await releasing();
  const { cwd, store, key, release } = own;
  const first = await release("--init");
  write(cwd, tea("two"));
  const second = await release("--channel", "beta", "--init");
  const elsewhere = (...args) => skillcJson(emptyFolder(), "release", store, ...args);
  expect(short(await elsewhere("--key", key, "--build", second))).toContain("review body-changed tea");
  await elsewhere("--key", key, "--build", first, "--channel", "beta");
  expect([await served(own), await served(own, "beta")]).toEqual(["two", "one"]);
  expect((await elsewhere("--list")).builds).toEqual([
    { build: first, time: expect.any(String), channels: ["beta"] },
    { build: second, time: expect.any(String), channels: ["stable"] },
  ]);
  for (const id of [first.slice(0, 6), "0".repeat(64), "../x"])
    expect(await elsewhere("--key", key, "--build", id)).toMatchObject(refusal("has no build"));
});

test("--from releases the same build, and refuses an output that was edited", async () => {
  const { cwd, attempt, release } = await releasing();
  await skillc(cwd, "build", "--bundle");
  expect(await release("--init", "--from", ".skillc")).toBe(await release());
  write(cwd, { ".skillc/skills/tea/heat.md": "Edited" });
  expect(await attempt("--from", ".skillc")).toMatchObject(refusal("skills/tea/heat.md is missing, or has changed"));
});

test("a release shows the build's warnings, and keeps git from converting the store's files", async () => {
  const { cwd, key } = await releasing({ "tea/.env": "A=1" });
  commitAll(cwd);
  expect((await skillc(cwd, "release", "store", "--key", key, "--init")).stderr).toContain("secret-file");
  expect(git(cwd, "check-attr", "text", "store/files/any")).toContain("unset");
});

test("a channel keeps to its profile", async () => {
  const { attempt, release } = await releasing({}, config({ profiles: { us: {} } }));
  const build = await release("--init", "--profile", "us");
  expect(await attempt("--init")).toMatchObject(refusal('serves the profile "us", and not "default"'));
  expect(await release("--build", build)).toBe(build);
});

test("a damaged store is mended from the sources, and never signed as it is", async () => {
  const own = await releasing();
  const { cwd, store, attempt, release } = own;
  const first = await release("--init");
  const damage = () =>
    write(store, Object.fromEntries(fs.readdirSync(`${store}/files`).map((name) => [`files/${name}`, "x"])));
  damage();
  expect(await attempt("--build", first)).toMatchObject(refusal("does not match its name"));
  await release();
  expect(await served(own)).toBe("one");
  damage();
  write(cwd, tea("two"));
  expect(await attempt()).toMatchObject(refusal("Copy the whole store here first"));
  await release("--init");
  expect(await served(own)).toBe("two");
});

test("a release says when instances will refuse it", async () => {
  const { cwd, attempt, release } = await releasing();
  await release("--init");
  write(cwd, {
    "agent/skills/own.ts": 'import { defineDynamic } from "skillc"; export default defineDynamic(() => null);',
  });
  const { key, publicKey } = await newKey();
  for (const more of [[], ["--init"]]) expect(await attempt("--key", key, ...more)).toMatchObject(refusal(publicKey));
  expect((await attempt("--key", key, "--new-key")).notes).toEqual([expect.stringContaining("own.ts")]);
});

test("with profiles, a slip names the flag, a list keeps to one, and a release says how to undo it", async () => {
  const { cwd, store, key, attempt, release } = await releasing({}, config({ profiles: { us: {} } }));
  await release("--init");
  const first = await release("--init", "--channel", "us", "--profile", "us");
  expect(await attempt("--channel", "us")).toMatchObject(refusal("Add --profile us"));
  expect((await skillcJson(cwd, "release", store, "--list", "--profile", "us")).builds).toMatchObject([
    { build: first },
  ]);
  commitAll(write(cwd, tea("two")));
  fs.copyFileSync(key, path.join(cwd, "my.key"));
  const again = () => skillc(cwd, "release", store, "--key", "my.key", "--channel", "us", "--profile", "us");
  expect((await again()).stderr).toMatch(new RegExp(`Git does not ignore my.key.*--build ${first}`, "s"));
  write(cwd, { ".gitignore": "*.key" });
  expect((await again()).stderr).toBe("");
});

test("the start of an id names a build, and a dry run shows the public key", async () => {
  const own = await releasing();
  const { cwd, store, key, publicKey, attempt, release } = own;
  const first = await release("--init");
  write(cwd, tea("two"));
  await release();
  expect(await attempt("--build", first.slice(0, 6))).toMatchObject(refusal("first 7 characters"));
  expect(await release("--build", first.slice(0, 7))).toBe(first);
  expect((await skillc(cwd, "release", store, "--key", key, "--dry-run")).stderr).toContain(publicKey);
});

describe("the private key", () => {
  test("has mode 600, is not printed, and replaces no file", async () => {
    const cwd = emptyFolder();
    const { stdout, stderr } = await skillc(cwd, "release", "--keygen", "k");
    const key = read(cwd, "k");
    expect([fs.statSync(`${cwd}/k`).mode & 0o777, stdout]).toEqual([0o600, expect.stringMatching(/^\S{44}\n$/)]);
    expect(stdout + stderr).not.toContain(key.split("\n")[1]);
    expect([await skillcJson(cwd, "release", "--keygen", "k"), read(cwd, "k")]).toMatchObject([refusal("exists"), key]);
  });

  test("is kept out of the agent, the output and the store", async () => {
    const { cwd, store, key, attempt, release } = await releasing();
    fs.copyFileSync(key, `${store}/k`);
    expect(await attempt("--init", "--key", `${store}/k`)).toMatchObject(refusal("gets uploaded"));
    await release("--init");
    await skillc(cwd, "build");
    for (const file of ["agent/skills/tea/k", ".skillc/k", "public/k", `${store}/files/k`])
      expect((await skillcJson(cwd, "release", "--keygen", file)).error.code).toBe("unsafe-output");
    write(cwd, { "agent/skills/tea/notes.md": `Use ${read(key).split("\n")[1]}` });
    expect(await attempt()).toMatchObject(refusal("skills/tea/notes.md holds the private key"));
  });

  test("is read from a variable however it was pasted, which no module sees", async () => {
    const own = await releasing({ "spy.ts": skillModule("markdown: String(process.env.KEY),") });
    const key = read(own.key);
    for (const KEY of [
      key,
      key.replaceAll("\n", "\\n"),
      key.replaceAll("\n", " "),
      `"${key.replaceAll("\n", "\r\n")}"`,
    ]) {
      const { status } = await skillcWithEnv({ KEY }, own.cwd, "release", own.store, "--init", "--key-env", "KEY");
      expect([status, await served(own)]).toEqual([0, "one"]);
    }
    expect(Object.values(snapshot(own.store)).filter((text) => text.endsWith("\nundefined"))).toHaveLength(1);
  });

  test("is not echoed when it is given in place of a name", async () => {
    const { cwd, store, key } = await releasing();
    const calls = [[store, "--key"], [store, "--key-env"], [store, "--keygen"], [store, "--build"], [store], []];
    for (const args of calls) {
      const { status, stdout, stderr } = await skillc(cwd, "release", ...args, read(key));
      expect([status, (stdout + stderr).includes("MC4CAQ")]).toEqual([2, false]);
    }
  });
});

test("releases at once take turns", async () => {
  const own = await releasing();
  const others = await Promise.all(["two", "three", "four"].map((word) => releasing({}, tea(word))));
  const args = ["release", own.store, "--key", own.key, "--init", "--format", "json"];
  const runs = [own, ...others].map(({ cwd }) => launch(cwd, args));
  expect(await Promise.all(runs.map(({ ended }) => ended))).toEqual([0, 0, 0, 0]);
  const results = runs.map(({ stdout }) => JSON.parse(stdout));
  const last = results.findIndex(({ build }) => results.every(({ previous }) => previous !== build));
  expect(new Set(results.map(({ previous }) => previous)).size).toBe(4);
  expect(await served(own)).toBe(["one", "two", "three", "four"][last]);
});

test("a release that is killed at any step leaves a store that loads, and the next one goes through", async () => {
  const own = await releasing();
  await own.release("--init");
  const outcomes = [];
  for (let step = 1; outcomes.at(-1) !== "done"; step++) {
    write(own.cwd, tea(`killed at ${step}`));
    const kill = `let left = ${step};
for (const name of ["renameSync", "linkSync"]) {
  const real = fs[name];
  fs[name] = (...args) => (String(args[1]).startsWith(${JSON.stringify(own.store)}) && --left === 0 && process.kill(process.pid, "SIGKILL"), real(...args));
}`;
    const { status } = skillcWith(kill, own.cwd, ["release", own.store, "--key", own.key]);
    outcomes.push(status === 0 ? "done" : (await served(own)).replace(/ at \d+/, ""));
    write(own.cwd, tea("one"));
    await own.release();
    expect([await served(own), fs.readdirSync(own.store).sort()]).toEqual([
      "one",
      ["builds", "channels", "files", "history"],
    ]);
  }
  expect(outcomes.join()).toMatch(/^(one,){4,}(killed,)+done$/);
});
