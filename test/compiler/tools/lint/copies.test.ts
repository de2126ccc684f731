import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, commitAll, config, project, read, skill, write } from "../../../support.js";
import { md } from "../../stages/expand/support.js";

const [SKILL, LIB] = ["agent/skills/a.md", "agent/lib/x.md"];
const holding = (...lines) =>
  skill("d", md("1. Step", "   @include ../lib/x.md", ...lines, "   @endinclude", "2. Next"));
const lint = async (cwd, ...flags) => brief(await skillcJson(cwd, "lint", ...flags));
const STALE = ["warning stale-copy a.md:6"];

test.each(["\n", "\r\n"])("--fix fills a copy and refreshes it, until it is edited by hand (%j)", async (eol) => {
  const settings = config({ variables: { n: 1 }, profiles: { us: { variables: { n: 2 } } } });
  const cwd = project(
    {},
    { [SKILL]: holding().replaceAll("\n", eol), [LIB]: "Up to {{skillc:n}}.\n\nOld.\n", ...settings },
  );
  expect([await lint(cwd), await lint(cwd, "--fix")]).toEqual([STALE, []]);
  const expected = (last) => holding("   MARK", "", "   Up to 1.", "", `   ${last}`, "").replaceAll("\n", eol);
  const saved = () => read(cwd, SKILL).replace(/<!-- Copy .*-->/, "MARK");
  expect(saved()).toBe(expected("Old."));

  write(cwd, { [LIB]: "Up to {{skillc:n}}.\n\nNew.\n" });
  expect([await lint(cwd), await lint(cwd, "--fix"), saved()]).toEqual([STALE, [], expected("New.")]);

  write(cwd, { [SKILL]: read(cwd, SKILL).replace("New.", "Mine.") });
  expect([await lint(cwd, "--fix"), saved()]).toEqual([STALE, expected("Mine.")]);
  expect((await skillc(cwd, "inspect", "a")).stdout).toBe("1. Step\n   Up to 1.\n\n   New.\n2. Next\n");
});

test("a pasted copy is refreshed only if git shows that the file once had that text", async () => {
  const cwd = project(
    {},
    { [SKILL]: holding("   - *Old*.", "   1) A", "   |-|-|"), [LIB]: "* _Old_.\n1. A\n| --- | --- |\n" },
  );
  expect(await lint(cwd)).toEqual([]);
  expect(await lint(write(cwd, { [LIB]: "New.\n" }), "--fix")).toEqual(STALE);
  commitAll(write(cwd, { [LIB]: "* _Old_.\n1. A\n" }));
  commitAll(write(cwd, { [LIB]: "New.\n" }));
  expect([await lint(cwd, "--fix"), read(cwd, SKILL)]).toEqual([[], expect.stringContaining("   New.\n")]);
});

test("--fix edits an included file, unless one of the skills needs it as it is", async () => {
  const files = (other) => ({
    "a/SKILL.md": skill("Brew tea", md("@include ../../lib/x.md")),
    "a/references/guide.md": "",
    "b/SKILL.md": skill("Ship a parcel", md("@include ../../lib/x.md")),
    [`b/references/${other}`]: "",
  });
  const fixed = [];
  for (const other of ["guide.md", "Guide.md"]) {
    const cwd = project(files(other), { [LIB]: "[g](references/Guide.md)\n" });
    await lint(cwd, "--fix");
    fixed.push(read(cwd, LIB));
  }
  expect(fixed).toEqual(["[g](references/guide.md)\n", "[g](references/Guide.md)\n"]);
});

test("an edit inside code makes a copy stale, however long its line", async () => {
  const long = "word ".repeat(10_000);
  const cwd = project({}, { [SKILL]: holding(), [LIB]: `${long}\`*.tmp\`\n` });
  await lint(cwd, "--fix");
  write(cwd, { [LIB]: `${long}\`.tmp\`\n` });
  expect([await lint(cwd), await lint(cwd, "--fix")]).toEqual([STALE, []]);
});
