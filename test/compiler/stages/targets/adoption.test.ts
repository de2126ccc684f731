import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { skillc } from "../../../cli.js";
import { emptyFolder, read, skill, snapshot, write } from "../../../support.js";

const EXISTING = {
  "package.json": "{}",
  "AGENTS.md": "# House rules\r\nRun the tests.\r\n",
  "CLAUDE.md": { link: "AGENTS.md" },
  ".claude/skills/deploy/SKILL.md": skill("Deploy", "Run go.sh $ARGUMENTS\n", "argument-hint: '[env]'\n"),
  ".claude/skills/deploy/go.sh": { executable: "echo go\n" },
};

test("init leaves coding agents' files alone, and following its advice loses nothing", async () => {
  const cwd = write(emptyFolder(), EXISTING);
  const before = snapshot(cwd);
  const { stdout } = await skillc(cwd, "init", "it's here");
  expect(snapshot(cwd)).toMatchObject(before);

  execFileSync("sh", ["-ec", stdout.match(/^ +(mv|rm) .*/gm).join("\n")], { cwd });
  write(cwd, { "skillc.config.json": /\{ "targets".*/.exec(stdout)[0] });
  expect((await skillc(cwd, "build", "it's here", "--strict")).status).toBe(0);
  expect(read(cwd, "CLAUDE.md").match(/# House rules\nRun the tests\./g)).toHaveLength(1);
  expect(snapshot(path.join(cwd, ".claude/skills/deploy"))).toEqual({
    "SKILL.md": expect.stringMatching(
      /description: "Deploy"\nargument-hint: "\[env\]"\n[\s\S]*Run go\.sh \$ARGUMENTS\n$/,
    ),
    "go.sh": "x:echo go\n",
  });
});

test("the advice also works for an installer's links, a copied CLAUDE.md, and a skill named as a sample is", async () => {
  const cwd = write(emptyFolder(), {
    "AGENTS.md": "Rules\n",
    "CLAUDE.md": "Rules\n",
    ".agents/skills/meeting-notes/SKILL.md": skill("Mine"),
    ".agents/skills/README.md": "Stays",
    ".claude/skills/meeting-notes": { link: "../../.agents/skills/meeting-notes" },
  });
  const { stdout } = await skillc(cwd, "init");
  execFileSync("sh", ["-ec", stdout.match(/^ +(mv|rm) .*/gm).join("\n")], { cwd });
  write(cwd, { "skillc.config.json": /\{ "targets".*/.exec(stdout)[0] });
  expect((await skillc(cwd, "build", "--strict")).status).toBe(0);
  expect(read(cwd, "CLAUDE.md").match(/Rules/g)).toHaveLength(1);
  expect(read(cwd, ".agents/skills/README.md")).toBe("Stays");
  expect((await skillc(write(cwd, { "agent/skills/meeting-notes/SKILL.md": skill("Edited") }), "build")).status).toBe(
    0,
  );
  expect(read(cwd, ".claude/skills/meeting-notes/SKILL.md")).toContain("Edited");
});

test("a CLAUDE.md that imports AGENTS.md is no target", async () => {
  const cwd = write(emptyFolder(), { "AGENTS.md": "Rules", "CLAUDE.md": "@AGENTS.md\r\n" });
  expect((await skillc(cwd, "init")).stdout).toContain('{ "targets": ["AGENTS.md"] }');
});

test("without such files, init says nothing of targets", async () => {
  expect((await skillc(emptyFolder(), "init")).stdout).not.toContain("targets");
});
