import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { skillcWithEnv } from "./cli.js";
import { commitAll, emptyFolder, git, githubAt, REPOSITORY, read, skill, snapshot, write } from "./support.js";

const STORED = path.join(REPOSITORY, "fixtures/stored-v1");
const FORMS = ["site", "plugin", "zip"];

function storedProject() {
  const [cwd, github] = [emptyFolder(), emptyFolder()];
  fs.cpSync(path.join(STORED, "project"), cwd, { recursive: true });
  git(github, "clone", path.join(STORED, "upstream.bundle"), "acme/skills");
  // A pin must hold although its branch has moved on.
  commitAll(write(path.join(github, "acme/skills"), { "skills/tea/SKILL.md": skill("Newer tea") }));
  const env = { ...githubAt(github), SKILLC_CACHE_DIR: emptyFolder() };
  return { cwd, run: (...args) => skillcWithEnv(env, cwd, ...args) };
}

test("a stored lock, its targets and its exports are built again with only what the changelog names", async () => {
  const { cwd, run } = storedProject();
  expect(await run("build", "--strict")).toMatchObject({ status: 0 });
  for (const form of FORMS) expect(await run("export", `exports/${form}`, "--as", form)).toMatchObject({ status: 0 });
  for (const file of ["skillc.lock", "AGENTS.md", ".claude/skills/tea/SKILL.md", ".claude/agents/clerk.md"])
    expect(read(cwd, file)).toBe(read(STORED, "project", file));
  const stored = Object.keys(snapshot(path.join(STORED, "project"))).map((file) => file.replace(".tar.gz", ".tgz"));
  expect(Object.keys(snapshot(cwd)).sort()).toEqual(
    [...stored, "exports/plugin/.claude-plugin/marketplace.json"].sort(),
  );
});

test("stored records and markers still say what skillc may replace and delete", async () => {
  const { cwd, run } = storedProject();
  write(cwd, { "agent/skills/coffee": null, "agent/subagents": null, "agent/instructions.md": "Be kind.\n" });
  expect(await run("build")).toMatchObject({ status: 0 });
  for (const form of FORMS) expect(await run("export", `exports/${form}`, "--as", form)).toMatchObject({ status: 0 });
  expect(Object.keys(snapshot(cwd)).filter((file) => /coffee|clerk/.test(file))).toEqual([]);
  expect(read(cwd, "AGENTS.md")).toMatch(/^# Notes\n\nOur own text\.\n\n<!--.*-->\n\nBe kind\.\n\n<!--.*-->\n$/);
});

test.each([
  ["AGENTS.md", "Be brief.", ["build"]],
  [".claude/skills/coffee/SKILL.md", "Grind the beans.", ["build"]],
  [".claude/agents/clerk.md", "Fetch papers.", ["build"]],
  ["exports/plugin/skills/coffee/SKILL.md", "Grind the beans.", ["export", "exports/plugin", "--as", "plugin"]],
])("a hand edit of the stored %s is noticed and kept", async (file, text, command) => {
  const { cwd, run } = storedProject();
  write(cwd, { [file]: read(cwd, file).replace(text, "My edit.") });
  const { status, stderr } = await run(...command);
  expect(status).not.toBe(0);
  expect(stderr).toContain(path.basename(file));
  expect(read(cwd, file)).toContain("My edit.");
});

test("a stored approval passes the change that it names, and no other", async () => {
  const { cwd, run } = storedProject();
  const script = "agent/skills/coffee/scripts/grind.sh";
  const branch = Object.fromEntries([script, "skillc.accepted"].map((file) => [file, read(cwd, file)]));
  write(cwd, { [script]: null, "skillc.accepted": null });
  await run("build");
  commitAll(cwd);
  const gateWith = async (files) => {
    write(cwd, files);
    await run("build");
    return (await run("diff", "--against", "HEAD", "--fail-on", "sensitive")).status;
  };
  expect([await gateWith(branch), await gateWith({ [script]: "echo other\n" })]).toEqual([0, 1]);
});
