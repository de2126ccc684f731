import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { commitAll, config, outputIn, project, read, skill, upstream, write } from "../../../support.js";

const withMark = (text) => `\ufeff${text}`;
const withCrlf = (text) => text.replaceAll("\n", "\r\n");
const withBlanks = (text) => `${text.replaceAll("\n", " \t\n")}\n \n`;
/** Blanks after a line of a body are part of its text. */
const blanksInHeader = (text) => text.replace(/^---\n[\s\S]*?\n---\n/, (header) => header.replaceAll("\n", " \t\n"));

test.each([
  ["a byte-order mark", withMark, withMark],
  ["CRLF", withCrlf, withCrlf],
  ["trailing blanks", withBlanks, blanksInHeader],
  ["all three", (text) => withMark(withCrlf(withBlanks(text))), (text) => withMark(withCrlf(blanksInHeader(text)))],
])("skills, config, lock, approvals and evals saved with %s give the same results", async (_, save, saveSkill) => {
  const cwd = project(
    { "tea/SKILL.md": skill("Brew tea", "Boil water.\n", "tags:\n  - hot\nwhen_to_use: For oolong\n") },
    {
      "agent/evals.yaml": "- id: a\n  input: Some oolong\n  expected_skills:\n    - tea\n",
      ".gitignore": ".skillc",
      ...config({ ignore: { "home-path": ["tea"] } }),
    },
  );
  await skillc(cwd, "add", upstream({ "pdf/SKILL.md": skill("Read PDFs") }).url);
  commitAll(cwd);
  write(cwd, { "agent/skills/tea/run.sh": "ls" });
  const gate = ["diff", "--against", "HEAD", "--fail-on", "sensitive"];
  await skillc(cwd, ...gate, "--accept");
  const results = async () => [
    (await skillc(cwd, "build")).status,
    outputIn(cwd),
    await skillcJson(cwd, "eval"),
    await skillcJson(cwd, ...gate),
  ];
  const clean = await results();
  expect(clean).toMatchObject([0, {}, { passed: 1 }, { status: 0, changes: [{ accepted: true }] }]);

  for (const name of ["skillc.config.json", "skillc.lock", "skillc.accepted", "agent/evals.yaml"])
    write(cwd, { [name]: save(read(cwd, name)) });
  write(cwd, { "agent/skills/tea/SKILL.md": saveSkill(read(cwd, "agent/skills/tea/SKILL.md")) });
  expect(await results()).toEqual(clean);
});
