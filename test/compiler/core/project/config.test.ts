import path from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { brief, config, dynamicModule, emptyFolder, project, skill, snapshot, write } from "../../../support.js";

afterEach(() => vi.unstubAllEnvs());

const sources = ({ manifest }) => manifest.skills.map(({ source }) => source);

test("the first folder wins a name, and no outside path reaches the output", async () => {
  const outside = write(emptyFolder(), {
    "team/tea.md": skill(),
    "team/b.md": skill(),
    "team/live.ts": dynamicModule("() => null"),
    "mine/c.md": skill(),
    "mine/b.ts": "throw 1",
  });
  vi.stubEnv("HOME", outside);
  const result = await build({
    cwd: project({ "tea.md": skill() }, config({ skillDirs: [path.join(outside, "team"), "~/mine", "agent/skills"] })),
  });
  expect(sources(result)).toEqual(["<external>/team/b.md", "~/mine/c.md", "agent/skills/tea.md"]);
  expect(result.diagnostics.map(({ code, message }) => `${code}: ${message}`)).toEqual([
    'shadowed: The skill "b" is shadowed by <external>/team/b.md.',
    'shadowed: The skill "tea" is shadowed by agent/skills/tea.md.',
  ]);
  expect(JSON.stringify(snapshot(result.out))).not.toContain(path.basename(outside));
});

test("SKILLC_SKILLS_DIR replaces the root agent's folders only", async () => {
  const cwd = project(
    { "own.md": skill() },
    {
      "a/a.md": skill(),
      "b/b.md": skill(),
      "c/c.md": skill(),
      "agent/subagents/s/skills/s.md": skill(),
      ...config({ skillDirs: ["c"] }),
    },
  );
  vi.stubEnv("SKILLC_SKILLS_DIR", ["a", "b"].join(path.delimiter));
  const result = await compile({ cwd });
  expect([...sources(result), result.manifest.subagents[0].skills[0].name]).toEqual(["a/a.md", "b/b.md", "s"]);
});

test("a missing skill folder is an error that can be lowered", async () => {
  expect(brief(await compile({ cwd: project({}, config({ skillDirs: ["gone"] })) }))).toEqual([
    "error missing-folder gone",
  ]);
  expect(
    brief(await compile({ cwd: project({}, config({ skillDirs: ["gone"], rules: { "missing-folder": "off" } })) })),
  ).toEqual([]);
});

test("exclude counts from the project or from the skill folder", async () => {
  const files = {
    "a.md": skill(),
    "drafts/b.md": skill(),
    "old/c.md": skill(),
    "d/SKILL.md": skill(),
    "d/x/big.psd": "",
  };
  const { manifest } = await compile({
    cwd: project(files, config({ exclude: ["agent/skills/drafts/**", "old/", "**/*.psd"] })),
  });
  expect(manifest.skills.map(({ name, files }) => [name, files.length])).toEqual([
    ["a", 1],
    ["d", 1],
  ]);
});

test("agent and out count from the project, from any folder in it", async () => {
  const root = write(emptyFolder(), {
    "bot/instructions.md": "x",
    "src/a": "",
    "skillc.config.json": '{\n// why\n"agent": "bot", "out": "gen/bot", }',
  });
  expect(await build({ cwd: path.join(root, "src") })).toMatchObject({ ok: true, out: path.join(root, "gen/bot") });
});

test("rules raise, and --strict fails on warnings", async () => {
  const files = { "My_Tea.md": skill() };
  expect((await compile({ cwd: project(files) })).ok).toBe(true);
  expect((await compile({ cwd: project(files), strict: true })).ok).toBe(false);
  expect(brief(await compile({ cwd: project(files, config({ rules: { "unportable-name": "error" } })) }))).toEqual([
    "error unportable-name My_Tea.md",
  ]);
});

test.each([
  ['{\n"skilDirs": []}', 2, 'Did you mean "skillDirs"?'],
  ['{\n"rules": {\n"empty-bdy": "off"}}', 3, 'Did you mean "empty-body"?'],
  ['{"rules": {"name-clash": "warn"}}', 1, "cannot be lowered"],
  ['{"budgets": {"skil": 1}}', 1, 'Did you mean "skill"?'],
  ['{\n\n"exclude": "a"}', 3, "expected array"],
  ['{"out": "a",\n"out": "b"}', 2, "given twice"],
  ['{\n"out": “a”}', 2, "not valid JSON"],
  ['{"exclude": ["a/**", "!a/b"]}', 1, 'cannot start with "!"'],
  ["[]", 1, "expected object"],
])("config %j is refused", async (text, line, message) => {
  const { ok, diagnostics } = await build({ cwd: project({}, { "skillc.config.json": text }) });
  expect({ ok, diagnostics }).toMatchObject({
    ok: false,
    diagnostics: [{ code: "invalid-config", line, message: expect.stringContaining(message) }],
  });
});

test("a project ends at its repository, but an agent folder may be a repository of its own", async () => {
  const outer = project({}, { "inner/agent/instructions.md": "Inner", "inner/.git/HEAD": "", "agent/.git": "" });
  const inner = `${outer}/inner`;
  for (const options of [{ cwd: inner }, { cwd: outer, agent: "inner" }, { cwd: outer, agent: "inner/agent" }])
    expect(await build(options)).toMatchObject({ root: inner, out: `${inner}/.skillc` });
  expect((await build({ cwd: outer })).root).toBe(outer);
});
