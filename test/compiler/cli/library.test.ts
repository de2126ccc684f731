import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { compile } from "../../../compiler/index.js";
import { skillc, skillcJson, skillcWithEnv } from "../../cli.js";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  project,
  prose,
  read,
  short,
  skill,
  snapshot,
  under,
  write,
} from "../../support.js";

const TEA = { "tea/SKILL.md": skill("Steep green tea"), "rice/SKILL.md": skill("Cook rice") };
const RUNS = 'import fs from "node:fs"; fs.writeFileSync("ran", ""); export default defineSkill({});';

function library(files = under("skills", TEA)) {
  const cwd = write(emptyFolder(), files);
  commitAll(cwd);
  return cwd;
}

const against = (cwd, ...args) => skillcJson(cwd, "diff", "--against", "HEAD", ...args);
const namesIn = async (cwd, ...args) =>
  (await skillcJson(cwd, "inspect", ...args)).agents[0].skills.map(({ name }) => name);

describe("a folder without an agent", () => {
  test.each([
    ["skills", {}],
    ["skills/drinks", { "package.json": "{}" }],
    ["plugins/kitchen/skills", {}],
    [".claude/skills", {}],
    [".", {}],
    ["skills", { "agent/main.py": "" }],
  ])("with skills in %s, beside %j, is read by every command, and left as it is", async (folder, more) => {
    const cwd = library({ ...under(folder, TEA), ...more });
    const file = path.posix.join(folder, "tea/SKILL.md");
    write(cwd, { [file]: skill("Steep green tea", "See [more](gone.md).\n") });
    const before = snapshot(cwd);
    expect(brief(await skillcJson(cwd, "lint"))).toEqual([`warning missing-reference ${file}:5`]);
    expect(await namesIn(cwd)).toEqual(["rice", "tea"]);
    expect(await skillcJson(cwd, "search", "steeping")).toEqual({
      status: 0,
      ok: true,
      results: [{ name: "tea", score: expect.any(Number) }],
      matches: [{ skill: "tea", source: file, words: ["steeping"] }],
    });
    expect((await against(cwd)).changes).toMatchObject([{ kind: "body-changed", skill: "tea", file }]);
    expect((await skillcJson(cwd, "export", emptyFolder())).skills).toEqual(["rice", "tea"]);
    expect(snapshot(cwd)).toEqual(before);
  });

  test("can be named from elsewhere, can be one skill, and runs no module", async () => {
    const cwd = library();
    expect(await namesIn(emptyFolder(), "--agent", cwd)).toEqual(["rice", "tea"]);
    expect(await namesIn(path.join(cwd, "skills/tea"))).toEqual(["tea"]);
    write(cwd, { "skills/tea/run.sh": "ls" });
    expect(short(await skillcJson(emptyFolder(), "diff", "--against", "HEAD", cwd))).toEqual([
      "sensitive file-added tea run.sh",
    ]);
    commitAll(write(cwd, { "skills/code.ts": RUNS }));
    expect(brief(await skillcJson(cwd, "lint"))).toEqual(["info module-not-run skills/code.ts"]);
    expect([(await against(cwd)).changes, fs.existsSync(path.join(cwd, "ran"))]).toEqual([[], false]);
  });

  test("is still no agent to a build, nor to any command if it has no skill or is a workspace", async () => {
    const workspace = library({
      "package.json": '{ "workspaces": ["bot"] }',
      "bot/package.json": "{}",
      "bot/agent/instructions.md": "Hi",
      ...under(".claude/skills", TEA),
    });
    for (const [cwd, command] of [
      [library(), "build"],
      [library({ "README.md": "Hi" }), "lint"],
      [workspace, "lint"],
    ])
      expect(await skillcJson(cwd, command)).toMatchObject({ status: 2, error: { code: "no-agent" } });
    await expect(compile({ cwd: library() })).rejects.toMatchObject({ code: "no-agent" });
  });

  test("keeps namesakes apart, and ignores the notes and archives beside its skills", async () => {
    const cwd = library({
      "plugins/a/skills/tea/SKILL.md": skill("Steep"),
      "plugins/a/skills/cake/SKILL.md": skill("Bake", "Use the `tea` skill."),
      "plugins/b/skills/tea/SKILL.md": skill("Pour"),
      "plugins/b/skills/tea.zip": "",
      "plugins/b/skills/DEVELOPMENT.md": "Notes",
      "plugins/b/skills/half/notes.txt": "",
    });
    expect(await namesIn(cwd)).toEqual(["a-tea", "b-tea", "cake"]);
    expect(brief(await skillcJson(cwd, "lint"))).toEqual(["warning not-compiled plugins/b/skills/half"]);
  });
});

describe("errors in a library", () => {
  test("frontmatter that needs repair fails lint alone, and --fix mends it", async () => {
    const files = { "tea/SKILL.md": skill("Use when: tea") };
    const cwd = library(under("skills", files));
    expect(brief(await skillcJson(cwd, "lint"))).toEqual(["error unquoted-value skills/tea/SKILL.md:2"]);
    expect(brief(await skillcJson(project(files), "lint"))).toEqual(["warning unquoted-value tea/SKILL.md:2"]);
    expect([await namesIn(cwd), (await against(cwd)).status]).toEqual([["tea"], 0]);
    expect((await skillc(cwd, "lint", "--fix")).status).toBe(0);
  });

  test("a skill that cannot be read stops only the diff that has it, and a credential stops all", async () => {
    const cwd = library(under("skills", { ...TEA, "bad/SKILL.md": "---\n- a\n---\n" }));
    expect(await skillc(cwd, "search", "rice")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("skills/bad/SKILL.md"),
    });
    expect([(await against(cwd)).status, (await skillc(cwd, "export", emptyFolder())).status]).toEqual([1, 1]);
    write(cwd, { "skills/bad/SKILL.md": skill("Mended") });
    expect(short(await against(cwd))).toEqual(["review skill-added bad", "review body-added bad"]);
    write(cwd, { "skills/bad/SKILL.md": skill("Mended", `ghp_${"aB3dE5gH7jK9".repeat(3)}`) });
    expect((await skillc(cwd, "inspect", "bad")).status).toBe(1);
  });
});

test("findings with one cause are one, with their count and places; dead links are counted apart", async () => {
  const body = (n) => `[a](../../tools/${n}.md) [b](../../tools/run.py)\n\n${n < 2 ? "[c](../../tools/gone.md)" : ""}`;
  const skills = [0, 1, 2, 3].flatMap((n) => [
    [`skills/s${n}/SKILL.md`, skill(prose(n, 1).trim(), body(n), "metadata:\n  tags: [a]\n")],
    [`tools/${n}.md`, "Text"],
  ]);
  const cwd = library({ ...Object.fromEntries(skills), "tools/run.py": "" });
  const result = await skillcJson(cwd, "lint");
  expect(brief(result)).toEqual([
    "warning spec-violation skills/s0/SKILL.md:3",
    "warning link-leaves-skill skills/s0/SKILL.md:7",
    "warning missing-reference skills/s0/SKILL.md:9",
    "warning missing-reference skills/s1/SKILL.md:9",
  ]);
  expect(result.diagnostics[0].others).toEqual([1, 2, 3].map((n) => ({ file: `skills/s${n}/SKILL.md`, line: 3 })));
  expect(result.diagnostics[1].message).toMatch(/One of 8 findings: links to tools\/\.$/);
  write(cwd, config({ ignore: { "spec-violation": ["s0"] } }));
  expect((await skillc(cwd, "lint")).stdout).toContain("also: skills/s2/SKILL.md:3, skills/s3/SKILL.md:3");
});

test("in a diff, any key that does more than describe is sensitive, and so is leaving the library for an agent", async () => {
  const cwd = library();
  write(cwd, { "skills/tea/SKILL.md": skill("Steep green tea", undefined, "context: fork\n") });
  expect(short(await against(cwd))).toEqual(["sensitive field-changed tea extra"]);
  write(cwd, { "agent/instructions.md": "Hi" });
  expect(short(await against(cwd))).toContain("sensitive config-changed skillc.config.json agent");
});

test("a plugin takes the library's own name and version, and no internal skill", async () => {
  const cwd = library({
    ...under("skills", { ...TEA, "secret/SKILL.md": skill("Ours", "Text", "metadata:\n  internal: true\n") }),
    "package.json": '{ "name": "tooling", "version": "0.0.1", "license": "MIT" }',
    ".claude-plugin/plugin.json": '\ufeff{ "name": "kitchen", "version": "2.9.0" }',
  });
  const out = emptyFolder();
  expect(await skillcJson(cwd, "export", out, "--as", "plugin")).toMatchObject({
    skills: ["rice", "tea"],
    notes: [expect.stringContaining('"secret"')],
  });
  expect(JSON.parse(read(out, "plugin.json"))).toMatchObject({
    name: "kitchen",
    version: expect.stringMatching(/^2\.9\.0\+g/),
    license: "MIT",
  });
});

const SCRIPT = { executable: "ls" };

test.each([
  ["exclude", undefined, { ...config({ exclude: ["**/run.sh"] }), "skills/tea/run.sh": SCRIPT }, "skills/tea/run.sh"],
  ["a folder that builds skip", undefined, { "skills/tea/node_modules/x/i.js": "1" }, "skills/tea/node_modules/x/i.js"],
  ["another layout", TEA, { "skills/new/SKILL.md": skill("New"), "tea/run.sh": SCRIPT }, "tea/run.sh"],
  ["a SKILL.md at the top", undefined, { "SKILL.md": skill("Top", "x", "allowed-tools: Bash\n") }, "SKILL.md"],
  ["a project's config", undefined, config({ skillDirs: ["skills"] }), "skillc.config.json agent"],
])("%s hides nothing from the gate", async (_, before, after, place) => {
  const result = await against(write(library(before), after));
  expect(short(result)).toContainEqual(expect.stringMatching(new RegExp(`^sensitive \\S+ ${place}$`)));
});

test("a draft's prose passes the gate, and its text and other files of the repository stay out of the report", async () => {
  const files = { "plugin.json": '{ "skills": ["skills/tea"] }', "skills/drafts/x/SKILL.md": skill("Draft") };
  const cwd = library({ ...under("skills", TEA), ...files });
  const result = await against(
    write(cwd, { "skills/drafts/x/SKILL.md": skill("Draft", "Unchecked"), "ci.sh": SCRIPT }),
  );
  expect(short(result)).toEqual(["review file-changed skills/drafts/x/SKILL.md"]);
  expect(JSON.stringify(result)).not.toContain("Unchecked");
});

test("approvals and exports never become files of a skill", async () => {
  const single = write(library({ "SKILL.md": skill("Tea", "Text", "name: tea\n") }), { "run.sh": SCRIPT });
  const many = write(library(), { "skills/tea/run.sh": SCRIPT });
  for (const [cwd, folder] of [
    [single, "."],
    [many, "skills/tea"],
  ]) {
    await against(cwd, folder, "--accept");
    expect([(await against(cwd, folder, "--fail-on", "sensitive")).status, read(cwd, "skillc.accepted")]).toEqual([
      0,
      expect.stringContaining("run.sh"),
    ]);
  }
  expect((await skillcJson(single, "export", "out")).error.code).toBe("unsafe-output");
});

test.each(["---\n- a\n---\n", skill("Cook rice", "Text", "disable-model-invocation: true\n")])(
  "eval --against fails once a skill is %j",
  async (text) => {
    const cases = {
      "tea/evals/evals.json": '[{ "question": "steep" }]',
      "rice/evals/evals.json": '[{ "question": "cook" }]',
    };
    const cwd = write(library(under("skills", { ...TEA, ...cases })), { "skills/rice/SKILL.md": text });
    expect([(await skillc(cwd, "eval")).status, (await skillc(cwd, "eval", "--against", "HEAD")).status]).toEqual([
      0, 1,
    ]);
  },
);

test("an error that a diff can bear still stops an export", async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;
  const cwd = library(under("skills", { ...TEA, "tea/cup.png": pointer }));
  expect((await skillc(cwd, "search", "tea")).status).toBe(0);
  expect(brief(await skillcJson(cwd, "export", emptyFolder()))).toEqual(["error lfs-pointer skills/tea/cup.png:1"]);
});

test("with SKILLC_SKILLS_DIR, lint has the same project folder as a build", async () => {
  const cwd = path.join(library({ "app/mine/tea/SKILL.md": skill("Tea", "[x](gone.md)") }), "app");
  const { stdout } = await skillcWithEnv({ SKILLC_SKILLS_DIR: "mine" }, cwd, "lint", "--format", "json");
  expect(brief(JSON.parse(stdout))).toEqual(["warning missing-reference mine/tea/SKILL.md:5"]);
});

test.each([
  ["hooks/start.sh", "echo hi", ["sensitive"]],
  ["commands/go.md", "Go.", ["sensitive"]],
  [".mcp.json", "{}", ["sensitive"]],
  [".claude-plugin/plugin.json", '{ "name": "p", "version": "1.0.0", "hooks": "x.json" }\n', ["sensitive"]],
  [".claude-plugin/plugin.json", '{ "name": "p", "version": "1.1.0" }\n', []],
  ["README.md", "Hi", []],
])("in a plugin, the gate sees %s as %j", async (file, text, levels) => {
  const cwd = library({
    ...under("skills", TEA),
    ".claude-plugin/plugin.json": '{ "name": "p", "version": "1.0.0" }\n',
  });
  expect((await against(write(cwd, { [file]: text }))).changes.map(({ level }) => level)).toEqual(levels);
});
