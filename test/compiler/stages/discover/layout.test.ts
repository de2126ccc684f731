import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { brief, config, emptyFolder, project, skill, skillModule, snapshot, under, write } from "../../../support.js";

const S = skill();
const BOOM = 'throw new Error("must not run");';
const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n";

/** Each skill as "category:name[siblings]". */
const shapes = ({ manifest }) =>
  manifest?.skills.map(({ category, name, files }) => {
    const siblings = files.slice(1).map((file) => file.path);
    return `${category ? `${category}:` : ""}${name}${siblings.length > 0 ? `[${siblings}]` : ""}`;
  });

test.each([
  [{ "tea/skill.md": S }, ["tea"], ["warning skill-file-case tea/skill.md"]],
  [
    {
      "README.md": "r",
      "LICENSE.md": "l",
      "CHANGELOG.md": "c",
      "a.test.ts": BOOM,
      "a.d.ts": BOOM,
      "__tests__/b.ts": BOOM,
      ".gitkeep": "",
    },
    [],
    [],
  ],
  [
    { "security.md": S, "changelog.md": S, "license.md": S, "readme.md": "r" },
    ["changelog", "license", "security"],
    [],
  ],
  [
    { "finance/eu/payroll/SKILL.md": skill("d", "b", "category: other\n"), ".curated/tea/SKILL.md": S },
    ["finance/eu:payroll", ".curated:tea"],
    [],
  ],
  [
    { "ops/deploy.md": S, "ops/notes.md": "Notes", "ops/README.md": "r", "ops/.plugin/x.json": "{}" },
    ["ops:deploy"],
    ["warning not-compiled ops/notes.md"],
  ],
  [{ "junk/a.txt": "a", "junk/deep/b.ts": BOOM, "junk/c.md": "c" }, [], ["warning not-compiled junk"]],
  [{ "tea.zip": "PK", "SKILL.md": S }, [], ["warning not-compiled SKILL.md", "warning not-compiled tea.zip"]],
  [{ "ops/a.md": S, "ops/b.ts": BOOM }, ["ops:a"], ["warning not-compiled ops/b.ts"]],
  [
    { "tea/SKILL.md": S, "tea/x/SKILL.md": "raw", "tea/a.ts": BOOM, "tea/README.md": "r" },
    ["tea[README.md,a.ts,x/SKILL.md]"],
    ["info nested-skill tea/x/SKILL.md"],
  ],
  [
    {
      "tea/SKILL.md": S,
      "tea/.git/HEAD": "h",
      "tea/node_modules/x/i.js": "",
      "tea/__pycache__/a.pyc": "",
      "tea/.DS_Store": "",
      "tea/a.md~": "",
      "._tea.md": "",
    },
    ["tea"],
    [],
  ],
  [
    { "tea/SKILL.md": S, "tea/.gitignore": "*", "tea/a/.gitattributes": "*" },
    ["tea[a/.gitattributes]"],
    ["info git-file tea/.gitignore"],
  ],
  [
    {
      "tea/SKILL.md": S,
      "tea/.env": "A=1",
      "tea/.env.local": "A=1",
      "tea/.env.example": "A=",
      "tea/deploy": KEY,
      "tea/ca.pem": "-----BEGIN CERTIFICATE-----",
      "tea/x": { link: ".env" },
    },
    ["tea[.env.example,ca.pem]"],
    [".env", ".env.local", "deploy", "x"].map((name) => `warning secret-file tea/${name}`),
  ],
  [
    { "Release Checklist.md": S, "my_skill/SKILL.md": S, "请假/SKILL.md": S, "-x/SKILL.md": S },
    ["-x", "Release-Checklist", "my_skill", "请假"],
    ["-x/SKILL.md", "Release Checklist.md", "my_skill/SKILL.md", "请假/SKILL.md"].map(
      (name) => `warning unportable-name ${name}`,
    ),
  ],
  [
    { "tea/SKILL.md": S, "tea/a [1] *.md": "", "tea/cafe\u0301.md": "", "tea/aux.md": "" },
    ["tea[a [1] *.md,aux.md,café.md]"],
    ["warning windows-name tea/a [1] *.md", "warning windows-name tea/aux.md"],
  ],
  [{ "tea.md": S, "tea/SKILL.md": S }, undefined, ["error name-clash tea.md"]],
  [{ "tea.md": S, "tea.ts": skillModule() }, undefined, ["error name-clash tea.ts"]],
  [{ "tea.md": S, "Tea.md": S }, undefined, ["warning unportable-name Tea.md", "error name-clash tea.md"]],
  [{ "a/tea/SKILL.md": S, "b/tea/SKILL.md": S }, undefined, ["error name-clash b/tea/SKILL.md"]],
  [{ "tea/SKILL.md": S, "tea/A.md": "", "tea/a.md": "" }, undefined, ["error name-clash tea/a.md"]],
  [{ "tea/SKILL.md": S, "tea/X/a": "", "tea/x/b": "" }, undefined, ["error name-clash tea/x/b"]],
  [{ "a\\b.md": S }, undefined, ["error invalid-name a\\b.md", "warning windows-name a\\b.md"]],
  [
    { "tea/SKILL.md": S, "tea/gone": { link: "nowhere" }, "tea/self": { link: "self" }, "tea/up": { link: ".." } },
    ["tea"],
    ["gone", "self", "up"].map((name) => `warning broken-link tea/${name}`),
  ],
])("layout %#", async (files, skills, diagnostics) => {
  const result = await compile({ cwd: project(files) });
  expect({ skills: shapes(result), diagnostics: brief(result) }).toEqual({ skills, diagnostics });
});

test("a clash names both files", async () => {
  const { diagnostics } = await compile({ cwd: project({ "tea.md": S, "tea/SKILL.md": S }) });
  expect(diagnostics[0].message).toMatch(/skills\/tea\.md and agent\/skills\/tea\/SKILL\.md/);
});

test("a pipe is reported, not read", async () => {
  const cwd = project({ "tea/SKILL.md": S });
  execFileSync("mkfifo", [path.join(cwd, "agent/skills/tea/pipe")]);
  expect(brief(await compile({ cwd }))).toEqual(["warning not-compiled tea/pipe"]);
});

test("a name that is not UTF-8 is reported", async () => {
  const cwd = project({ "tea/SKILL.md": S });
  fs.writeFileSync(Buffer.concat([Buffer.from(`${cwd}/agent/skills/tea/`), Buffer.from([0xe9])]), "");
  expect(brief(await compile({ cwd }))).toEqual(["error unreadable tea/\ufffd"]);
});

test("siblings are copied byte for byte, in a project whose path has blanks and glob characters", async () => {
  const large = Buffer.alloc(3_000_001, "\x00\xff1", "latin1");
  const files = {
    "SKILL.md": S,
    "a.bin": Buffer.from([0, 255, 13, 10]),
    large,
    "run.sh": { executable: "\ufeffa\r\nb\r\n" },
  };
  const cwd = path.join(emptyFolder(), "my [app] (é) *");
  write(path.join(cwd, "agent/skills/tea"), files);
  fs.chmodSync(path.join(cwd, "agent/skills/tea/large"), 0o400);
  expect((await build({ cwd })).ok).toBe(true);
  const [source, output] = ["agent", ".skillc"].map((top) => ({
    ...snapshot(path.join(cwd, top, "skills/tea")),
    "SKILL.md": "",
  }));
  expect(output).toEqual(source);
  expect(fs.statSync(path.join(cwd, ".skillc/skills/tea/large")).mode & 0o600).toBe(0o600);
  expect((await build({ cwd, check: true })).diagnostics.map(({ code }) => code)).toEqual(["no-instructions"]);
});

test("links in the repository are followed, and the output holds real files", async () => {
  const top = write(emptyFolder(), {
    ".git/HEAD": "",
    "shared/tea/SKILL.md": S,
    "shared/tea/a.md": { link: "../../a.md" },
    "a.md": "text",
    "app/package.json": "{}",
    "app/agent/instructions.md": { link: "../../a.md" },
    "app/agent/skills": { link: "../../shared" },
    "app/agent/tools": { link: "nowhere" },
  });
  const result = await build({ cwd: path.join(top, "app") });
  expect([brief(result), result.manifest.skills[0].source]).toEqual([[], "agent/skills/tea/SKILL.md"]);
  expect(snapshot(result.out)["skills/tea/a.md"]).toBe("text");
});

test("a link out of the project needs allowRoots", async () => {
  const outside = write(emptyFolder(), { "tea/SKILL.md": S });
  const cwd = project({ tea: { link: path.join(outside, "tea") } });
  const refused = await compile({ cwd });
  expect(brief(refused)).toEqual(["error link-outside tea"]);
  expect(refused.diagnostics[0].message).toContain(outside);
  expect(shapes(await compile({ cwd: write(cwd, config({ allowRoots: [outside] })) }))).toEqual(["tea"]);
});

test("the agent folder: parts in order, the host's entries in silence, near misses named", async () => {
  const cwd = project(
    {},
    {
      "agent/instructions/b.md": "B",
      "agent/instructions/a.ts": 'export default { content: "A", role: "user" };',
      "agent/instructions/README.md": "no",
      "agent/instructions/c.txt": "no",
      "agent/agent.ts": BOOM,
      "agent/tools/x.ts": BOOM,
      "agent/skills-index.json": "{}",
      "agent/instruction.md": "x",
      "agent/skill/tea.md": S,
      "agent/subagents/single.ts": BOOM,
      "agent/subagents/a/agent.ts": 'export default { description: "Helps", model: () => 1 };',
      "agent/subagents/a/subagents/b/instructions.md": "Deep",
    },
  );
  const result = await compile({ cwd });
  expect(brief(result)).toEqual([
    "warning near-miss agent/instruction.md",
    "warning not-compiled agent/instructions/c.txt",
    "warning near-miss agent/skill",
    "warning no-instructions agent/subagents/a",
    "info host-setting agent/subagents/a/agent.ts:1",
    "info host-subagent agent/subagents/single.ts",
  ]);
  expect(result.manifest.instructions.map(({ role, lines }) => `${role} ${lines}`)).toEqual([
    "system Be brief.",
    "user A",
    "system B",
  ]);
  expect(result.manifest.subagents).toMatchObject([{ name: "a", description: "Helps", subagents: [{ name: "b" }] }]);
});

test("instructions.md and instructions.ts cannot both exist", async () => {
  const cwd = project({}, { "agent/instructions.ts": 'export default { markdown: "x" };' });
  expect(brief(await compile({ cwd }))).toEqual(["error instructions-conflict agent/instructions.ts"]);
});

test.each([
  ["an agent folder", { "package.json": "{}", "agent/instructions.md": "Sell." }],
  ["an agent folder that its config names", { ...config({ agent: "bot" }), "bot/instructions.md": "Sell." }],
])("a project folder with %s can be named in place of it", async (_, files) => {
  const cwd = project({}, under("apps/sales", files));
  const { manifest } = await compile({ cwd, agent: "apps/sales" });
  expect(manifest).toEqual((await compile({ cwd: path.join(cwd, "apps/sales") })).manifest);
  expect(manifest.instructions).toMatchObject([{ lines: ["Sell."] }]);
});

test("an agent folder that holds a config, or a folder named agent, is still an agent folder", async () => {
  const cwd = project({}, under("bot", { ...config({}), "instructions.md": "Mine.", "agent/instructions.md": "No." }));
  expect((await compile({ cwd, agent: "bot" })).manifest.instructions).toMatchObject([{ lines: ["Mine."] }]);
});

test.each(["agent/skills", "agent/skills/tea"])("%s is not taken for an empty agent", async (agent) => {
  const { diagnostics } = await compile({ cwd: project({ "tea/SKILL.md": S }), agent });
  expect(diagnostics.map(({ code }) => code)).toContain("wrong-folder");
});

test("frontmatter in instructions is pointed out, and a rule is not", async () => {
  const cwd = project(
    {},
    { "agent/instructions/a.md": "---\nrole: user\n---\nHi", "agent/instructions/b.md": "---\n\nHi" },
  );
  expect(brief(await compile({ cwd }))).toEqual(["warning instructions-frontmatter agent/instructions/a.md:1"]);
});
