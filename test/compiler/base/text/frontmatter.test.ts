import fc from "fast-check";
import { expect, test } from "vitest";
import { splitFrontmatter } from "../../../../compiler/base/text/frontmatter.js";
import { offsetOfKey } from "../../../../compiler/base/text/text.js";

test.each([
  ["---\na: b\n---\nBody\n---\n", { fence: 0, start: 4, yaml: "a: b\n", body: "Body\n---\n" }],
  ["\n --- \na: b\n--- \t\nBody", { fence: 2, start: 7, yaml: "a: b\n", body: "Body" }],
  ["--- yaml \na: b\n---", { language: "yaml", start: 10, yaml: "a: b\n", body: "" }],
  ["---\n---\n", { yaml: "", body: "" }],
  ["---\n---x: 1\n---\n", { yaml: "---x: 1\n" }],
  ["---js\nprocess.exit(9)\n---\n", { language: "js" }],
  ["---constructor\na\n---\n", { language: "constructor" }],
  ["---yaml", { body: undefined }],
  ["---\na: b\n", { body: undefined }],
])("%j is split", (text, expected) => expect(splitFrontmatter(text)).toMatchObject(expected));

test.each(["", "Text\n---\n", "----\na: b\n----\n", "--- a title ---\n"])("%j has no frontmatter", (text) =>
  expect(splitFrontmatter(text)).toBeUndefined(),
);

test("a blank line before the fence moves the offsets, and changes nothing else", () => {
  const line = fc.constantFrom("---", "--- ", "----", "---x", "", " ", "a: b", "é ---");
  const files = fc.array(line, { maxLength: 7 }).map((lines) => `---\n${lines.join("\n")}`);
  const law = (text) => {
    const split = splitFrontmatter(text);
    expect(splitFrontmatter(`\n${text}`)).toEqual({ ...split, fence: 1, start: split.start + 1 });
  };
  fc.assert(fc.property(files, law), { seed: 1, numRuns: 1000 });
});

test.each([
  "description: the name: x\nmetadata:\n  name: y\n^name: z",
  'metadata:\n  ^"name" : y',
  "- id: a\n  input: |\n    name: x\n  ^name: z",
  "defineSkill({\n  markdown: `\nname: x`,\n  ^name: 1 })",
  "defineSkill({ surname: 1, ^name })",
])("the key is found where ^ stands in %j", (marked) => {
  expect(offsetOfKey(marked.replace("^", ""), "name")).toBe(marked.indexOf("^"));
});
