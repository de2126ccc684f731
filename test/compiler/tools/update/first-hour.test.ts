/** What a newcomer, or someone who upgrades, tries first. */
import path from "node:path";
import { expect, test } from "vitest";
import { skillc, skillcJson, skillcWithEnv } from "../../../cli.js";
import { commitAll, config, emptyFolder, project, read, skill, upstream, write } from "../../../support.js";

const inProject = (cwd) => {
  const env = { SKILLC_CACHE_DIR: emptyFolder() };
  return (...args) => skillcWithEnv(env, cwd, ...args);
};

test("skills that lack trust can be inspected, and trusted one source at a time", async () => {
  const [a, b] = ["a", "b"].map(
    (name) =>
      `../${path.basename(write(emptyFolder(), { [`${name}/SKILL.md`]: skill(name, "Text\n", "allowed-tools: Bash Write Edit\n") }))}`,
  );
  const cwd = project({}, config({ targets: [".claude/skills"], sources: { a: { path: a }, b: { path: b } } }));
  const grants = async () =>
    (await skillcJson(cwd, "build")).diagnostics.filter(({ code }) => code === "target-grants");
  expect(await grants()).toHaveLength(2);
  expect(await skillc(cwd, "inspect")).toMatchObject({ status: 0 });
  expect(await skillc(cwd, "add", a, "--name", "a", "--trust")).toMatchObject({ status: 0 });
  expect(await grants()).toHaveLength(1);
});

test("a plugin's own marketplace is kept", async () => {
  const cwd = project({ "a.md": skill() }, { "out/.claude-plugin/marketplace.json": "mine" });
  for (const _ of [1, 2]) expect(await skillc(cwd, "export", "out", "--as", "plugin")).toMatchObject({ status: 0 });
  expect(read(cwd, "out/.claude-plugin/marketplace.json")).toBe("mine");
});

test("the entry that ignored-file names ships the file", async () => {
  const cwd = project({ "a/SKILL.md": skill(), "a/dist/x.js": "built" }, { ".gitignore": "dist" });
  const [{ hint }] = (await skillcJson(cwd, "build")).diagnostics;
  write(cwd, config({ include: [JSON.parse(/".*"/.exec(hint)[0])] }));
  await skillc(cwd, "build");
  expect(read(cwd, ".skillc/skills/a/dist/x.js")).toBe("built");
});

test("a fork's faults can be fixed, its source is named, and a conflict is one error", async () => {
  const files = (line) => ({
    "skills/pdf/SKILL.md": skill("PDF", `See FORMS.md.\n\n${line}\n`),
    "skills/pdf/forms.md": "Forms",
  });
  const remote = upstream(files("One"));
  const cwd = project();
  const run = inProject(cwd);
  await run("add", remote.url);
  expect((await run("lint")).stdout).toContain("No problems found, apart from 1 note.");
  await run("fork", "pdf");
  await run("lint", "--fix");
  const main = "agent/skills/pdf/SKILL.md";
  expect(read(cwd, main)).toContain("See forms.md.");
  expect((await run("update", "pdf")).stderr).toContain('That of "pdf" is collection');
  write(cwd, { [main]: read(cwd, main).replace("One", "Ours") });
  remote.push(files("Theirs"));
  expect((await run("update")).stderr).toContain("Your text is kept");
  expect(JSON.parse((await run("build", "--format", "json")).stdout).diagnostics).toMatchObject([
    { code: "fork-conflict" },
  ]);
  expect(await run("update")).toMatchObject({ status: 1, stderr: expect.stringContaining("[fork-conflict]") });
});

test("add blames --skill for a mistyped name, and counts tokens as inspect does", async () => {
  const remote = upstream({ "skills/pdf/SKILL.md": skill("Fill in forms") });
  const run = inProject(project({ "a.md": skill() }));
  expect((await run("add", remote.url, "--skill", "pfd")).stderr).toContain("Correct the name after --skill");
  const [, tokens] = /for about (\d+) tokens/.exec((await run("add", remote.url)).stdout);
  expect((await run("inspect")).stdout).toMatch(new RegExp(`pdf +${tokens} `));
});

test("a gate's Markdown says how to approve, and eval --against lists no old miss", async () => {
  const cases = JSON.stringify([
    { id: "old", prompt: "cook rice" },
    { id: "new", prompt: "brew tea" },
  ]);
  const cwd = project({
    "tea/SKILL.md": skill("Brew tea"),
    "tea/evals/evals.json": cases,
    "rice.md": skill("Cook rice and brew"),
  });
  commitAll(cwd);
  write(cwd, { "agent/skills/tea/run.sh": "echo", "agent/skills/tea/SKILL.md": null });
  write(cwd, { "agent/skills/tea/SKILL.md": skill("Stuff"), "agent/skills/rice.md": skill("Cook rice, brew tea") });
  const gate = await skillc(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", "--format", "markdown");
  expect(gate.stdout).toContain("--accept");
  expect((await skillc(cwd, "eval", "--against", "HEAD")).stdout.match(/tea\/\w+/g)).toEqual(["tea/new"]);
});
