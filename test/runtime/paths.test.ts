import { expect, test } from "vitest";
import { compileAgent } from "../../compiler/index.js";
import { scripts } from "../../runtime/extensions/index.js";
import { project, skill } from "../support.js";

const VARIABLE = ["$", "{CLAUDE_SKILL_DIR}"].join("");
const BODY = `Read ${VARIABLE}/references/a.md`;
const agent = await compileAgent({
  cwd: project({
    "drinks/tea/SKILL.md": skill("Brew tea", BODY),
    "drinks/tea/references/a.md": "Own",
    "drinks/tea/cups/sizes.md": "Own sizes",
    "cups/SKILL.md": skill("Choose cups", "Warm them."),
    "cups/sizes.md": "Sizes",
    "cups/long.md": `${"a".repeat(20_000)}End`,
    "manual/SKILL.md": skill("Manual", "b", "disable-model-invocation: true\n"),
    "manual/notes.md": "Private",
  }),
});
const read = async (path, options) =>
  (await agent.session(options)).tools().read_skill_file.execute({ name: "tea", path });

test.each([
  [`${VARIABLE}/references/a.md`, "Own"],
  ["$CLAUDE_SKILL_DIR/references/a.md", "Own"],
  ["{baseDir}/references/a.md", "Own"],
  [".claude/skills/tea/references/a.md", "Own"],
  ["cups/sizes.md", "Own sizes"],
  ["../cups/sizes.md", "Sizes"],
  ["../../cups/sizes.md", "Sizes"],
  ["{baseDir}/../cups/sizes.md", "Sizes"],
  ["../cups/long.md#page=2", "End"],
])("the model can read %s", async (path, text) => {
  expect(await read(path)).toBe(text);
});

test("a page of another skill's file names a path that leads to the next", async () => {
  expect(await read(/"(.*)"/.exec(await read("../cups/long.md"))[1])).toBe("End");
});

test("a link to another SKILL.md loads that skill", async () => {
  const session = await agent.session();
  expect(await session.tools().read_skill_file.execute({ name: "tea", path: "../cups/SKILL.md" })).toMatch(
    /^Warm them/,
  );
  expect(session.loaded).toEqual(["cups"]);
});

test("another skill's file is only for a session that may load that skill", async () => {
  const missing = /^That skill has no file/;
  for (const path of ["../cups/sizes.md", "../cups/SKILL.md"]) {
    expect(await read(path, { filter: ({ name }) => name !== "cups" })).toMatch(missing);
    expect(await read(path, { onLoad: ({ name }) => name !== "cups" })).toMatch(/"cups" may not be used/);
  }
  for (const path of ["../manual/notes.md", "../../manifest.json", "$HOME/references/a.md"])
    expect(await read(path)).toMatch(missing);
});

test("the body stays as written, and the host and scripts take the placeholder too", async () => {
  const run = async ({ path }) => ({ exitCode: 0, stdout: path, stderr: "" });
  const session = await agent.session({ extensions: [scripts({ run })] });
  const runScript = (path) => session.tools().run_skill_script.execute({ name: "tea", path, args: [] });
  expect(await session.loadSkill("tea")).toBe(BODY);
  expect(await session.getSkill("tea").file("{baseDir}/references/a.md").text()).toBe("Own");
  expect(await runScript("{baseDir}/references/a.md")).toMatch(/stdout:\nreferences\/a.md/);
  expect(await runScript("../cups/sizes.md")).toMatch(/^That skill has no file/);
});

test("a model that guesses a path is told to load the skill, unless it has", async () => {
  const agent = await compileAgent({ cwd: project({ "tea/SKILL.md": skill(), "tea/a.md": "A" }) });
  const { read_skill_file: read, load_skill: load } = (await agent.session()).tools();
  const miss = 'That skill has no file "b.md". Available: a.md.';
  expect(await read.execute({ name: "tea", path: "b.md" })).toBe(`${miss} Call load_skill with the name "tea" first.`);
  await load.execute({ name: "tea" });
  expect(await read.execute({ name: "tea", path: "b.md" })).toBe(miss);
});
