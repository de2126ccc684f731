import { expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { brief, commitAll, config, git, project, read, skill, skillModule, write } from "../../../support.js";

const EXAMPLE = ["```", "<<<<<<< HEAD", "ours", "=======", "theirs", ">>>>>>> other", "```"].join("\n");
const textWith = (first, last = "Last.") => `${first}\n\nOne.\nTwo.\nThree.\nFour.\n\n${last}\n`;
const sources = (text) => ({ "agent/instructions.md": text, "agent/skills/tea.md": skill("d", text) });
const GENERATED = ["AGENTS.md", "skills/tea/SKILL.md"];

/** Two branches change the same line, and one of them another line too. The sources are then resolved. */
async function merged() {
  const cwd = project({}, { ".gitignore": ".skillc", ...config({ targets: ["AGENTS.md", "skills"] }) });
  for (const [branch, text] of [
    ["main", textWith("Base.")],
    ["left", textWith("Left.", "End.")],
    ["right", textWith("Right.")],
  ]) {
    if (branch !== "main") git(cwd, "switch", "-c", branch, "main");
    await build({ cwd: write(cwd, sources(text)) });
    commitAll(cwd);
  }
  expect(() => git(cwd, "merge", "left")).toThrow();
  return write(cwd, sources(textWith("Right.", "End.")));
}

test("a merge conflict in generated text is repaired", async () => {
  const cwd = await merged();
  expect(brief(await build({ cwd }))).toEqual([]);
  for (const name of GENERATED) expect(read(cwd, name)).toContain(textWith("Right.", "End."));
});

test.each(GENERATED.flatMap((name) => ["Two.", "Left."].map((line) => [name, line])))(
  "in %s, an edit after the line %s is not lost among a merge conflict",
  async (name, line) => {
    const cwd = await merged();
    write(cwd, { [name]: read(cwd, name).replace(line, `${line}\nBy hand.`) });
    expect(brief(await build({ cwd }))).toEqual([expect.stringContaining(`error target-edited ${name}`)]);
    expect(read(cwd, name)).toContain("By hand.");
  },
);

test("an edit is not lost in instructions that show conflict markers", async () => {
  const cwd = project(
    {},
    { "agent/instructions.md": `Resolve:\n\n${EXAMPLE}\n`, ...config({ targets: ["AGENTS.md"] }) },
  );
  await build({ cwd });
  expect(brief(await build({ cwd, check: true }))).toEqual([]);
  write(cwd, { "AGENTS.md": read(cwd, "AGENTS.md").replace("Resolve:", "By hand.") });
  expect(brief(await build({ cwd }))).toEqual(["error target-edited AGENTS.md:1"]);
});

test("a target that a module reads with fs is not taken over", async () => {
  const module = skillModule('markdown: fs.readFileSync("AGENTS.md", "utf8"),', 'import fs from "node:fs";');
  const cwd = project({ "a.ts": module }, { "AGENTS.md": "Be brief.\n", ...config({ targets: ["AGENTS.md"] }) });
  expect(brief(await build({ cwd }))).toEqual(["error invalid-target skillc.config.json:3"]);
  expect(read(cwd, "AGENTS.md")).toBe("Be brief.\n");
});
