import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build, compile, createCompiler } from "../../../../compiler/index.js";
import { brief, config, dynamicModule, project, skill, skillModule, under, write } from "../../../support.js";

const packages = (...folders) =>
  Object.fromEntries(folders.map((folder) => [`${folder}/SKILL.md`, skill(`At ${folder}`)]));
const marketplace = (...plugins) => ({ ".claude-plugin/marketplace.json": JSON.stringify({ plugins }) });
const RUNS = 'import fs from "node:fs"; fs.writeFileSync("ran", "");';

/** What a repository has besides its skills. */
const CLUTTER = {
  "package.json": "{}",
  "README.md": "# Skills",
  "install.js": RUNS,
  "docs/guide.md": skill("A page"),
  "commands/review.md": skill("A command"),
  ...packages("tests/fixtures/fake", "template"),
};

/** The source is a repository of its own, and so not the user's. */
const withSource = (files, source = {}, own = {}, others = {}) =>
  project(own, {
    ...under("up", { ".git": "", ...files }),
    ...config({ sources: { up: { path: "up", ...source } } }),
    ...others,
  });

async function namesFrom(cwd) {
  const { manifest, diagnostics } = await compile({ cwd, strict: true });
  if (!manifest) throw new Error(JSON.stringify(diagnostics));
  return manifest.skills.map(({ name }) => name);
}

const LAYOUTS = [
  ["skills/", { ...packages("skills/a", "skills/b", ".claude/skills/own"), "skills/INDEX.md": "All" }, ["a", "b"]],
  ["categories", { ...packages("skills/x/a", "skills/.curated/b"), "skills/x/agents/c.md": skill() }, ["a", "b"]],
  ["plugins/*/skills/", packages("plugins/p/skills/a", "plugins/q/skills/b"), ["a", "b"]],
  ["skills/ and plugins/", packages("skills/a", "plugins/q/skills/b"), ["a", "b"]],
  ["folders at the top", packages("a", "group/b", "test"), ["a", "b", "test"]],
  ["flat files at the top", { "a.md": skill() }, ["a"]],
  [
    "a marketplace of folders",
    {
      ...marketplace({ source: "./p" }, { source: { source: "github" } }, null),
      ...packages("p/skills/a", "p/sub/skills/b", "draft/skills/c"),
    },
    ["a", "b"],
  ],
  [
    "a marketplace of skills",
    {
      ...marketplace({ source: "./", skills: ["./x/a", "../../agent", 7] }, { source: "./b" }),
      ...packages("x/a", "x/draft", "b"),
    },
    ["a", "b"],
  ],
  [
    "a plugin's list",
    {
      ".claude-plugin/plugin.json": '{ "skills": ["./skills/x/a"] }',
      ...packages("skills/x/a", "skills/x/draft", "skills/b"),
    },
    ["a", "b"],
  ],
  ["a broken marketplace", { ".claude-plugin/marketplace.json": "{", ...packages("skills/a") }, ["a"]],
  ["a table of contents at the top", packages(".", "a", "b"), ["a", "b"]],
  ["a coding agent's folder", packages(".claude/skills/a"), ["a"]],
  ["copies in plugins", { "skills/a/SKILL.md": skill(), "plugins/p/skills/a/SKILL.md": skill() }, ["a"]],
];

test.each([
  ...LAYOUTS,
  ["one name in two plugins", packages("plugins/p/skills/review", "plugins/q/skills/review"), ["p-review", "q-review"]],
])("a source with %s needs no dir", async (_, files, names) => {
  const cwd = withSource({ ...CLUTTER, ...files });
  expect(await namesFrom(cwd)).toEqual(names);
});

test.each(LAYOUTS)(
  "skillDirs reads a repository with %s as a source is, and runs none of it",
  async (_, files, names) => {
    const cwd = project(
      {},
      { ...under("up", { ...CLUTTER, ".git/HEAD": "", ...files }), ...config({ skillDirs: ["up"] }) },
    );
    expect((await compile({ cwd })).manifest.skills.map(({ name }) => name)).toEqual(names);
    expect(fs.existsSync(path.join(cwd, "ran"))).toBe(false);
  },
);

test("one skill at the top is named by its frontmatter, and leaves out the repository's dot files", async () => {
  const files = {
    "package.json": "{}",
    "SKILL.md": skill("d", "b", "name: humane\n"),
    "a.md": "",
    ".github/ci.yml": "",
  };
  const { manifest } = await compile({ cwd: withSource(files) });
  expect(manifest.skills).toMatchObject([
    { name: "humane", source: "up:SKILL.md", files: ["SKILL.md", "a.md", "package.json"].map((path) => ({ path })) },
  ]);
  expect(await namesFrom(withSource({ ...files, "SKILL.md": skill() }))).toEqual(["up"]);
});

const SHELF = {
  ...packages("skills/money/refunds", "skills/money/refund-eu", "drafts/idea"),
  "skills/tea/SKILL.md": skill("d", "b", "name: acme-tea\n"),
};

test.each([
  [{ skills: ["tea"] }, ["tea"]],
  [{ skills: ["acme-tea"] }, ["tea"]],
  [{ skills: ["refund*"] }, ["refund-eu", "refunds"]],
  [{ skills: ["money/*", "!*-eu"] }, ["refunds"]],
  [{ skills: ["!refunds"] }, ["refund-eu", "tea"]],
  [{ skills: ["skills/tea", "idea"] }, ["idea", "tea"]],
  [{ skills: ["refunds"], rename: { refunds: "house-refunds" } }, ["house-refunds"]],
  [{ dir: "skills/money/" }, ["refund-eu", "refunds"]],
  [{ dir: "./skills/tea" }, ["tea"]],
])("%j chooses %j", async (source, names) => {
  expect(await namesFrom(withSource(SHELF, source))).toEqual(names);
});

test.each([
  [{ skills: ["tea", "refnds"] }, /"refnds" matches no skill\. Available: .*refunds/],
  [{ skills: ["!coffee"] }, /"!coffee" matches no skill/],
  [{ rename: { coffee: "java" } }, /"coffee" matches no skill/],
  [{ dir: "gone" }, /no folder "gone"/],
  [{ dir: "skills/tea/SKILL.md" }, /no folder/],
  [{ for: ["reseacher"] }, /no subagent "reseacher"/],
  [{ path: "gone" }, /gone does not exist/],
  [{ skils: [] }, /Did you mean "skills"/],
])("%j is an error at the config", async (source, message) => {
  const { diagnostics } = await compile({ cwd: withSource(SHELF, source) });
  expect(diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([
    { file: "skillc.config.json", message: expect.stringMatching(message) },
  ]);
});

test("a fault in a skill that is not chosen does not matter, and style in one that is does not fail --strict", async () => {
  const files = {
    "skills/Odd/SKILL.md": "No description",
    "skills/bad/SKILL.md": "---\n",
    "skills/bad/out": { link: "/" },
    "skills/Odd/.env": "",
  };
  expect(brief(await compile({ cwd: withSource(files, { skills: ["Odd"] }) }))).toEqual([
    "warning secret-file up/skills/Odd/.env",
    "info unportable-name up/skills/Odd/SKILL.md",
    "info missing-description up/skills/Odd/SKILL.md:1",
  ]);
});

test("a source whose folder holds the project does not lower the project's own findings", async () => {
  const top = project(
    {},
    {
      ...packages("skills/a"),
      ...under("app", {
        ...config({ sources: { top: { path: ".." } } }),
        "agent/instructions.md": "Hi",
        "agent/skills/Odd.md": skill(),
      }),
    },
  );
  expect(brief(await build({ cwd: path.join(top, "app") }))).toEqual(["warning unportable-name Odd.md"]);
});

test("own skills win over skillDirs, and those over sources; a renamed skill loses its old name", async () => {
  const named = (name) => ({ [`up/${name}/SKILL.md`]: skill("d", "b", `name: ${name}\n`) });
  const sources = { up: { path: "up", rename: { c: "d" } } };
  const cwd = project(
    { "a.md": skill() },
    { "dir/b.md": skill(), ...named("a"), ...named("b"), ...named("c"), ...config({ skillDirs: ["dir"], sources }) },
  );
  const result = await compile({ cwd });
  expect(result.manifest.skills.map(({ name, alias, source }) => [name, alias, source])).toEqual([
    ["a", undefined, "agent/skills/a.md"],
    ["b", undefined, "dir/b.md"],
    ["d", undefined, "up:c/SKILL.md"],
  ]);
  expect(brief(result)).toEqual(["info shadowed up/a/SKILL.md", "info shadowed up/b/SKILL.md"]);
});

test("one name from two sources is an error that names rename, unless they are for different agents", async () => {
  const files = { ...packages("one/a", "two/a"), "agent/subagents/r/instructions.md": "Hi" };
  const using = (more) =>
    compile({
      cwd: project({}, { ...files, ...config({ sources: { one: { path: "one" }, two: { path: "two", ...more } } }) }),
    });
  expect((await using()).diagnostics).toMatchObject([
    { code: "source-clash", hint: expect.stringContaining("rename") },
  ]);
  expect((await using({ for: ["r"] })).manifest.subagents[0].skills).toMatchObject([{ source: "two:a/SKILL.md" }]);
});

test("modules run only when the source allows it, and once though two agents share them", async () => {
  const files = {
    "package.json": "{}",
    "vite.config.ts": RUNS,
    "m.ts": skillModule("", 'import fs from "node:fs"; fs.appendFileSync("runs.log", "x");'),
    "live.ts": dynamicModule("() => null"),
    ...packages("a"),
  };
  const sub = { "agent/subagents/r/instructions.md": "Hi" };
  const refused = withSource(files, {}, {}, sub);
  expect(brief(await compile({ cwd: refused }))).toEqual([
    "info module-not-run up/live.ts",
    "info module-not-run up/m.ts",
  ]);
  expect(fs.existsSync(path.join(refused, "runs.log"))).toBe(false);

  const cwd = withSource(files, { modules: true, for: [".", "r"] }, {}, sub);
  const { manifest } = await build({ cwd });
  const each = { skills: [{ name: "a" }, { name: "m", source: "up:m.ts" }], dynamic: [{ source: "up:live.ts" }] };
  expect(manifest).toMatchObject({ ...each, subagents: [each] });
  expect(fs.readFileSync(path.join(cwd, "runs.log"), "utf8")).toBe("x");
  expect(fs.existsSync(path.join(cwd, "ran"))).toBe(false);
});

test("a package is found above the project, whatever its exports say", async () => {
  const top = project(
    {},
    {
      ...under("node_modules/@acme/skills", { "package.json": '{ "exports": {} }', ...packages("skills/a") }),
      ...under("app", config({ sources: { house: { package: "@acme/skills" } } })),
    },
  );
  expect((await compile({ cwd: path.join(top, "app") })).manifest.skills).toMatchObject([
    { source: "house:skills/a/SKILL.md" },
  ]);
});

test("skillDirs takes one skill's folder, and globs, whose new matches a watcher hears of", async () => {
  const files = {
    ...packages("one", "plugins/p/skills/a", "plugins/q/skills/b", "[x]/c"),
    "one/notes.md": "Notes",
    "plugins/r/README.md": "",
  };
  const cwd = project({}, { ...files, ...config({ skillDirs: ["one", "plugins/*/skills", "[x]"] }) });
  expect(await namesFrom(cwd)).toEqual(["a", "b", "c", "one"]);
  const compiler = createCompiler({ cwd });
  await compiler.rebuild();
  expect(compiler.inputs()).toEqual(
    expect.arrayContaining(["plugins", "plugins/r"].map((name) => path.join(cwd, name))),
  );
  expect(brief(await compile({ cwd: write(cwd, { plugins: null }) }))).toEqual([
    "error missing-folder plugins/*/skills",
  ]);
});

test("a repository in skillDirs that is laid out as a skill folder is still read as one", async () => {
  const files = under("up", {
    ".git/HEAD": "",
    "plain.md": "No frontmatter",
    "x/deep.md": skill(),
    "m.ts": skillModule(),
  });
  expect(await namesFrom(project({}, { ...files, ...config({ skillDirs: ["up"] }) }))).toEqual(["deep", "m", "plain"]);
});

test("only a pattern of exclude that leaves nothing out is noted", async () => {
  const cwd = project({ "drafts/a.md": skill() }, config({ exclude: ["drafts/**", "draft/**"] }));
  expect((await compile({ cwd })).diagnostics).toMatchObject([
    { code: "unused-exclude", message: expect.stringContaining('"draft/**"') },
  ]);
});
