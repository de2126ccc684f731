import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { build, compile, createCompiler, readSkill } from "../../../../compiler/index.js";
import { skillcJson } from "../../../cli.js";
import { brief, commitAll, config, git, project, skill, snapshot, under, write } from "../../../support.js";

const PRIVATE = { "tea/SKILL.md": skill(), "tea/menu.md": "Menu", "tea/private/customers.csv": "PRIVATE" };
const filesOf = ({ manifest }) => manifest.skills[0].files.map((file) => file.path).slice(1);

test("a file that git ignores reaches no output, target or export, and is reported", async () => {
  const cwd = project(PRIVATE, { ".gitignore": "private/\n", ...config({ targets: [".claude/skills"] }) });
  commitAll(cwd);
  const result = await build({ cwd });
  expect([brief(result), filesOf(result)]).toEqual([["warning ignored-file tea/private"], ["menu.md"]]);
  expect(result.diagnostics[0].message).toBe('private is left out, because git ignores it ("private/" in .gitignore).');
  expect((await skillcJson(cwd, "export", "public", "--as", "plugin")).status).toBe(0);
  for (const folder of [".skillc", ".claude", "public"])
    expect(JSON.stringify(snapshot(path.join(cwd, folder)))).toMatch(/^(?!.*PRIVATE).*Menu/);
  expect((await build({ cwd, strict: true })).ok).toBe(false);
  expect((await readSkill(path.join(cwd, "agent/skills/tea"))).skill.files).toHaveLength(1);
});

test.each([
  ["with no .git, as in a container", { ".gitignore": "*.csv" }],
  ["saved on Windows", { ".gitignore": "\ufeffprivate\r\n*.log\r\n" }],
  ["inside the skill", { "agent/skills/tea/.gitignore": "/private" }],
  ["that is itself excluded", { "agent/skills/tea/.gitignore": "private", ...config({ exclude: ["**/.gitignore"] }) }],
])("a .gitignore %s counts", async (_, files) => {
  expect(filesOf(await compile({ cwd: project(PRIVATE, files) }))).toEqual(["menu.md"]);
});

test.each([
  ["include names it", { ".gitignore": "private", ...config({ include: ["agent/skills/tea/private/*.csv"] }) }],
  ["include names its folder", { ".gitignore": "private", ...config({ include: ["tea/private"] }) }],
  ["the whole skill is ignored", { ".gitignore": "agent/skills/tea\n*.csv" }],
  ["a nearer rule takes it back", { ".gitignore": "private", "agent/.gitignore": "!private" }],
])("it is shipped if %s", async (_, files) => {
  const result = await compile({ cwd: project(PRIVATE, files) });
  expect([brief(result), filesOf(result)]).toEqual([[], ["menu.md", "private/customers.csv"]]);
});

test("a file that git tracks is shipped, today and in a baseline", async () => {
  const cwd = project(PRIVATE);
  commitAll(cwd);
  commitAll(write(cwd, { ".gitignore": "*.csv" }));
  expect(filesOf(await compile({ cwd }))).toContain("private/customers.csv");
  expect((await skillcJson(cwd, "diff", "--against", "HEAD")).changes).toEqual([]);
});

test("a symlink, a path source and a subagent are no way round", async () => {
  const cwd = project(
    { "tea/SKILL.md": skill(), "tea/list.txt": { link: "../../../data/list.txt" } },
    {
      ".gitignore": "/data\nprivate/",
      "data/list.txt": "PRIVATE",
      "agent/subagents/a/instructions.md": "Help.",
      ...under("agent/subagents/a/skills", PRIVATE),
      ...under("team", { "mint/SKILL.md": skill(), "mint/private/a.csv": "PRIVATE" }),
      ...config({ sources: { team: { path: "team" } } }),
    },
  );
  const { out, diagnostics } = await build({ cwd });
  expect(diagnostics.map(({ severity, code }) => `${severity} ${code}`)).toEqual(Array(3).fill("warning ignored-file"));
  expect(JSON.stringify(snapshot(out))).not.toContain("PRIVATE");
});

test("a rebuild follows .gitignore, and takes the file out of the output", async () => {
  const cwd = project(PRIVATE, { ".gitignore": "*.log" });
  const compiler = createCompiler({ cwd });
  await compiler.rebuild();
  expect(compiler.inputs()).toContain(path.join(cwd, ".gitignore"));
  write(cwd, { ".gitignore": "*.csv" });
  expect((await compiler.rebuild()).removed).toEqual(["skills/tea/private/customers.csv"]);
});

test("the files that are left out are those that git itself ignores", async () => {
  const files = ["a", "b"].flatMap((top) => ["x.csv", "y.txt", "b/x.csv", "c d/é.txt"].map((name) => `${top}/${name}`));
  const cwd = project({
    "tea/SKILL.md": skill(),
    ...under("tea", Object.fromEntries(files.map((name) => [name, "x"]))),
  });
  git(cwd, "init");
  const bodies = [
    "a",
    "b",
    "b/",
    "/a",
    "a/b",
    "a/*",
    "a/**",
    "**/b/x.csv",
    "*.csv",
    "[xy].*",
    "c d",
    "é.*",
    "tea/b/",
    "?",
  ];
  const pattern = fc.tuple(fc.constantFrom("", "", "!", "#"), fc.constantFrom(...bodies), fc.constantFrom("", " "));
  const rules = fc.array(pattern, { maxLength: 4 }).map((lines) => lines.map((line) => line.join("")).join("\n"));
  const folders = [".", "agent/skills", "agent/skills/tea", "agent/skills/tea/a"];
  async function property(texts) {
    for (const [index, folder] of folders.entries())
      fs.writeFileSync(path.join(cwd, folder, ".gitignore"), texts[index]);
    const args = ["ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"];
    const visible = git(path.join(cwd, "agent/skills/tea"), ...args).split("\0");
    const shippable = [...files, "a/.gitignore"];
    expect(filesOf(await compile({ cwd })).sort()).toEqual(visible.filter((name) => shippable.includes(name)).sort());
  }
  await fc.assert(fc.asyncProperty(fc.tuple(...folders.map(() => rules)), property), { seed: 3, numRuns: 200 });
});

test.each(["prod.env", ".envrc", ".netrc", "_netrc", ".env.local", ".dev.vars", ".aws/credentials", "a/.pgpass"])(
  "%s is left out even if git does not ignore it",
  async (name) => {
    const result = await compile({ cwd: project({ "tea/SKILL.md": skill(), [`tea/${name}`]: "A=1" }) });
    expect([brief(result), filesOf(result)]).toEqual([[`warning secret-file tea/${name}`], []]);
  },
);

test.each([".env.example", "example.env", "prod.sample.env", "env.md"])("the template %s is kept", async (name) => {
  expect(filesOf(await compile({ cwd: project({ "tea/SKILL.md": skill(), [`tea/${name}`]: "A=" }) }))).toEqual([name]);
});
