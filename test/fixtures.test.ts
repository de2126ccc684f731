import path from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { build, diff } from "../compiler/index.js";
import { loadAgent } from "../runtime/adapters/node.js";
import { project, REPOSITORY, read } from "./support.js";

const V1 = path.join(REPOSITORY, "fixtures/format-v1");
const schema = (name) => z.fromJSONSchema(JSON.parse(read(REPOSITORY, `dist/${name}.schema.json`)));

test("the complete fixture builds to its expected output", async () => {
  expect((await build({ cwd: path.join(REPOSITORY, "fixtures/complete"), check: true })).diagnostics).toEqual([]);
});

test("the published schemas take real files and refuse wrong ones", () => {
  for (const file of ["format-v1/manifest.json", "complete/expected/manifest.json"]) {
    const manifest = JSON.parse(read(REPOSITORY, "fixtures", file));
    expect(schema("manifest").safeParse(manifest).success).toBe(true);
    expect(schema("manifest").safeParse({ ...manifest, skills: [{ name: "a" }] }).success).toBe(false);
  }
  const settings = JSON.parse(read(REPOSITORY, "fixtures/complete/skillc.config.json"));
  expect([settings, { outt: "a" }].map((each) => schema("config").safeParse(each).success)).toEqual([true, false]);
});

test("the published config schema describes sources", () => {
  const takes = (source) => schema("config").safeParse({ sources: { acme: source } }).success;
  expect(takes({ git: "acme/skills", ref: "v1", skills: ["a*"], rename: { a: "b" }, for: ["."] })).toBe(true);
  expect(takes({ git: "acme/skills", skill: ["a"] })).toBe(false);
  expect(takes({ path: "../team", modules: "yes" })).toBe(false);
});

test("the runtime opens format version 1, whole", async () => {
  const agent = await loadAgent(V1);
  const session = await agent.session({ id: "s1", auth: { principalId: "p1" } });
  expect(session.systemPrompt()).toMatch(
    /^You keep the books\.\n\nRound nothing\.\n[\s\S]*\*\*payroll\*\*[\s\S]*Session s1\.$/,
  );
  expect(session.userInstructions()).toEqual(["Amounts are in euros."]);
  expect(session.skills).toMatchObject([
    { name: "close-year", disableModelInvocation: true },
    { name: "invoice", description: "請求書を作成する", deferred: true },
    { name: "limits" },
    {
      name: "payroll",
      alias: "salaries",
      license: "MIT",
      compatibility: "Needs a shell",
      version: "2.10",
      category: "finance",
      tags: ["money", "staff"],
      examples: ["Pay everyone"],
      allowedTools: ["Read", "Bash(sh:*)"],
      dependencies: ["bc"],
      requiresEnv: ["BANK_URL"],
      riskLevel: "exec",
      metadata: { team: { name: "books" } },
      extra: { "argument-hint": "month" },
    },
  ]);
  const bodies = await Promise.all(
    ["close-year", "invoice", "limits", "salaries"].map((name) => session.loadSkill(name)),
  );
  expect(bodies).toEqual(["Follow steps.md.\n", "番号を付ける。\n", "Limits of p1.", "Run scripts/pay.sh.\n"]);
  const payroll = session.getSkill("payroll");
  expect([[...(await payroll.file("assets/stamp.bin").bytes())], payroll.file("scripts/pay.sh").executable]).toEqual([
    [0, 255, 1],
    true,
  ]);
  const auditor = agent.subagent("auditor");
  expect([auditor.description, await (await auditor.session()).loadSkill("sample")]).toEqual([
    "Checks the books",
    "# Sample the ledger\n",
  ]);
  expect((await auditor.subagent("clerk").session()).systemPrompt()).toBe("Fetch papers.");
});

test("diff opens format version 1", async () => {
  const { changes } = await diff((await build({ cwd: project() })).out, V1);
  const added = changes.filter(({ kind }) => kind === "skill-added").map(({ skill }) => skill);
  expect([added, (await diff(V1, V1)).changes]).toEqual([["close-year", "invoice", "payroll", "sample"], []]);
});
