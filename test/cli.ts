import fs from "node:fs";
import path from "node:path";
import { Writable } from "node:stream";
import { run } from "../compiler/cli/run.js";
import { emptyFolder, snapshot } from "./support.js";

/** Any descriptor that is not a file's will do, so that the CLI writes to the stream. */
const fd = fs.openSync(import.meta.dirname);
let queue = Promise.resolve();

async function runIn(cwd, args, env) {
  const [before, result] = [process.cwd(), { status: undefined, stdout: "", stderr: "" }];
  const streams = ["stdout", "stderr"].map((name) => {
    const real = Object.getOwnPropertyDescriptor(process, name);
    function write(chunk, _, done) {
      result[name] += chunk;
      done();
    }
    Object.defineProperty(process, name, { configurable: true, value: Object.assign(new Writable({ write }), { fd }) });
    return [name, real];
  });
  process.chdir(cwd);
  const variables = Object.keys(env).map((name) => [name, process.env[name]]);
  Object.assign(process.env, env);
  try {
    result.status = await run(args.map(String));
    return result;
  } finally {
    process.chdir(before);
    for (const [name, value] of variables)
      value === undefined ? delete process.env[name] : Object.assign(process.env, { [name]: value });
    for (const [name, real] of streams) Object.defineProperty(process, name, real);
  }
}

/** Runs a command in this process. Calls take turns, because they share the working directory, environment and streams. */
export function skillcWithEnv(env, cwd, ...args) {
  const result = queue.then(() => runIn(cwd, args, env));
  queue = result.catch(() => {});
  return result;
}

export const skillc = (cwd, ...args) => skillcWithEnv({}, cwd, ...args);

export async function skillcJson(cwd, ...args) {
  const { status, stdout } = await skillc(cwd, ...args, "--format", "json");
  return { status, ...JSON.parse(stdout) };
}

/** Builds the project into a new folder, and returns a snapshot of it. */
export async function cleanOutput(cwd) {
  const out = path.join(emptyFolder(), "out");
  await skillc(cwd, "build", "--out", out);
  return snapshot(out);
}
