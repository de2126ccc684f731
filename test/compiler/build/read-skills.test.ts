import path from "node:path";
import { expect, test } from "vitest";
import { discoverSkills, readSkill } from "../../../compiler/index.js";
import { brief, emptyFolder, skill, write } from "../../support.js";

test("discoverSkills gives what is sound, reports the rest, and runs nothing", async () => {
  const dir = write(emptyFolder(), {
    "b/tea/SKILL.md": skill(),
    "b/tea/a.txt": "a",
    "a.md": "Flat",
    "bad/SKILL.md": "x",
    "m.ts": "throw 1",
    "x.md": skill(),
    "x/SKILL.md": skill(),
  });
  const result = await discoverSkills(dir);
  expect(result.skills).toMatchObject([
    { name: "a", body: "Flat" },
    { name: "tea", category: "b", files: [{ path: "a.txt", size: 1 }] },
  ]);
  expect(brief(result)).toEqual([
    "error missing-description bad/SKILL.md:1",
    "info module-not-run m.ts",
    "error name-clash x.md",
  ]);
});

test.each([
  ["name: tea\n", []],
  ["", ["error spec-violation SKILL.md:1"]],
  ["name: other\n", ["error name-mismatch SKILL.md:3"]],
  ["name: tea\nmetadata:\n  a: {b: c}\n", ["error spec-violation SKILL.md:4"]],
])("readSkill with spec: %j", async (more, expected) => {
  const dir = path.join(write(emptyFolder(), { "tea/SKILL.md": skill("d", "b", more) }), "tea");
  expect((await readSkill(dir)).skill.name).toBe("tea");
  const strict = await readSkill(dir, { spec: true });
  expect([brief(strict), strict.skill === undefined]).toEqual([expected, expected.length > 0]);
});

test("misuse throws", async () => {
  await expect(readSkill(emptyFolder())).rejects.toMatchObject({ code: "bad-call" });
  await expect(discoverSkills(path.join(emptyFolder(), "no"))).rejects.toMatchObject({ code: "bad-call" });
});
