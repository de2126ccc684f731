import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  git,
  project,
  read,
  skill,
  skillModule,
  snapshot,
  under,
  upstream,
  write,
} from "../../../support.js";
import { user } from "./support.js";

const TARGETS = { targets: [".claude/skills"] };
const PLUGIN = { ".claude-plugin/plugin.json": "{}" };
const pdf = (files) => under("skills/pdf", { "SKILL.md": skill(), ...files });
const withKeys = (keys, body = "b") => ({ "SKILL.md": skill("d", body, `${keys}\n`) });
const sourceIn = (me) => JSON.parse(read(me.cwd, "skillc.config.json")).sources.collection;
const namesIn = (cwd, folder) => Object.keys(snapshot(path.join(cwd, folder)));

test.each([
  ["allowed-tools", withKeys("allowed-tools: Bash"), "uses the tool Bash without asking"],
  ["hooks", withKeys("hooks: { Stop: x }"), "runs the commands in its hooks"],
  ["command", withKeys("a: 1", "Now !`ls`"), "runs `ls` when it is loaded"],
  ["command", withKeys("a: 1", "```!\nls\n```"), "runs `ls` when it is loaded"],
  ["attachment", withKeys("a: 1", "See @~/notes"), "sends ~/notes to the model when it is loaded"],
  ["plugin", PLUGIN, "loads as a plugin"],
  ["hooks", { "hooks/hooks.json": "{}" }, "runs the commands in its hooks (hooks/hooks.json)"],
  ["mcp", { ".mcp.json": "{}" }, "starts MCP servers (.mcp.json)"],
  ["mcp", { "agents/openai.yaml": "dependencies: { tools: [{ type: mcp }] }" }, "has Codex install MCP servers"],
  [
    "allowed-tools",
    under("inner", withKeys("allowed-tools: Read")),
    "uses the tool Read without asking (inner/SKILL.md)",
  ],
])("a power of the kind %s is named, and reaches a target only if it is trusted", async (kind, files, effect) => {
  const { url } = upstream(pdf(files));
  const me = user(project({}, config(TARGETS)));
  const before = me.state();
  const refused = await me.run("add", url);
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining(effect) });
  expect(refused.stderr).toContain('"trust": ["pdf"]');
  expect(me.state()).toEqual(before);

  expect((await me.run("add", url, "--trust")).stdout).toContain(`  pdf ${effect}`);
  expect(sourceIn(me).trust).toEqual(["pdf"]);
  expect(await me.built()).toEqual(["pdf"]);
  expect(namesIn(me.cwd, ".claude/skills/pdf")).toEqual(expect.arrayContaining(Object.keys(files)));
  expect((await me.json("inspect")).agents[0].skills[0].powers).toMatchObject([{ kind }]);
  expect((await me.run("inspect")).stdout).toContain(`power: ${effect}`);
});

test("an update that brings a power shows it, and moves the pin only once it is trusted", async () => {
  const up = upstream(pdf({}));
  const me = user(project({}, config(TARGETS)));
  await me.run("add", up.url);
  const lock = me.lock();
  up.push(pdf(PLUGIN));
  expect(await me.json("update")).toMatchObject({
    status: 1,
    ok: false,
    changes: [{ level: "sensitive", reasons: [expect.stringContaining("loads as a plugin")] }],
    diagnostics: [{ code: "target-grants" }],
  });
  await me.run("add", up.url, "--skill", "pdf", "--trust");
  expect((await me.run("update", "--fail-on", "sensitive")).status).toBe(1);
  expect(me.lock()).toBe(lock);
  expect((await me.run("update")).status).toBe(0);
});

test("trust does not extend to a skill that upstream adds, even under a trusted name", async () => {
  const up = upstream(pdf({}));
  const me = user(project({}, config(TARGETS)));
  await me.run("add", up.url, "--trust");
  up.push(under("plugins/kit/skills/pdf", withKeys("allowed-tools: Bash")));
  expect((await me.json("update")).diagnostics.map(({ message }) => message)).toContainEqual(
    expect.stringContaining('"kit-pdf" of the source'),
  );
});

const installedAs = (files, source = {}, more = {}) =>
  project(
    {},
    { ...under("node_modules/p", files), ...config({ sources: { p: { package: "p", ...source } }, ...more }) },
  );

test.each([[["pdf"]], [["mine"]], [["skills/p*"]]])("a renamed skill is trusted as %j", async (trust) => {
  const cwd = installedAs(pdf(PLUGIN), { rename: { pdf: "mine" }, trust }, TARGETS);
  expect(brief(await build({ cwd }))).toEqual([]);
});

test("an untrusted skill brings only known keys and no dot folder to a target or a plugin, and the loss is reported", async () => {
  const files = pdf({
    ...withKeys("on-load: x\nauthor: Acme\nmodel: opus"),
    ".tool/a.md": "a",
    "inner/SKILL.md": skill("d", "b", "on-load: x\n"),
    "run.sh": "ls",
  });
  const me = user(installedAs(files, {}, TARGETS));
  expect((await me.run("build", "--strict")).stderr).toContain(
    'the key "on-load", .tool/a.md, inner/SKILL.md of the skill "pdf"',
  );
  expect(read(me.cwd, ".claude/skills/pdf/SKILL.md").match(/^[\w-]+(?=:)/gm)).toEqual([
    "name",
    "description",
    "author",
    "model",
  ]);
  expect((await me.run("export", "plugin", "--as", "plugin")).stderr).toContain(
    '.tool/a.md, inner/SKILL.md of the skill "pdf"',
  );
  for (const folder of [".claude", "plugin"])
    expect(namesIn(me.cwd, `${folder}/skills/pdf`)).toEqual(["SKILL.md", "run.sh"]);
  expect(namesIn(me.cwd, ".skillc/skills/pdf")).toHaveLength(4);
});

test.each([
  [withKeys("allowed-tools: Bash"), [], 1],
  [PLUGIN, [], 1],
  [PLUGIN, ["pdf"], 0],
  // The portable form moves this key into `metadata`, where it does nothing.
  [withKeys("hooks: { Stop: x }"), [], 0],
])("exporting %j as a plugin, with the trust %j, gives %i", async (files, trust, status) => {
  const me = user(installedAs(pdf(files), { trust }));
  expect((await me.run("export", "plugin", "--as", "plugin")).status).toBe(status);
  expect(fs.existsSync(path.join(me.cwd, "plugin"))).toBe(status === 0);
});

test("the files that a test runner would pick up are left out, unless the skill is trusted", async () => {
  const tests = ["x.test.mjs", "a/x.spec.ts", "test-x.js", "test/x.js", "__mocks__/fs.js", "conftest.py", "test_x.py"];
  const files = {
    ...pdf(Object.fromEntries([...tests, "latest.js", "test/data.csv"].map((name) => [name, "x"]))),
    ...under("skills/test", { "SKILL.md": skill(), "run.js": "x" }),
    "skills/m.ts": skillModule('files: { "m.test.js": "x" },'),
  };
  const shipped = async (trust) => {
    const run = await compile({ cwd: installedAs(files, { modules: true, trust }), strict: true });
    const notes = run.diagnostics.filter(({ code }) => code === "test-file");
    return [run.files.map((file) => file.path).filter((name) => /^skills.*(?<!\.md)$/.test(name)), notes.length];
  };
  expect(await shipped([])).toEqual([["skills/pdf/latest.js", "skills/pdf/test/data.csv"], tests.length + 2]);
  expect(await shipped(["*"])).toMatchObject([{ length: tests.length + 4 }, 0]);
});

const GRANTING = pdf({ "SKILL.md": skill("d", "b", "name: other\nallowed-tools: Bash\n") });
const SHARED = under("packages/kit", GRANTING);
const OWN = (folder) => [`warning name-mismatch ${folder}/skills/pdf/SKILL.md:3`];
const OUTSIDE = (folder) => [
  `info name-mismatch ${folder}/skills/pdf/SKILL.md:3`,
  `error target-grants ${folder}/skills/pdf/SKILL.md:4`,
];
const LINKED = { "app/node_modules/kit": { link: "../../packages/kit" } };

test.each([
  ["a folder of the repository", { path: "../packages/kit" }, SHARED, OWN("../packages/kit")],
  ["a workspace package", { package: "kit" }, { ...SHARED, ...LINKED }, OWN("../packages/kit")],
  ["an installed package", { package: "kit" }, under("app/node_modules/kit", GRANTING), OUTSIDE("node_modules/kit")],
  ["an ignored folder", { path: "../packages/kit" }, { ...SHARED, ".gitignore": "kit" }, OUTSIDE("../packages/kit")],
  ["a submodule", { path: "../packages/kit" }, { ...SHARED, "packages/kit/.git": "" }, OUTSIDE("../packages/kit")],
  [
    "a submodule in the source",
    { path: "../packages/kit" },
    { ...SHARED, "packages/kit/skills/pdf/.git": "" },
    OUTSIDE("../packages/kit"),
  ],
  ["a folder outside", { path: "../../packages/kit" }, under("..", SHARED), OUTSIDE("../../packages/kit")],
])("whether %s is the user's own, in a clone and in a container", async (_, source, files, expected) => {
  const top = write(path.join(emptyFolder(), "repository"), {
    "package.json": '{ "workspaces": ["app", "packages/*"] }',
    ...under("app", { "agent/instructions.md": "Hi", ...config({ ...TARGETS, sources: { kit: source } }) }),
    ...files,
  });
  const cwd = path.join(top, "app");
  const inContainer = brief(await compile({ cwd }));
  git(top, "init");
  expect([inContainer, brief(await compile({ cwd }))]).toEqual([expected, expected]);
});

test("a build's cache does not keep a test file once the trust is gone", async () => {
  const many = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.md`, "x"]));
  const cwd = installedAs(pdf({ ...many, "x.test.js": "x" }), { trust: ["pdf"] });
  commitAll(cwd);
  await build({ cwd });
  const { removed } = await build({ cwd: write(cwd, config({ sources: { p: { package: "p" } } })) });
  expect(removed).toEqual(["skills/pdf/x.test.js"]);
});
