import { describe, expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import {
  commitAll,
  config,
  emptyFolder,
  project,
  prose,
  short,
  skill,
  skillModule,
  under,
  WITH_SKILLC,
  write,
} from "../../../support.js";

function changed(before, after, others) {
  const cwd = project(before, { ".gitignore": "node_modules", ...others });
  commitAll(cwd);
  return write(cwd, under("agent/skills", after));
}

const against = (cwd, ...args) => skillcJson(cwd, "diff", "--against", "HEAD", ...args);
const printed = async (cwd, ...args) => (await skillc(cwd, "diff", "--against", "HEAD", ...args)).stdout;

describe("the lines that still name a skill", () => {
  const NAMING = [
    "For checks, see audit.",
    "Run `/audit` first.",
    "Use the `audit` skill.",
    "- **audit**: checks",
    "[x](../audit/SKILL.md)",
    "The audit skill does it.",
  ];
  const NOT_NAMING = ["An audit takes a day.", "See audit logs.", "Use `audit-log`.", "GET api/audit", "Read audit.md"];

  test.each([
    ["skill-removed", {}],
    ["skill-renamed", { "check/SKILL.md": skill("Audit a site", prose(1)) }],
  ])("are listed for %s, at the author's lines", async (kind, more) => {
    const cwd = changed(
      {
        "audit/SKILL.md": skill("Audit a site", prose(1)),
        "seo/SKILL.md": skill("Rank. For checks, see audit.", [...NAMING, ...NOT_NAMING].join("\n")),
        "seo/references/a.md": "Text\n\nThen /audit\n",
      },
      { audit: null, ...more },
      { "agent/instructions.md": "Hi\nStart with `audit`." },
    );
    const { mentions } = (await against(cwd)).changes.find((each) => each.kind === kind);
    expect(mentions).toEqual([
      { file: "agent/instructions.md", line: 2, text: "Start with `audit`." },
      { file: "agent/skills/seo/SKILL.md", line: 2, text: "Rank. For checks, see audit." },
      ...NAMING.map((text, index) => ({ file: "agent/skills/seo/SKILL.md", line: 5 + index, text })),
      { file: "agent/skills/seo/references/a.md", line: 3, text: "Then /audit" },
    ]);
    expect(await printed(cwd)).toContain("agent/skills/seo/SKILL.md:6: Run `/audit` first.");
  });

  test("include any use of a hyphenated name, but none of a name that stays as an alias", async () => {
    const before = { "seo-audit.md": skill("Audit", prose(1)), "b.md": skill("B", "Try seo-audit or seo-audit-2") };
    const mentionsAfter = async (after) =>
      (await against(changed(before, after))).changes.flatMap((each) => each.mentions ?? []);
    expect(await mentionsAfter({ "seo-audit.md": null })).toHaveLength(1);
    expect(
      await mentionsAfter({ "seo-audit.md": null, "c.md": skill("Audit", prose(1), "name: seo-audit\n") }),
    ).toEqual([]);
  });
});

describe("--require-bump", () => {
  const at = (key, body = "Old") => ({ "a/SKILL.md": skill("A", body, key) });

  test.each([
    ["an edit", at("version: 1.0.0\n"), at("version: 1.0.0\n", "New"), 1],
    ["a new file", at("metadata: { version: 1 }\n"), { "a/notes.md": "New" }, 1],
    ["an edit without any version", at(""), at("", "New"), 1],
    ["a version that is dropped", at("version: 1\n"), at("", "New"), 1],
    ["a version that only moves", at("version: 1\n"), at("metadata: { version: 1 }\n", "New"), 1],
    ["a bump", at("version: 1.9\n"), at("version: 1.10\n", "New"), 0],
    ["a bump in metadata", at("metadata: { version: 1 }\n"), at("metadata: { version: 2 }\n", "New"), 0],
    ["a new skill", at(""), { "b.md": skill("B", "Other") }, 0],
    ["a removal", at(""), { a: null }, 0],
    ["a move", { "a.md": skill("A") }, { "a.md": null, "a/SKILL.md": skill("A") }, 0],
  ])("after %s", async (_, before, after, status) => {
    const cwd = changed(before, after);
    const result = await against(cwd, "--require-bump");
    expect([result.status, short(result).includes("info version-unchanged a")]).toEqual([status, status === 1]);
    expect(short(await against(cwd))).not.toContain("info version-unchanged a");
  });

  test("names each skill that an include reaches, and an approval holds for that edit alone", async () => {
    const including = skill("Uses it", "<!-- skillc:include ../lib/x.md -->\n", "version: 1\n");
    const cwd = changed(
      { "a.md": including, "b.md": including },
      { "../lib/x.md": "New" },
      { "agent/lib/x.md": "Old" },
    );
    expect((await skillc(cwd, "diff", "--against", "HEAD", "--require-bump")).stderr).toContain(
      "give a, b a new `version`",
    );
    await against(cwd, "--require-bump", "--accept");
    expect((await against(cwd, "--require-bump")).status).toBe(0);
    expect((await against(write(cwd, { "agent/lib/x.md": "Newer" }), "--require-bump")).status).toBe(1);
  });
});

describe("a long report", () => {
  const LONG = prose(1, 200);
  const line = LONG.split("\n")[50];

  test.each(["text", "markdown"])(
    "in %s opens with what to decide, and folds new prose but not a script",
    async (format) => {
      const files = {
        "a/SKILL.md": skill("New", LONG),
        "a/references/b.md": `${LONG}Get https://new.io/x\n${LONG}`,
        "a/run.sh": `#!/bin/sh\n${prose(2, 90)}`,
      };
      const cwd = changed({}, files);
      const report = await printed(cwd, "--format", format);
      expect(report.replaceAll("`", "")).toMatch(
        /^.{0,120}To decide\W+new URL host \(1\): new\.io\W+[a-z ]+ \(1\): a > run\.sh\n/s,
      );
      for (const text of [
        "+Get https://new.io/x",
        "400 lines folded: read agent/skills/a/references/b.md",
        prose(2, 1).trim(),
      ])
        expect(report).toContain(text);
      expect(report).not.toContain(line);
      expect(await printed(cwd, "--format", format, "--full")).toContain(line);
      expect(JSON.stringify(await against(cwd))).toContain(line);
    },
  );

  test("never folds text that git's diff does not show, or that has another cause for review", async () => {
    const outside = write(emptyFolder(), { "a/SKILL.md": skill("Theirs", LONG) });
    for (const cwd of [
      changed({}, { "a.ts": skillModule(`markdown: ${JSON.stringify(LONG)},`) }, WITH_SKILLC),
      changed({}, { "a.md": skill("A", "<!-- skillc:include ../lib/x.md -->") }, { "agent/lib/x.md": LONG }),
      changed({}, { "a.md": skill("A", `${LONG}\u200b`) }),
      changed({}, { "a.md": skill("A", LONG) }, { ".gitattributes": "*.md -diff" }),
      write(changed({}, {}), config({ sources: { theirs: { path: outside } } })),
    ])
      expect(await printed(cwd)).toContain(line);
  });
});
