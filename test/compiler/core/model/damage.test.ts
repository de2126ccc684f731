import path from "node:path";
import { describe, expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { parseSkill } from "../../../../compiler/stages/parse/stored-skill.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  brief,
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  manySkills,
  project,
  short,
  skill,
  skillModule,
  under,
  upstream,
  write,
} from "../../../support.js";

const found = async (skills, others) => brief(await compile({ cwd: project(skills, others) }));
const sibling = (name, content) => ({ "tea/SKILL.md": skill(), [`tea/${name}`]: content });

function clone(origin, setting) {
  commitAll(origin);
  const cwd = path.join(emptyFolder(), "clone");
  git(origin, "clone", "-c", setting, ".", cwd);
  return cwd;
}

describe("a merge conflict", () => {
  const [OPEN, MIDDLE, CLOSE] = ["<", "=", ">"].map((mark) => mark.repeat(7));
  const CONFLICT = `${OPEN} HEAD\n75 degrees\n${MIDDLE}\n80 degrees\n${CLOSE} topic\n`;
  const RAW = 'import text from "../lib/text.md?raw";';

  test.each([
    ["a body", { "tea.md": skill("d", `Heat:\n${CONFLICT}`) }, "tea.md:6"],
    ["a body with CRLF", { "tea.md": skill("d", CONFLICT).replaceAll("\n", "\r\n") }, "tea.md:5"],
    ["a body, after an example", { "tea.md": `\`\`\`\n${CONFLICT}\`\`\`\n${CONFLICT}` }, "tea.md:8"],
    ["the style diff3", { "tea.md": CONFLICT.replace(MIDDLE, `||||||| base\n70\n${MIDDLE}`) }, "tea.md:1"],
    ["a fence that it closes", { "tea.md": `\`\`\`\n${CONFLICT.replaceAll("degrees", "\n```")}` }, "tea.md:2"],
    ["instructions", { "../instructions.md": CONFLICT }, "agent/instructions.md:1"],
    ["a subagent", { "../subagents/a/instructions.md": CONFLICT }, "agent/subagents/a/instructions.md:1"],
    ["a reference", sibling("references/a.md", `\ufeff${CONFLICT}`), "tea/references/a.md:1"],
    ["a script", sibling("scripts/run", `echo\n${CONFLICT}`), "tea/scripts/run:2"],
    ["a module's text", { "a.ts": skillModule(`markdown: \`\n${CONFLICT}\`,`) }, "a.ts:7"],
    ["a module's file", { "a.ts": skillModule(`files: { "b.md": ${JSON.stringify(CONFLICT)} },`) }, "a.ts:6"],
    [
      "imported text",
      { "a.ts": skillModule("markdown: text,", RAW), "../lib/text.md": CONFLICT },
      "agent/lib/text.md:1",
    ],
    [
      "a dynamic module's text",
      { "a.ts": dynamicModule("() => text", RAW), "../lib/text.md": CONFLICT },
      "agent/lib/text.md:1",
    ],
  ])("in %s is an error at its line", async (_, skills, place) => {
    expect(await found(skills)).toEqual([`error merge-conflict ${place}`]);
  });

  test("in frontmatter is named as the cause", async () => {
    expect(await found({ "tea.md": skill("d", "b", CONFLICT) })).toContain("error merge-conflict tea.md:3");
  });

  test("in a source, or in a stored skill, is an error too", async () => {
    const source = { "team/a.md": skill("d", CONFLICT), ...config({ sources: { team: { path: "team" } } }) };
    expect(await found({}, source)).toEqual(["error merge-conflict team/a.md:5"]);
    expect(() => parseSkill(skill("d", CONFLICT))).toThrow("SKILL.md:5: A merge conflict");
  });

  test("is no fault in a skill that teaches how to resolve one", async () => {
    const lesson = [
      `\`\`\`diff\n${CONFLICT}\`\`\``,
      `~~~\n${CONFLICT}~~~`,
      `\`\`\`\`md\n\`\`\`\n${CONFLICT}\`\`\`\n\`\`\`\``,
      `1. \`\`\`\n   a\n   \`\`\`\n\n\`\`\`\n${CONFLICT}\`\`\``,
      CONFLICT.replace(/^/gm, "    "),
      `${OPEN} SEARCH\na\n${MIDDLE}\nb\n${CLOSE} REPLACE`,
      `Title\n${MIDDLE}\n\n${OPEN} opens one, and \`${CLOSE}\` closes it.`,
    ].join("\n\n");
    const skills = {
      "git/SKILL.md": skill("Resolve conflicts", lesson),
      "git/examples/merged.txt": CONFLICT,
      "module.ts": skillModule(`markdown: \`${lesson.replaceAll("`", "\\`")}\`,`),
    };
    expect(await found(skills)).toEqual([]);
  });

  test("at the base does not stop the diff that resolves it", async () => {
    const cwd = project({ "tea.md": skill("d", CONFLICT) });
    commitAll(cwd);
    write(cwd, { "agent/skills/tea.md": skill("d", "80 degrees\n") });
    expect(short(await skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual(["review body-changed tea"]);
  });
});

describe("a Git LFS pointer", () => {
  const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"4d7a".repeat(16)}\nsize 12345\n`;

  test.each([
    [sibling("assets/form.pdf", POINTER), "tea/assets/form.pdf:1"],
    [sibling("assets/form.pdf", POINTER.replaceAll("\n", "\r\n")), "tea/assets/form.pdf:1"],
    [{ "tea/SKILL.md": POINTER }, "tea/SKILL.md:1"],
    [{ "../instructions.md": POINTER }, "agent/instructions.md:1"],
    [{ "a.ts": skillModule(`files: { "b.pdf": ${JSON.stringify(POINTER)} },`) }, "a.ts:6"],
  ])("is an error (%#)", async (skills, place) => {
    expect(await found(skills)).toEqual([`error lfs-pointer ${place}`]);
  });

  test("has advice that fits where it is", async () => {
    expect((await skillc(project(sibling("a.pdf", POINTER)), "build")).stderr).toContain("git lfs pull");
    expect((await skillc(project(), "add", upstream(sibling("a.pdf", POINTER)).url)).stderr).toMatch(
      /without LFS.*`exclude`/,
    );
  });

  test("may be quoted", async () => {
    expect(await found(sibling("lfs.md", `A pointer reads:\n\n${POINTER}`))).toEqual([]);
  });
});

describe("a symlink that git wrote as a file", () => {
  const SHARED = { "AGENTS.md": "Be kind.", "shared/tea/SKILL.md": skill(), "shared/a.ts": skillModule() };

  test.each([
    ["agent/instructions.md", "../AGENTS.md"],
    ["agent/skills/cups/notes.md", "../../../AGENTS.md"],
    ["agent/skills/cups/CLAUDE.md", "SKILL.md"],
    ["agent/skills/cups/scripts", "../../../shared"],
    ["agent/skills/tea", "../../shared/tea"],
    ["agent/skills/mugs", "cups"],
    ["agent/skills/tea/SKILL.md", "../../../shared/tea/SKILL.md"],
    ["agent/skills/a.ts", "../../shared/a.ts"],
    ["agent/subagents/writer", "../../shared/tea"],
    ["agent/subagents/writer/skills", "../../../shared"],
  ])("at %s is named as one", async (file, link) => {
    const origin = project({ "cups/SKILL.md": skill("Cups") }, SHARED);
    write(origin, file === "agent/instructions.md" ? { [file]: null } : {});
    const cwd = clone(write(origin, { [file]: { link } }), "core.symlinks=false");
    const { diagnostics } = await compile({ cwd });
    expect(diagnostics.filter(({ code }) => code === "link-as-file")).toMatchObject([
      { file, severity: "error", message: expect.stringContaining("core.symlinks=false") },
    ]);
  });

  test("is not confused with a short file", async () => {
    const files = {
      "tea/VERSION": "1.2.0",
      "tea/latest.txt": "v2.txt",
      "tea/v2.txt": "and/or",
      "tea/a.md": "SKILL.md\n",
    };
    expect(await found({ "tea/SKILL.md": skill(), "../instructions.md": "README.md", ...files })).toEqual([]);
  });
});

test("text in another encoding is a warning, and ships as it is", async () => {
  const latin = Buffer.from("thé,3\n", "latin1");
  const cwd = project({
    ...sibling("prices.csv", latin),
    "tea/b.md": Buffer.from("\ufeffText", "utf16le"),
    "tea/bare.txt": Buffer.from("Text", "utf16le"),
    "tea/large.csv": Buffer.concat([Buffer.alloc(2 ** 21, "a"), latin]),
    "tea/fine.csv": `a${"é".repeat(2 ** 20)}`,
    "tea/logo.png": latin,
  });
  const result = await compile({ cwd });
  expect(brief(result)).toEqual(
    ["b.md", "bare.txt", "large.csv", "prices.csv"].map((name) => `warning unreadable-text tea/${name}`),
  );
  expect(result.files.find((file) => file.path.endsWith("prices.csv")).read()).toEqual(latin);
});

test("a control character in what the catalogue shows is a warning, and a tab or line break is not", async () => {
  const skills = {
    "a.md": skill('"Brew\\0tea"'),
    "b.md": skill("d", "b", 'when_to_use: "C:\\bin"\n'),
    "c.ts": skillModule('tags: ["\\x1b[2J"],'),
    "d.md": skill('"One\\ttwo\\nthree"'),
    "../subagents/a/instructions.md": "Write.",
    "../subagents/a/agent.ts": 'export default { description: "a\\0" };',
  };
  expect(await found(skills)).toEqual(
    ["a.md:2", "b.md:3", "c.ts:6", "agent/subagents/a/agent.ts:1"].map((at) => `warning control-character ${at}`),
  );
});

describe("committed output", () => {
  const inGit = (ignored, others) => {
    const cwd = project({ "build.md": skill(), "tea.md": skill() }, { ".gitignore": ignored, ...others });
    git(cwd, "init");
    return cwd;
  };

  test("that git ignores in part is a warning, whose fix works", async () => {
    const cwd = inGit("node_modules\nbuild/\n");
    const result = await build({ cwd });
    expect(brief(result)).toEqual(["warning ignored-output .skillc/skills/build/SKILL.md"]);
    expect(result.diagnostics[0].message).toContain('"build/" in .gitignore:2');
    expect(brief(await build({ cwd, check: true }))).toEqual(brief(result));
    write(cwd, { ".gitignore": `build/\n${/!\S+/.exec(result.diagnostics[0].hint)[0]}\n` });
    expect(brief(await build({ cwd }))).toEqual([]);
    expect(git(cwd, "status", "--short", "-uall")).toContain(".skillc/skills/build/SKILL.md");
  });

  test("is a warning in every build, also with a cache", async () => {
    const cwd = inGit("build/\n", under("agent/skills", manySkills(60)));
    for (const _ of [1, 2, 3])
      expect(brief(await build({ cwd }))).toEqual(["warning ignored-output .skillc/skills/build/SKILL.md"]);
  });

  test("is checked in a target too", async () => {
    const cwd = inGit(".skillc\nbuild/\n", config({ targets: [".agents/skills"] }));
    expect(brief(await build({ cwd }))).toEqual(["warning ignored-output .agents/skills/build/SKILL.md"]);
  });

  test("is not in question where all of it is ignored, or the file is tracked already", async () => {
    expect(brief(await build({ cwd: inGit(".skillc\nbuild/\n") }))).toEqual([]);
    const cwd = inGit("build/\n");
    await build({ cwd });
    git(cwd, "add", "--force", ".skillc");
    expect(brief(await build({ cwd }))).toEqual([]);
  });

  async function built(files) {
    const cwd = project({ "tea/SKILL.md": skill(), ...files });
    await build({ cwd });
    return cwd;
  }
  const hintsOf = async (cwd) => (await build({ cwd, check: true })).diagnostics.map(({ hint }) => hint);

  test("passes --check with core.autocrlf, or names it and a fix that works", async () => {
    const modules = { "a.ts": skillModule("markdown: `a\nb`,"), "b.ts": dynamicModule("() => `a\nb` && null") };
    expect(await hintsOf(clone(await built(modules), "core.autocrlf=true"))).toEqual([]);
    const origin = await built({ "tea/a.md": "One\nTwo\n" });
    const hints = await hintsOf(clone(origin, "core.autocrlf=true"));
    expect(hints).toEqual(Array(2).fill(expect.stringContaining("core.autocrlf")));
    write(origin, { ".gitattributes": /`(.*?)`/.exec(hints[0])[1] });
    expect(await hintsOf(clone(origin, "core.autocrlf=true"))).toEqual([]);
  });

  test("names lost executable bits, and blames the checkout for no real edit", async () => {
    const cwd = await built({ "tea/run.sh": { executable: "ls\n" } });
    for (const top of ["agent", ".skillc"])
      for (const content of [null, "ls\n"]) write(cwd, { [`${top}/skills/tea/run.sh`]: content });
    expect(await hintsOf(cwd)).toEqual([expect.stringContaining("core.fileMode")]);
    const edited = write(await built({ "tea/a.md": "One\n" }), { "agent/skills/tea/a.md": "Two\r\n" });
    expect(await hintsOf(edited)).toEqual(Array(2).fill("Run `skillc build`."));
  });
});
