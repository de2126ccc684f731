import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { localRunner } from "../../runtime/adapters/node.js";
import { scripts } from "../../runtime/extensions/index.js";
import { createAgent } from "../../runtime/index.js";
import { emptyFolder, project, read, until, WITH_SKILLC } from "../support.js";

async function run(name, content, { args = [], ...options } = {}) {
  const onError = vi.fn();
  const skills = { tea: { description: "d", markdown: "m", files: { [name]: content, "data/a.txt": "sibling" } } };
  const session = await createAgent().session({
    skills,
    onError,
    extensions: [scripts({ run: localRunner(options) })],
  });
  const text = await session.tools().run_skill_script.execute({ name: "tea", path: name, args });
  return { text, reported: onError.mock.calls.map(([error]) => error.message) };
}

/** A killed process that nobody has reaped yet is a zombie. */
const isGone = (pid) => !fs.existsSync(`/proc/${pid}`) || / Z /.test(read(`/proc/${pid}/stat`));

test.each([
  ["a.sh", "cat data/a.txt"],
  ["-a", "\ufeff#!/usr/bin/env python3\r\nprint(open('data/a.txt').read(), end='')\r\n"],
  ["a.py", "print(open('data/a.txt').read(), end='')"],
  ["a.mjs", "import fs from 'node:fs'; process.stdout.write(fs.readFileSync('data/a.txt'));"],
])("%s runs in its skill's folder", async (name, code) => {
  expect(await run(name, code)).toEqual({ text: "Exit code 0.\n\nstdout:\nsibling", reported: [] });
});

test("arguments stay text, and the environment is bare", async () => {
  const args = ["$(touch x)", "a; b", "*", "", "--eval", "'\"\n"];
  const code =
    "console.log(JSON.stringify([process.argv.slice(2), Object.keys(process.env).sort(), process.env.HOME]))";
  const { text } = await run("a.js", code, { args, env: { GIVEN: "1" } });
  const [seen, variables, home] = JSON.parse(text.split("stdout:\n")[1]);
  expect(seen).toEqual(args);
  expect(variables).toEqual(["GIVEN", "HOME", "LANG", "PATH", "SKILLC_SCRIPT_HOME", "TMPDIR"]);
  expect(fs.existsSync(home)).toBe(false);
});

test.each([
  ["a.sh", "echo oops >&2; exit 3", /^Exit code 3\.\n\nstderr:\noops/],
  ["notes.txt", "echo hi", /^This file is not a script\.$/],
  ["a", "#!/no/such/program", /^program could not be started \(ENOENT\)\.$/],
])("%s with %j says what went wrong", async (name, code, expected) => {
  expect((await run(name, code)).text).toMatch(expected);
});

test.each([
  ["hangs", "trap '' TERM; sleep 600 & echo $! > $1; wait", /stopped after 1500 ms/],
  ["floods its output", "sleep 600 & echo $! > $1; yes", /more than 1 MiB/],
  ["leaves a child behind", "sleep 600 & echo $! > $1", /left processes running/],
  ["leaves one outside its group", "setsid sleep 600 & echo $! > $1; sleep 0.2", /left processes running/],
])("a script that %s is stopped, and model and host are told", async (_, code, expected) => {
  const file = path.join(emptyFolder(), "pid");
  const { text, reported } = await run("a.sh", code, {
    args: [file],
    timeoutMs: expected.test("stopped after 1500 ms") ? 1500 : 20_000,
  });
  expect(text.split("\n")[0]).toMatch(expected);
  expect(text.length).toBeLessThan(11_000);
  expect(reported).toEqual([expect.stringMatching(expected)]);
  await until(() => isGone(read(file).trim()), "the child to end");
});

test.each(["SIGTERM", "SIGINT", "SIGKILL"])("a script and its copy end with a host that gets %s", async (signal) => {
  const file = path.join(emptyFolder(), "started");
  const host = `import { createAgent } from "skillc";
import { scripts } from "skillc/extensions";
import { localRunner } from "skillc/node";
const files = { "a.sh": "trap '' TERM INT; sleep 600 & echo $! $PWD > $1; wait" };
const options = { skills: { tea: { description: "d", markdown: "m", files } }, extensions: [scripts({ run: localRunner() })] };
const { run_skill_script: run } = (await createAgent().session(options)).tools();
await run.execute({ name: "tea", path: "a.sh", args: [${JSON.stringify(file)}] });`;
  const child = spawn(process.execPath, ["host.js"], { cwd: project({}, { ...WITH_SKILLC, "host.js": host }) });
  await until(() => fs.existsSync(file) && read(file).endsWith("\n"));
  const [pid, copy] = read(file).trim().split(" ");
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
  await until(() => isGone(pid) && !fs.existsSync(copy), "the script and its copy to go");
});
