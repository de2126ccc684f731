import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { CLI, config, emptyFolder, node, project, read, skill, snapshot, write } from "../../../support.js";

const FORMS = ["site", "plugin", "zip"];
const TEA = { "tea/SKILL.md": skill(), "tea/é/run.sh": { executable: "echo\n" } };
const TOKEN = `ghp_${"aB3dE5gH7jK9".repeat(3)}`;
const manyFiles = (name, count) => ({
  [`${name}/SKILL.md`]: skill(),
  ...Object.fromEntries(Array.from({ length: count - 1 }, (_, n) => [`${name}/${n}.txt`, ""])),
});
const exportAs = (cwd, form, ...flags) => skillcJson(cwd, "export", "out", "--as", form, ...flags);

test.each(FORMS)("a %s has the same bytes in any folder and time zone", (form) => {
  const [one, two] = ["Pacific/Kiritimati", "America/Los_Angeles"].map((TZ, index) => {
    const cwd = project(TEA);
    expect(node(cwd, [CLI, "export", `out${index}`, "--as", form], { TZ }).status).toBe(0);
    return snapshot(path.join(cwd, `out${index}`));
  });
  expect(one).toEqual(two);
});

test("a zip holds one folder, with executable bits", async () => {
  const cwd = project(TEA);
  await exportAs(cwd, "zip");
  const script =
    "import sys, zipfile\nz = zipfile.ZipFile(sys.argv[1])\nassert not z.testzip()\nfor i in z.infolist(): print(ascii(i.filename), oct(i.external_attr >> 16))";
  expect(execFileSync("python3", ["-c", script, "out/tea.zip"], { cwd, encoding: "utf8" })).toBe(
    "'tea/SKILL.md' 0o100644\n'tea/\\xe9/run.sh' 0o100755\n",
  );
});

test("a plugin has both manifests, from package.json, with skills and subagents", async () => {
  const about = {
    name: "@acme/tea_shop",
    version: "1.2.0",
    description: "Tea",
    author: "Acme <tea@example.com>",
    license: "MIT",
  };
  const cwd = project(TEA, {
    "package.json": JSON.stringify(about),
    "agent/subagents/writer/instructions.md": "Write.",
  });
  expect((await exportAs(cwd, "plugin")).notes).toEqual([expect.stringContaining("instructions")]);
  expect(Object.keys(snapshot(path.join(cwd, "out"))).sort()).toEqual([
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    ".skillc-export",
    "agents/writer.md",
    "plugin.json",
    "skills/tea/SKILL.md",
    "skills/tea/é/run.sh",
  ]);
  const expected = {
    ...about,
    version: expect.stringMatching(/^1\.2\.0\+g[\da-f]{12}$/),
    name: "acme-tea-shop",
    author: { name: "Acme", email: "tea@example.com" },
  };
  expect(JSON.parse(read(cwd, "out/.claude-plugin/plugin.json"))).toEqual(expected);
  expect(JSON.parse(read(cwd, "out/plugin.json"))).toEqual({
    $schema: expect.stringContaining("1.0.0/plugin.schema.json"),
    ...expected,
  });
  expect((await exportAs(cwd, "plugin", "--name", "Tea Shop")).error.message).toContain("--name");
});

test.each([undefined, "1.0.0", "1.0.0+7"])(
  "with the version %s in package.json, a plugin's follows its content",
  async (given) => {
    const cwd = project(TEA, { "package.json": JSON.stringify({ version: given }) });
    const version = async () => (await exportAs(cwd, "plugin")).ok && JSON.parse(read(cwd, "out/plugin.json")).version;
    const first = await version();
    expect([first.split("+").length <= 2, await version()]).toEqual([true, first]);
    write(cwd, { "agent/skills/tea/SKILL.md": skill("New") });
    expect(await version()).not.toBe(first);
  },
);

test.each([
  ["plugin", "skills/cups/SKILL.md", "plugin.json"],
  ["zip", "cups.zip", "tea.zip"],
])("exporting a %s again removes what is gone, and keeps the user's files and edits", async (form, gone, edited) => {
  const cwd = project({ ...TEA, "cups.md": skill() }, { "out/README.md": "mine" });
  await exportAs(cwd, form);
  expect(Object.keys(snapshot(path.join(cwd, "out")))).toContain(gone);
  await exportAs(write(cwd, { "agent/skills/cups.md": null }), form);
  expect(Object.keys(snapshot(path.join(cwd, "out")))).not.toContain(gone);
  expect(read(cwd, "out/README.md")).toBe("mine");
  expect((await exportAs(write(cwd, { [`out/${edited}`]: "mine" }), form)).error.message).toContain(
    `${edited} was edited`,
  );
  expect(read(cwd, "out", edited)).toBe("mine");
});

test.each(["agent/skills", ".skillc", "."])("a plugin is not written to %s", async (dir) => {
  expect((await skillcJson(project(TEA), "export", dir, "--as", "plugin")).error.code).toBe("unsafe-output");
});

test.each([
  ...FORMS.map((form) => [form, "tea/key.txt", { "tea/key.txt": `token=${TOKEN}` }]),
  ["site", "cups.md", { "cups.md": skill("d", "b", `metadata: { key: ${TOKEN} }\n`) }],
  ["zip", "tea/a.bin", { "tea/a.bin": Buffer.from(`\xff\0${TOKEN}`, "latin1") }],
  ["plugin", "agent/subagents/a", { "../subagents/a/instructions.md": TOKEN }],
])("no %s is exported with a credential in %s", async (form, file, files) => {
  const cwd = project({ ...TEA, ...files });
  const { status, stderr } = await skillc(cwd, "export", "out", "--as", form);
  expect(status).toBe(1);
  expect(stderr).toMatch(new RegExp(`${file}\\S* error: This looks like a GitHub token`));
  expect(stderr).not.toContain(TOKEN);
  expect(fs.readdirSync(cwd)).not.toContain("out");
});

test.each([
  ["warn", false],
  ["off", true],
])("with the rule on credentials set to %s, an export passes: %s", async (credential, ok) => {
  const [skills, others] = [{ "a.md": skill("d", TOKEN) }, config({ rules: { credential } })];
  expect((await exportAs(project(skills, others), "site")).ok).toBe(ok);
});

test("a site leaves out a skill of more than 1,000 files", async () => {
  const result = await exportAs(project({ ...manyFiles("fits", 1000), ...manyFiles("over", 1001) }), "site");
  expect(result).toMatchObject({
    skills: ["fits"],
    refusals: [{ skill: "over", reason: expect.stringContaining("1,000 files") }],
  });
});

test("a zip that one host would refuse is written with a warning, and one that both would is left out", async () => {
  const cwd = project({
    ...manyFiles("fits", 500),
    ...manyFiles("many", 501),
    "claude-tips.md": skill(),
    "tagged.md": skill("Fills a <form>"),
    "sums.md": skill("When a < b and c > d"),
    "nested/SKILL.md": skill(),
    "nested/a/SKILL.md": "",
    "large/SKILL.md": skill(),
    "large/zeros.bin": Buffer.alloc(31e6),
  });
  const { skills, refusals, warnings } = await exportAs(cwd, "zip");
  expect(skills).toEqual(["claude-tips", "fits", "many", "nested", "sums", "tagged"]);
  expect(refusals).toEqual([{ skill: "large", reason: expect.stringMatching(/Anthropic.*30 MB.*OpenAI.*25 MB/) }]);
  expect(warnings.map(({ skill, reason }) => `${skill} ${reason.split("'")[0]}`)).toEqual([
    "claude-tips Anthropic",
    "many OpenAI",
    "nested OpenAI",
    "tagged Anthropic",
  ]);
});

test("--strict writes nothing after a warning", async () => {
  const out = path.join(emptyFolder(), "out");
  expect((await skillc(project({ "claude.md": skill() }), "export", out, "--as", "zip", "--strict")).status).toBe(1);
  expect(fs.existsSync(out)).toBe(false);
});

test("a portable frontmatter name publishes a skill whose path has none, and the warning says so", async () => {
  const { skills, refusals } = await exportAs(
    project({ "緑茶.md": skill("d", "b", "name: green-tea\n"), "紅茶.md": skill() }),
    "zip",
  );
  expect(skills).toEqual(["green-tea"]);
  expect(refusals).toEqual([{ skill: "紅茶", reason: expect.stringContaining("`name` in its frontmatter") }]);
});
