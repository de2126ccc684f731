import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { renderManifest } from "../../compiler/stages/emit/manifest.js";
import { readLazily } from "../../runtime/adapters/lazy-manifest.js";
import { checkManifest } from "../../runtime/manifest.js";

const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("a.md", '"files": [\n  ]', "\\", "]\n"));
const file = fc.record({ path: text, size: fc.nat(), sha256: fc.constant("0a"), executable: fc.boolean() });
const files = fc.array(file, { minLength: 1, maxLength: 3 });
const skills = fc.array(fc.record({ name: text, description: text, metadata: fc.record({ files }), files }), {
  maxLength: 3,
});
const agentWith = (skills, subagents = []) => ({ instructions: [], skills, dynamic: [], subagents });
const render = (own, ofSubagent = []) =>
  renderManifest({ version: 1, ...agentWith(own, [{ name: "sub", ...agentWith(ofSubagent) }]) }).toString();
const outcomeOf = (read, manifest) => {
  try {
    return JSON.stringify(read(manifest, "manifest.json"));
  } catch (error) {
    return error.code;
  }
};

test("a manifest reads the same lazily as in full, also with one character changed", () => {
  fc.assert(
    fc.property(skills, skills, fc.nat(), fc.constantFrom("", '"', "\n", "\\", "0", ","), (own, others, at, char) => {
      const whole = render(own, others);
      expect(outcomeOf(readLazily, whole)).toBe(JSON.stringify(JSON.parse(whole)));
      const damaged = whole.slice(0, at % whole.length) + char + whole.slice((at % whole.length) + 1);
      expect(outcomeOf(readLazily, damaged)).toBe(outcomeOf(checkManifest, damaged));
    }),
    { seed: 1, numRuns: 1500 },
  );
});

const skillWith = (name) => ({
  name,
  description: "d",
  files: [{ path: `${name}.md`, size: 1, sha256: "0a", executable: false }],
});

test("metadata that a formatter has laid out like a list of files stays metadata", () => {
  const whole = render([skillWith("a")]).replace(
    /"files": \[\n.*\n +\]/,
    (list) => `"metadata": { ${list.replace("a.md", "b.md")} }, ${list}`,
  );
  const [{ metadata, files }] = readLazily(whole, "").skills;
  expect([metadata.files[0].path, files[0].path]).toEqual(["b.md", "a.md"]);
});

test("only the files of a skill that is used are parsed", () => {
  const parse = vi.spyOn(JSON, "parse");
  expect(readLazily(render([skillWith("used"), skillWith("other")]), "").skills[0].files[0].path).toBe("used.md");
  expect(parse.mock.calls.join()).not.toContain("other.md");
  parse.mockRestore();
});
