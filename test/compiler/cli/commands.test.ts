import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../cli.js";
import {
  CLI,
  config,
  dynamicModule,
  emptyFolder,
  node,
  project,
  read,
  skill,
  snapshot,
  spawnSkillc,
  write,
} from "../../support.js";

test("help, version and wrong calls", async () => {
  const cwd = emptyFolder();
  expect(await skillc(cwd, "--help")).toMatchObject({ status: 0, stdout: expect.stringContaining("build") });
  expect((await skillc(cwd, "--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  for (const args of [
    [],
    ["biuld"],
    ["build", "--nope"],
    ["build"],
    ["build", "gone"],
    ["diff", "a"],
    ["diff", "a", "b"],
    ["serve", "--http", "x"],
  ]) {
    const { status, stderr } = await skillc(cwd, ...args);
    expect([args, status, /^\s+at /m.test(stderr)]).toEqual([args, 2, false]);
  }
  expect(await skillcJson(cwd, "build")).toMatchObject({ status: 2, ok: false, error: { code: "no-agent" } });
});

test("a pipe gets plain text, and colour can be asked for", () => {
  const cwd = project({ "a.md": skill() });
  expect(node(cwd, [CLI, "build"], { NO_COLOR: "", FORCE_COLOR: "" }).stdout).toMatch(
    /^Built 1 skill into \.skillc \(6 files written, \d+ ms\)\n$/,
  );
  expect(node(cwd, [CLI, "build"], { NO_COLOR: "", FORCE_COLOR: "1" }).stdout).toContain("\x1b[32m");
});

test("init overwrites nothing", async () => {
  const cwd = write(emptyFolder(), { "agent/instructions.ts": "mine" });
  expect((await skillc(cwd, "init")).status).toBe(2);
  expect(snapshot(cwd)).toEqual({ "agent/instructions.ts": "mine" });
});

test.each([["init"], ["inspect", "--html"], ["export"], ["build", "--out"]])(
  "%s names a place that cannot be written",
  async (...command) => {
    const cwd = project({ "tea.md": skill() }, { "notes.txt": "mine" });
    expect(await skillc(cwd, ...command, "notes.txt/x")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^error: Cannot write \S*notes\.txt/),
    });
  },
);

test("inspect shows sources, costs, what was shadowed, and the model's own text", async () => {
  const cwd = project(
    { "tea/SKILL.md": skill(), "tea/a.md": "a", "live.ts": dynamicModule("() => null", 'console.log("noise");') },
    {
      "more/tea.md": skill(),
      "more/rare.md": skill("Rare", "b", "deferred: true\n"),
      ...config({ skillDirs: ["more"] }),
    },
  );
  expect((await skillc(cwd, "inspect")).stdout).toMatchInlineSnapshot(`
    "Agent: 2 skills, about 64 tokens always on (3 of instructions)
      skill  always on            on load              source
      rare        0                    1 █             more/rare.md (deferred)
      tea         6 ████████████      23 ████████████  agent/skills/tea/SKILL.md
      dynamic, resolved per caller: agent/skills/live.ts

    more/tea.md: The skill "tea" is shadowed by agent/skills/tea/SKILL.md.
    Token counts are estimates.
    "
  `);
  expect((await skillc(cwd, "inspect", "tea")).stdout).toBe(
    "Boil water.\n\nFiles of this skill, to read with `read_skill_file`:\n- a.md\n",
  );
  expect((await skillc(cwd, "inspect", "--prompt")).stdout).toMatch(/^Be brief\.\n\n## Available Skills/);
  expect(await skillc(cwd, "inspect", "tae")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Available: rare, tea"),
  });
});

test("export is reproducible, names what it leaves out, and cleans up after itself", async () => {
  const deep = `${"folder-é/".repeat(12)}file.md`;
  const files = {
    "My_Tea/SKILL.md": skill("d", "b", "metadata:\n  a: {b: 1}\nmodel: x\nallowed-tools: [A, B]\n"),
    [`My_Tea/${deep}`]: "deep",
    "flat.md": skill(),
    "请假.md": skill(),
    "long.md": skill("x".repeat(1025)),
    "host.md": skill("d", "b", "disable-model-invocation: true\n"),
    "live.ts": dynamicModule("() => null"),
  };
  const [one, two] = [project(files, { "site/index.html": "mine" }), project(files, { "site/index.html": "mine" })];
  const result = await skillcJson(one, "export", "site");
  expect([result.skills, result.refusals.map((each) => each.skill)]).toEqual([
    ["my-tea", "flat"],
    ["host", "long", "请假", "live"],
  ]);
  await skillc(two, "export", "site");
  expect(snapshot(path.join(one, "site"))).toEqual(snapshot(path.join(two, "site")));
  expect((await skillc(one, "export", "other", "--strict")).status).toBe(1);

  const unpacked = emptyFolder();
  execFileSync("tar", ["-xzf", path.join(one, "site/.well-known/agent-skills/my-tea.tgz")], { cwd: unpacked });
  expect(read(unpacked, deep)).toBe("deep");
  expect(read(unpacked, "SKILL.md")).toBe(
    '---\nname: "my-tea"\ndescription: "d"\nallowed-tools: "A B"\nmetadata:\n  model: "x"\n  a.b: "1"\n---\n\nb',
  );

  await skillc(write(one, { "agent/skills/flat.md": null }), "export", "site");
  expect(
    Object.keys(snapshot(path.join(one, "site")))
      .map((file) => path.basename(file))
      .sort(),
  ).toEqual([".gitattributes", "index.html", "index.json", "my-tea.tgz"]);
  expect(
    (await skillc(write(one, { "hand/.well-known/agent-skills/index.json": "{}" }), "export", "hand")).status,
  ).toBe(2);
});

test("a resolver that never settles is an error, not a silent success", () => {
  const cwd = project({ "a.ts": dynamicModule("() => new Promise(() => {})") });
  expect(spawnSkillc(cwd, "inspect", "--prompt", "--format", "json")).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/"error":.*never settles/s),
  });
});

test.each(["agent/instructions.md", "agent/skills/page.html", "package.json"])("--html %s is refused", async (file) => {
  const cwd = project();
  const before = snapshot(cwd);
  expect([(await skillc(cwd, "inspect", "--html", file)).status, snapshot(cwd)]).toEqual([2, before]);
});
