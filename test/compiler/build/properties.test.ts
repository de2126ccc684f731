import path from "node:path";
import fc from "fast-check";
import { load, YAML11_SCHEMA } from "js-yaml";
import { expect, test } from "vitest";
import { realDisk } from "../../../compiler/base/fs/disk.js";
import { readPlainYaml, writePlainYaml } from "../../../compiler/base/text/plain-yaml.js";
import { parseYaml } from "../../../compiler/base/text/yaml.js";
import { planProject } from "../../../compiler/build/plan.js";
import { defaultProject } from "../../../compiler/core/project/project.js";
import { build, compile, discoverSkills, readSkill } from "../../../compiler/index.js";
import { loadAgent } from "../../../runtime/adapters/node.js";
import { emptyFolder, manySkills, project, skill, write } from "../../support.js";

const seed = 20;
const pieces = [
  "---",
  "\n",
  "\n---\n",
  ": ",
  " #",
  '"',
  "'",
  "\\",
  "- ",
  " ",
  "\t",
  "|",
  ">",
  "*a",
  "&a",
  "!",
  "[",
  "]",
  "{",
  "%",
  "...",
  "null",
  "no",
  "1.10",
  "e1",
  "\u2028",
  "\x85",
  "\ufeff",
  "\xa0",
  "\0",
  "é",
  "a",
  "description",
];
const awkward = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 4 }, fc.string({ unit: "binary", maxLength: 3 })), {
    maxLength: 12,
  })
  .map((parts) => parts.join(""));

test("any description and body survive defineSkill, the build, readSkill and the runtime", async () => {
  const cases = fc.sample(
    fc.record({
      description: awkward.filter((text) => text.trim()),
      markdown: awkward,
      metadata: fc.dictionary(awkward, awkward, { maxKeys: 2, noNullPrototype: true }),
    }),
    { seed, numRuns: 300 },
  );
  const modules = cases.map((each, n) => [
    `s${n}.ts`,
    `import { defineSkill } from "skillc";\nexport default defineSkill(JSON.parse(${JSON.stringify(JSON.stringify(each))}));`,
  ]);
  const { out, ok } = await build({ cwd: project(Object.fromEntries(modules)) });
  expect(ok).toBe(true);
  const session = await (await loadAgent(out)).session();
  expect(session.catalogue().split(/[\n\r\u2028\u2029\x85]/)).toHaveLength(4 + cases.length);
  for (const [n, { description, markdown, metadata }] of cases.entries()) {
    const body = markdown.replace(/\r\n?/g, "\n");
    const { skill: again } = await readSkill(path.join(out, "skills", `s${n}`));
    expect([again.description, again.body, again.metadata]).toEqual([description.trim(), body, metadata]);
    expect(await session.loadSkill(`s${n}`)).toBe(body);
  }
});

test("the short cut for plain YAML agrees with the library, under YAML 1.1 too", () => {
  let taken = 0;
  fc.assert(
    fc.property(fc.constantFrom("", "a", "Use it", "n", "E"), awkward, (start, rest) => {
      const data = { description: start + rest };
      const typed = `description: ${data.description}\n`;
      const [parsed, written] = [readPlainYaml(typed), writePlainYaml(data)];
      if (parsed) expect(parsed).toEqual(parseYaml(typed));
      if (written && ++taken)
        expect([parseYaml(written), load(written, { schema: YAML11_SCHEMA })]).toEqual([data, data]);
    }),
    { seed, numRuns: 5000 },
  );
  expect(taken).toBeGreaterThan(300);
});

test("the order of listings changes no byte", async () => {
  const root = project(
    { ...manySkills(5), "s1/Z.md": "", "s1/é.md": "", "a/b/c.md": skill() },
    { "agent/instructions/a.md": "a", "agent/instructions/B.md": "b" },
  );
  const digests = async (disk) =>
    (await planProject(defaultProject(root), [], { disk })).files.map((file) => file.path + file.sha256);
  const expected = await digests(realDisk);
  await fc.assert(
    fc.asyncProperty(fc.infiniteStream(fc.nat()), async (ranks) => {
      const list = (folder) =>
        realDisk
          .list(folder)
          .map((entry) => [ranks.next().value, entry])
          .sort(([a], [b]) => a - b)
          .map(([, entry]) => entry);
      expect(await digests({ ...realDisk, list })).toEqual(expected);
    }),
    { seed, numRuns: 25 },
  );
});

test("any bytes as frontmatter give a skill or an error, never an exception", async () => {
  const keys = fc.constantFrom(
    "name",
    "description",
    "tags",
    "metadata",
    "deferred",
    "allowed-tools",
    "  echo",
    "? x",
    "<<",
    "toString",
  );
  const lines = fc
    .array(fc.tuple(keys, fc.oneof(awkward, fc.json({ maxDepth: 2 }), fc.constant("{toString: 1}"))), { maxLength: 4 })
    .map((pairs) => Buffer.from(pairs.map((pair) => pair.join(": ")).join("\n")));
  const samples = fc.sample(fc.oneof(fc.uint8Array(), awkward.map(Buffer.from), lines, lines), { seed, numRuns: 1500 });
  const files = samples.map((bytes, n) => [
    `s${n}.md`,
    Buffer.concat([Buffer.from("---\n"), bytes, Buffer.from("\n---\nBody")]),
  ]);
  const { skills, diagnostics } = await discoverSkills(write(emptyFolder(), Object.fromEntries(files)));
  const refused = diagnostics.filter(({ severity }) => severity === "error").map(({ file }) => file);
  expect(new Set([...skills.map(({ name }) => `${name}.md`), ...refused]).size).toBe(samples.length);
  const accepted = new Set(skills.map(({ name }) => `${name}.md`));
  expect((await compile({ cwd: project(Object.fromEntries(files.filter(([name]) => accepted.has(name)))) })).ok).toBe(
    true,
  );
});
