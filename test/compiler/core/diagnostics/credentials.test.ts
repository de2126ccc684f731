import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  brief,
  commitAll,
  config,
  dynamicModule,
  manySkills,
  project,
  skill,
  skillModule,
  write,
} from "../../../support.js";

const random = (length) => "aB3dE5gH7jK9".repeat(9).slice(0, length);
const TOKEN = `ghp_${random(36)}`;
/** This hides the token from a search of the module's source. */
const COMPUTED = `["ghp", "${TOKEN.slice(4)}"].join("_")`;
const inPackage = (files) => ({ "a/SKILL.md": skill(), ...files });

test.each([
  ["a body", { "a.md": skill("d", `Use ${TOKEN}`) }, "a.md:5"],
  ["a description", { "a.md": skill(TOKEN) }, "a.md:2"],
  ["metadata", { "a.md": skill("d", "b", `metadata: { a: [${TOKEN}] }\n`) }, "a.md:3"],
  ["a supporting file", inPackage({ "a/run.sh": `#!/bin/sh\nT=${TOKEN}` }), "a/run.sh:2"],
  ["a binary file", inPackage({ "a/b.db": Buffer.from(`\0\xff ${TOKEN}`, "latin1") }), "a/b.db"],
  ["two chunks of a large file", inPackage({ "a/b": `${" ".repeat(5 * 2 ** 20 - 9)}${TOKEN}` }), "a/b"],
  ["instructions", { "../instructions.md": TOKEN }, "agent/instructions.md:1"],
  ["a module's text", { "a.ts": skillModule(`markdown: ${COMPUTED},`) }, "a.ts"],
  ["a module's file", { "a.ts": skillModule(`files: { a: ${COMPUTED} },`) }, "a.ts"],
  ["a module of instructions", { "../instructions/a.ts": `export default { markdown: ${COMPUTED} };` }, "agent/instr"],
  [
    "a subagent's description",
    { "../subagents/a/agent.ts": `export default { description: ${COMPUTED} };` },
    "agent/sub",
  ],
  [
    "a dynamic module's import",
    {
      "a.ts": dynamicModule("() => key && null", 'import key from "../lib/k.js";'),
      "../lib/k.ts": `export default "${TOKEN}";`,
    },
    "agent/lib/k.ts:1",
  ],
])("a token in %s fails the build", async (_, files, place) => {
  const cwd = project(files);
  const result = await build({ cwd });
  expect(brief(result).filter((each) => each.startsWith("error"))).toEqual([
    expect.stringContaining(`credential ${place}`),
  ]);
  expect(JSON.stringify(result)).not.toContain(TOKEN);
  expect(fs.existsSync(path.join(cwd, ".skillc"))).toBe(false);
});

test.each([
  ...["AKIA", "ASIA"].map((prefix) => [prefix, "QWERTYUIOPASDFG2"]),
  ...[
    "gho_",
    "github_pat_",
    "glpat-",
    "sk-ant-",
    "sk-proj-",
    "sk-",
    "rk_live_",
    "xoxb-90817263-",
    "AIza",
    "npm_",
    "hf_",
  ].map((prefix) => [prefix, random(64)]),
  ["-----BEGIN RSA PRIVATE", ` KEY-----\n${random(64)}`],
])("the build knows %s", async (prefix, rest) => {
  const result = await compile({ cwd: project({ "a.md": skill("d", `Use ${prefix}${rest}`) }) });
  expect(brief(result)).toEqual(["error credential a.md:5"]);
});

test("a finding that was silenced is still there when the build cache is used", async () => {
  const cwd = project({ ...manySkills(60), "a.md": skill("d", TOKEN) }, config({ ignore: { credential: ["a"] } }));
  expect([(await skillc(cwd, "build")).status, (await skillc(cwd, "build")).status]).toEqual([0, 0]);
  expect(brief(await skillcJson(write(cwd, config({})), "build"))).toEqual(["error credential a.md:5"]);
});

test("serve refuses a token, and a diff can review its removal without printing it", async () => {
  const cwd = project({ "a.md": skill("d", `Use ${TOKEN}`) });
  expect(await skillc(cwd, "serve")).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("credential") });
  commitAll(cwd);
  write(cwd, { "agent/skills/a.md": skill("d", "Use $TOKEN") });
  for (const format of ["text", "markdown", "json"]) {
    const { status, stdout } = await skillc(cwd, "diff", "--against", "HEAD", "--format", format);
    expect([status, stdout.includes("$TOKEN"), stdout.includes(TOKEN)]).toEqual([0, true, false]);
  }
});
