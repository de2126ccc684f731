import path from "node:path";
import { expect, test, vi } from "vitest";
import { build, compileAgent, diff } from "../../../../compiler/index.js";
import { loadAgent } from "../../../../runtime/adapters/node.js";
import { createAgent } from "../../../../runtime/index.js";
import { cleanOutput, skillc } from "../../../cli.js";
import { brief, commitAll, config, git, manySkills, outputIn, project, read, skill, write } from "../../../support.js";

const SKILLS = {
  "cups.md": skill("Choose a cup", "Porcelain keeps heat.\n"),
  "tea.md": skill("Brew tea", "Warm the gaiwan, then steep the oolong.\n"),
  "../subagents/writer/instructions.md": "Write.",
  "../subagents/writer/skills/notes.md": skill("Tasting notes", "Mention the aftertaste.\n"),
};
const TERMS = ".skillc/search-terms.json";
const found = async (agent, query, options) =>
  (await (await agent.session(options)).search(query)).map(({ name }) => name);

async function built(settings = {}, skills = SKILLS) {
  const cwd = project(skills, config({ indexBodies: true, ...settings }));
  expect(brief(await build({ cwd }))).toEqual([]);
  return cwd;
}

test.each([
  ["from disk", {}, (cwd) => loadAgent(path.join(cwd, ".skillc"))],
  ["from the sources", {}, (cwd) => compileAgent({ cwd })],
  ["bundled", { bundle: true }, async (cwd) => (await import(path.join(cwd, ".skillc/index.js"))).agent],
])("an agent %s finds a skill by its body, also in a subagent", async (_, settings, open) => {
  const agent = await open(await built(settings));
  expect(await found(agent, "steeping oolong")).toEqual(["tea"]);
  expect(await found(agent.subagent("writer"), "aftertaste")).toEqual(["notes"]);
  expect(await found(agent, "oolong", { filter: ({ name }) => name !== "tea" })).toEqual([]);
  expect(await found(agent, "oolong", { skills: { tea: { description: "Other", markdown: "m" } } })).toEqual([]);
});

test("the file is read once, at the first search", async () => {
  const cwd = await built();
  const reader = vi.fn((name) => Buffer.from(read(cwd, ".skillc", name)));
  const agent = createAgent({ manifest: read(cwd, ".skillc/manifest.json"), read: reader });
  (await agent.session()).systemPrompt();
  expect(reader).not.toHaveBeenCalled();
  await Promise.all([found(agent, "tea"), found(agent.subagent("writer"), "notes")]);
  expect(reader.mock.calls).toEqual([["search-terms.json"]]);
});

test.each([null, "<<<<<<< HEAD"])("with the file as %j, search does without it, and onError hears", async (content) => {
  const agent = await loadAgent(path.join(write(await built(), { [TERMS]: content }), ".skillc"));
  const onError = vi.fn();
  expect(await found(agent, "brew oolong")).toEqual(["tea"]);
  expect(await found(agent, "oolong", { onError })).toEqual([]);
  expect(onError.mock.calls[0][0].code).toBe("file-unreadable");
});

test("a skill that a session hides has no effect on the others' scores", async () => {
  const [whole, without] = await Promise.all(
    [SKILLS, { "tea.md": SKILLS["tea.md"] }].map(async (skills) => compileAgent({ cwd: await built({}, skills) })),
  );
  const search = async (agent) =>
    (await agent.session({ filter: ({ name }) => name !== "cups" })).search("a cup of oolong tea");
  expect(await search(whole)).toEqual(await search(without));
});

test("turning it off removes the file, and a cached rebuild gives the bytes of a first build", async () => {
  const cwd = await built({}, manySkills(60));
  await skillc(write(cwd, { "agent/skills/s7/SKILL.md": skill("New", "Sencha") }), "build");
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
  await build({ cwd: write(cwd, config({})) });
  expect(Object.keys(outputIn(cwd))).not.toContain("search-terms.json");
});

test("branches that edit neighbouring skills merge to what a build gives", async () => {
  const cwd = await built();
  commitAll(cwd);
  git(cwd, "branch", "other");
  for (const [branch, name] of [
    ["other", "cups"],
    ["main", "tea"],
  ]) {
    git(cwd, "checkout", branch);
    await build({ cwd: write(cwd, { [`agent/skills/${name}.md`]: skill(name, `New ${branch} text`) }) });
    commitAll(cwd);
  }
  git(cwd, "merge", "other");
  expect(brief(await build({ cwd, check: true }))).toEqual([]);
});

test("a bundled output with the file shows only the edit in a diff", async () => {
  const skills = { ...SKILLS, "cups.md": skill("Choose a cup", "Porcelain", "examples: [a cup]\n") };
  const outputs = [
    await built({ bundle: true }, skills),
    await built({ bundle: true }, { ...skills, "tea.md": skill("Brew tea", "New") }),
  ];
  const { changes } = await diff(...outputs.map((cwd) => path.join(cwd, ".skillc")));
  expect(changes.map(({ kind }) => kind)).toEqual(["body-changed"]);
});
