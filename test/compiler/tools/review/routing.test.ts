import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { commitAll, project, skill, write } from "../../../support.js";

function changed(edits, others = {}) {
  const cwd = project(
    {
      "refunds.md": skill("Refund a damaged order", "b", "examples: [my tin was crushed]\nunlocks-tools: [pay]\n"),
      "returns.md": skill("Exchange a gift"),
    },
    { "agent/evals.yaml": "\ufeff- { id: a, input: a damaged order, expected_skills: [refunds] }\r\n", ...others },
  );
  commitAll(cwd);
  return write(cwd, edits);
}
const review = (cwd, ...flags) => skillcJson(cwd, "diff", "--against", "HEAD", ...flags);
const RIVAL = { "agent/skills/returns.md": skill("Damaged order? Damaged orders go here") };

test("a request of evals.yaml whose best match moved is shown, and fails no gate", async () => {
  const cwd = changed(RIVAL);
  expect(await review(cwd, "--fail-on", "sensitive")).toMatchObject({
    status: 0,
    routing: [{ input: "a damaged order", before: "refunds", after: "returns" }],
  });
  for (const format of ["text", "markdown"])
    expect((await skillc(cwd, "diff", "--against", "HEAD", "--format", format)).stdout).toContain(
      '"a damaged order": refunds -> returns',
    );
});

test("the examples of a removed skill lead nowhere, and a broken evals.yaml stops nothing", async () => {
  expect((await review(changed({ "agent/skills/refunds.md": null, "agent/evals.yaml": "- [" }))).routing).toEqual([
    { input: "my tin was crushed", before: "refunds", after: null },
  ]);
});

test("a subagent's requests are its own", async () => {
  const at = (name) => `agent/subagents/writer/${name}`;
  const writer = { [at("instructions.md")]: "Write.", [at("evals.yaml")]: "- input: sencha" };
  expect((await review(changed({ [at("skills/a.md")]: skill("Sencha") }, writer))).routing).toEqual([
    { subagent: "writer", input: "sencha", before: null, after: "a" },
  ]);
});

test("an edit that moves nothing has no routing", async () => {
  expect((await review(changed({ "agent/skills/returns.md": skill("Exchange a present") }))).routing).toEqual([]);
});

test.each([
  ["returns", skill("Exchange a gift", "Boil water.\n", "unlocks-tools: pay\n"), "unlocks the tool pay"],
  ["refunds", skill("Refund a damaged order", "b", "examples: [my tin was crushed]\n"), "no longer locks the tool pay"],
  ["refunds", null, "no longer locks the tool pay"],
  ["added", skill("d", "b", "unlocks-tools: ship\n"), "unlocks the tool ship"],
])("a change to the tools that %s unlocks is sensitive", async (name, content, reason) => {
  const result = await review(
    changed({ [`agent/skills/${name}.md`]: content }),
    "--fail-on",
    "sensitive",
    "--allow",
    "breaking",
  );
  expect(result.status).toBe(1);
  expect(result.changes.flatMap(({ reasons }) => reasons)).toEqual([reason]);
});
