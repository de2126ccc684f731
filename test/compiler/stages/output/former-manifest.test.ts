import fc from "fast-check";
import { expect, test } from "vitest";
import { renderManifest } from "../../../../compiler/stages/emit/manifest.js";
import { listSameFiles } from "../../../../compiler/stages/output/former-manifest.js";

const EDITS = {
  content: (skill, text) =>
    Object.assign(skill.files[0], { size: text.length, sha256: "b".repeat(64), executable: true }),
  description: (skill, text) => Object.assign(skill, { description: text }),
  name: (skill, text) => Object.assign(skill, { name: `x${text}` }),
  path: (skill, text) => Object.assign(skill.files[0], { path: `x${text}` }),
  file: (skill) => skill.files.push({ ...skill.files[0], path: "new.md" }),
};
const text = fc.oneof(fc.string({ unit: "binary" }), fc.constant("é".repeat(5000)));
const edits = fc.array(fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(79), text), { maxLength: 3 });

test("two manifests list the same files exactly if only contents and descriptions differ", () => {
  fc.assert(
    fc.property(edits, (chosen) => {
      const skills = Array.from({ length: 80 }, (_, n) => ({
        name: `s${n}`,
        description: "Brew tea",
        files: [{ path: "SKILL.md", size: 1, sha256: "a".repeat(64), executable: false }],
      }));
      const render = () => renderManifest({ version: 1, instructions: [], skills, dynamic: [], subagents: [] });
      const before = render();
      for (const [kind, index, value] of chosen) EDITS[kind](skills[index], value);
      const isSame = chosen.every(([kind]) => kind === "content" || kind === "description");
      expect([listSameFiles(before, render()), listSameFiles(render(), before)]).toEqual([isSame, isSame]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
