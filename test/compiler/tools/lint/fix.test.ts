import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile } from "../../../../compiler/index.js";
import { lint } from "../../../../compiler/tools/lint/run.js";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, config, project, read, skill, skillModule, snapshot } from "../../../support.js";

const SIBLINGS = {
  "tea/references/guide.md": "",
  "tea/a b.md": "",
  "cups/SKILL.md": skill("Cups"),
  "cups/sizes.md": "",
};

describe("lint --fix", () => {
  const lines = (description, guide, spaced, sizes) => [
    "---",
    ...description,
    "",
    "license: MIT  ",
    "---",
    "",
    `😀 [references/Guide.md](${guide}#top) and \`${guide}\`, [b](./${spaced}) [c][c]  `,
    "",
    `| [a](${guide}) | [a](${guide}) |`,
    "|---|---|",
    "",
    "```",
    "[a](references/Guide.md)",
    "```",
    "",
    `[c]: ../cups/${sizes}`,
  ];
  const before = lines(["description: Rules: cards", "  and cash"], "References/Guide.md", "A%20B.md", "Sizes.md");
  const after = lines(['description: "Rules: cards and cash"'], "references/guide.md", "a%20b.md", "sizes.md");

  test.each([
    ["", "\n"],
    ["\ufeff", "\r\n"],
  ])("changes only the bytes at fault (%j, %j)", async (mark, eol) => {
    const cwd = project({ "tea/SKILL.md": mark + before.join(eol), ...SIBLINGS });
    expect(await skillcJson(cwd, "lint", "--fix")).toEqual({
      status: 0,
      ok: true,
      diagnostics: [],
      fixed: [{ file: "agent/skills/tea/SKILL.md", count: 7 }],
    });
    expect(read(cwd, "agent/skills/tea/SKILL.md")).toBe(mark + after.join(eol));
  });

  test("does all in one run, however many findings a file has", async () => {
    const cwd = project({ "tea/SKILL.md": skill("d", "[a](references/Guide.md)\n".repeat(45)), ...SIBLINGS });
    expect((await skillc(cwd, "lint", "--fix")).stdout).toBe(
      "Fixed 45 findings in agent/skills/tea/SKILL.md.\nNo problems found.\n",
    );
  });

  test("leaves sources, installed files, modules, shared files, silenced findings and guesses alone", async () => {
    const faulty = skill("Rules: cards");
    const cwd = project(
      {
        "linked.md": { link: "../../team/a.md" },
        "installed.md": { link: "../../node_modules/p/a.md" },
        "quiet.md": faulty,
        "one/SKILL.md": skill("One"),
        "one/shared.md": "[a](Notes.md)",
        "one/notes.md": "",
        "two/SKILL.md": skill("Two"),
        "two/shared.md": { link: "../one/shared.md" },
        "two/Notes.md": "",
        "module.ts": skillModule('markdown: "[a](A.md)", files: { "a.md": "" },'),
        "tea/SKILL.md": skill("Tea #1", "[a](references/guid.md) and `A B.md`", "licence: MIT\n"),
        ...SIBLINGS,
      },
      {
        "team/.git": "",
        "team/a.md": faulty,
        "node_modules/p/a.md": faulty,
        ...config({ sources: { team: { path: "team" } }, ignore: { "unquoted-value": ["quiet"] } }),
      },
    );
    const files = snapshot(cwd);
    expect((await skillcJson(cwd, "lint", "--fix")).fixed).toEqual([]);
    expect(snapshot(cwd)).toEqual(files);
  });

  test("quoting keeps every value, and a second run changes nothing", async () => {
    const word = fc.constantFrom("a:", "b", "[c]", '"d"', "\\", "#e", "é", "*f", "`g`", "$&", "\n  h");
    const values = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => `Use: ${words.join(" ")}`);
    const descriptions = fc.sample(values, { seed: 16, numRuns: 60 });
    const cwd = project(Object.fromEntries(descriptions.map((text, n) => [`s${n}.md`, skill(text)])));
    const { manifest } = await compile({ cwd });
    expect((await lint({ cwd, fix: true })).fixed.size).toBe(60);
    expect(await compile({ cwd })).toMatchObject({ manifest, diagnostics: [] });
    expect((await lint({ cwd, fix: true })).fixed.size).toBe(0);
  });
});

describe("ignore", () => {
  const link = "[a](gone.md)";
  const SKILLS = {
    "drinks/tea/SKILL.md": skill("Tea", link),
    "cups/SKILL.md": skill("Cups", link),
    "cups/references/tea.md": "[a](gone.md)",
    "flat.md": skill("Flat", link),
  };
  const heard = async (ignore, others) =>
    (await skillcJson(project(SKILLS, config({ ignore, ...others })), "lint")).diagnostics.map(({ file }) =>
      file.replace("agent/skills/", ""),
    );

  test.each([
    ["tea", ["cups/SKILL.md", "cups/references/tea.md", "flat.md"]],
    ["cups", ["drinks/tea/SKILL.md", "flat.md"]],
    ["{fl*,cups}", ["drinks/tea/SKILL.md"]],
    ["agent/skills/drinks", ["cups/SKILL.md", "cups/references/tea.md", "flat.md"]],
    ["**/references/*.md", ["cups/SKILL.md", "drinks/tea/SKILL.md", "flat.md"]],
  ])("silences a code for %s alone", async (pattern, rest) => {
    expect(await heard({ "missing-reference": [pattern] })).toEqual(rest);
  });

  test("silences no other code, and lint notes an entry that does nothing", async () => {
    expect(await heard({ credential: ["tea"] })).toEqual([...Object.keys(SKILLS).sort(), "skillc.config.json"]);
  });

  test("holds for a build and for a source's error, and never for a fatal code", async () => {
    const conflict = ["<", "=", ">"].map((mark) => mark.repeat(7)).join("\n");
    const building = (ignore) =>
      compile({ cwd: project({}, { "team/a.md": conflict, ...config({ sources: { t: { path: "team" } }, ignore }) }) });
    expect(brief(await building({ "merge-conflict": ["a"] }))).toEqual([]);
    expect((await building({ "name-clash": ["a"] })).diagnostics[0].message).toContain("cannot be silenced");
    expect((await building({ "merge-conflit": ["a"] })).diagnostics[0].message).toContain('"merge-conflict"');
  });
});
