import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, node, project, skill, skillModule } from "../../../support.js";

const MIB = 2 ** 20;
const range = (count) => [...Array(count).keys()];
const pyramid = range(12).map((n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`);
const ladder = range(25).flatMap((n) =>
  ["a", "b"].map((name) => [`../../ladder/${n}/${name}`, { link: `../${n + 1}` }]),
);

function run(cwd, command = "build") {
  const { status, stdout } = node(cwd, ["--max-old-space-size=512", CLI, command, "--format", "json"]);
  expect(status).toBeLessThan(2);
  return { status, errors: JSON.parse(stdout).diagnostics.filter(({ severity }) => severity === "error") };
}

test.each([
  ["a skill", { "a.md": "x".repeat(4 * MIB + 1) }, "4 MiB"],
  ["instructions", { "../instructions.md": "x".repeat(4 * MIB + 1) }, "4 MiB"],
  ["a module's text", { "a.ts": skillModule('markdown: "x".repeat(5e6),') }, "4 MiB"],
  ["frontmatter", { "a.md": skill("x".repeat(65_536)) }, "64 KiB"],
  ["depth", { "a/SKILL.md": skill(), [`a/${"d/".repeat(32)}f`]: "" }, "32 nested folders"],
  ["a pyramid of aliases", { "a.md": skill("d", "b", `a0: &a0 [x]\n${pyramid.join("")}`) }, "256 KiB"],
  ["a loop of aliases", { "a.md": skill("d", "b", "a: &a [*a]\n") }, "alias"],
  [
    "a ladder of links",
    {
      "a/SKILL.md": skill(),
      "a/x": { link: "../../../ladder/0" },
      "../../ladder/25/f": "",
      ...Object.fromEntries(ladder),
    },
    "symlinks inside symlinked folders",
  ],
])("%s past its limit is refused", (_, files, limit) => {
  expect(run(project(files))).toMatchObject({
    status: 1,
    errors: [
      {
        code: expect.stringMatching(/too-large|too-deep|invalid-frontmatter/),
        message: expect.stringContaining(limit),
      },
    ],
  });
});

test("a sibling past its limit is refused without being read", () => {
  const cwd = project({ "a/SKILL.md": skill(), "a/huge": "" });
  fs.truncateSync(path.join(cwd, "agent/skills/a/huge"), 2 ** 36);
  expect(run(cwd).errors).toMatchObject([
    { code: "too-large", file: "agent/skills/a/huge", message: expect.stringContaining("100 MiB") },
  ]);
});

test.each([" ", "\n", "*", "*a ", "[", "`", "#", "> ", "<!--", "-", "a.", "\u200b", "/home/"])(
  "4 MiB of %j builds and lints",
  (piece) => {
    const text = piece.repeat((4 * MIB - 100) / Buffer.byteLength(piece));
    expect(
      run(project({ "a/SKILL.md": skill("d", `${text}x`), "b.md": `${text}x` }), "lint").errors.map(({ file }) => file),
    ).not.toContain("agent/skills/a/SKILL.md");
  },
);
