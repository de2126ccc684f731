import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { brief, config, emptyFolder, git, project, read, skill, snapshot, write } from "../../../support.js";

const MINE = { "AGENTS.md": "# Mine\r\n", ".claude/skills/mine/SKILL.md": skill() };

async function built(targets, others = MINE) {
  const cwd = project({ "tea.md": skill() }, { ...others, ...config({ targets }) });
  expect(brief(await build({ cwd }))).toEqual([]);
  return cwd;
}

/** A copy in another folder has no cache, like a fresh clone. */
function cloneOf(cwd) {
  const clone = emptyFolder();
  fs.cpSync(cwd, clone, { recursive: true });
  return clone;
}

test.each([
  ["on the same machine", (cwd) => cwd],
  ["in a fresh clone", cloneOf],
])("what was written to a former target is removed %s, and --check fails until then", async (_, move) => {
  const targets = [".claude/skills", ".agents/skills", "AGENTS.md", "docs/ai/RULES.md"];
  const cwd = write(move(await built(targets)), config({}));
  const stale = (await build({ cwd, check: true })).diagnostics.map(({ code, file }) => `${code} ${file}`);
  for (const target of targets) expect(stale).toContainEqual(expect.stringContaining(`stale-output ${target}`));

  const result = await build({ cwd });
  expect(brief(result)).toEqual(targets.toSorted().map((target) => `info target-removed ${target}`));
  const left = Object.entries(snapshot(cwd)).filter(
    ([name, text]) => /^(\.agents|\.claude|AGENTS|docs)/.test(name) && text !== "empty",
  );
  expect(Object.fromEntries(left)).toEqual(MINE);
  expect(fs.existsSync(path.join(cwd, ".agents"))).toBe(false);
  expect([brief(await build({ cwd })), brief(await build({ cwd, check: true }))]).toEqual([[], []]);
});

test("a target too deep to be searched for is remembered, even when the config goes", async () => {
  const cwd = write(await built(["a/b/c/d/e/skills"]), { "skillc.config.json": null });
  expect((await build({ cwd })).targets).toEqual([
    { path: "a/b/c/d/e/skills", written: [], removed: ["tea/SKILL.md", ".skillc-target"] },
  ]);
});

test("a former target above the project folder is found", async () => {
  const top = emptyFolder();
  git(top, "init");
  fs.cpSync(project({ "tea.md": skill() }, config({ targets: ["../../.claude/skills"] })), path.join(top, "apps/bot"), {
    recursive: true,
  });
  await build({ cwd: path.join(top, "apps/bot") });
  const cwd = write(path.join(cloneOf(top), "apps/bot"), config({}));
  expect(brief(await build({ cwd }))).toEqual(["info target-removed ../../.claude/skills"]);
});

test.each([".claude/skills/tea/SKILL.md", "AGENTS.md"])("an edit to %s stops its removal", async (name) => {
  const cwd = await built([".claude/skills", "AGENTS.md"]);
  write(cwd, { [name]: read(cwd, name).replace(/Boil water|Be brief/, "Edited"), ...config({}) });
  const before = snapshot(cwd);
  expect(brief(await build({ cwd }))).toEqual([expect.stringContaining(`error target-edited ${name}`)]);
  expect(snapshot(cwd)).toEqual(before);
});

test.each([
  ["the targets are skipped", () => ({}), { targets: false }],
  ["another agent is built", () => ({ "other/instructions.md": "Hi", ...config({ agent: "other" }) })],
  [
    "it has become a source",
    () => ({ "agent/skills": null, ...config({ skillDirs: [".claude/skills"], targets: ["AGENTS.md"] }) }),
  ],
  [
    "a symlink to it is a target",
    () => ({ "CLAUDE.md": { link: "AGENTS.md" }, ...config({ targets: ["CLAUDE.md", ".claude/skills"] }) }),
  ],
  ["a README shows the block", (cwd) => ({ "README.md": `~~~\n${read(cwd, "AGENTS.md")}~~~\n` })],
])("nothing is removed when %s", async (_, change, options) => {
  const cwd = cloneOf(await built([".claude/skills", "AGENTS.md"]));
  const result = await build({ cwd: write(cwd, change(cwd)), ...options });
  expect([result.ok, brief(result).filter((each) => each.includes("target-removed"))]).toEqual([true, []]);
  expect([
    read(cwd, "AGENTS.md").includes("Be brief."),
    read(cwd, ".claude/skills/tea/SKILL.md").includes("Boil"),
  ]).toEqual([true, true]);
});
