import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect } from "vitest";
import { emptyFolder, write } from "../support.js";
import { MODULES } from "./sample.js";

export const CODEX = path.join(MODULES, "@openai/codex/bin/codex.js");
export const CLAUDE = path.join(MODULES, "@anthropic-ai/claude-code/cli-wrapper.cjs");

/** Returns a function that gives the arguments to run Node with one new home, no network, no account and no telemetry. */
export function machine(cwd) {
  const HOME = write(emptyFolder(), {
    ".codex/config.toml": "[analytics]\nenabled = false\n",
    ".claude.json": JSON.stringify({ projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
    "private.txt": "Marker of a private file",
  });
  const env = { HOME, PATH: process.env.PATH, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
  return (...command) => [
    "unshare",
    ["-rn", process.execPath, ...command],
    { cwd, env, encoding: "utf8", timeout: 90_000, killSignal: "SIGKILL", maxBuffer: 2 ** 26 },
  ];
}

export function runOn(on, ...command) {
  const { status, stdout, stderr } = spawnSync(...on(...command));
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** Runs a client on a prompt, and returns the requests that its model gets. See client-session.mjs for the options. */
export const requestsOf = (on, client, options) =>
  JSON.parse(
    runOn(
      on,
      path.join(import.meta.dirname, "client-session.mjs"),
      JSON.stringify({ client, prompt: "Hello", ...options }),
    ),
  );
