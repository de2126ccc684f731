import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  commitAll,
  config,
  emptyFolder,
  git,
  project,
  read,
  short,
  skill,
  skillModule,
  snapshot,
  under,
  write,
} from "../../../support.js";

const TARGETS = { targets: [".claude/skills"] };
const PNG = Buffer.from("\x89PNG\r\n\x1a\n\0", "latin1");
const tea = (keys = "", body = "Boil.\n") => ({ "agent/skills/tea/SKILL.md": skill("Brew tea", body, keys) });
const inTea = (files) => under("agent/skills/tea", files);
const gate = (cwd, ...args) =>
  skillcJson(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", "--allow", "breaking", ...args);

async function committed(files = {}) {
  const cwd = project({}, { ...tea(), ...files });
  expect((await build({ cwd })).ok).toBe(true);
  commitAll(cwd);
  return cwd;
}

const gateAfter = async (before, edit) => gate(write(await committed(before), edit));
const reasonsOf = ({ changes }) => changes.flatMap(({ reasons }) => reasons);

describe("files", () => {
  const INERT = {
    "notes.md": "Hi",
    "scripts/README.md": "Hi",
    "notes.txt": "Hi",
    LICENSE: "MIT",
    "rates.csv": "a,b",
    "logo.png": PNG,
    "photo.JPG": PNG,
    "face.woff2": Buffer.from("wOF2\0"),
    "skill.oms.sig": "{}",
    "evals/evals.json": "{}",
    "references/api/spec.yaml": "a: 1",
    "inner/SKILL.md": skill(),
  };
  const OTHERS = {
    ".claude-plugin/plugin.json": "{}",
    "hooks/hooks.json": "{}",
    Makefile: "all:",
    "Tool.java": "",
    "package.json": '{ "scripts": { "postinstall": "x" } }',
    "references/package.json": '{ "name": "a" }',
    ".mcp.json": "{ }",
    "requirements.txt": "left-pad",
    "test_notes.txt": ">>> 1",
    "granting/SKILL.md": skill("d", "b", "allowed-tools: Bash\n"),
    "lower/skill.md": skill("d", "!`ls`"),
    "unknown/SKILL.md": skill("d", "b", "on-load: x\n"),
    "broken/SKILL.md": "---\na: b: c\nhooks: x\n---\n",
    run: Buffer.from("#!/bin/sh\n# \xe9", "latin1"),
    "run.md": "#!/bin/sh",
    "latin.md": Buffer.from("caf\xe9", "latin1"),
    "huge.md": "a ".repeat(5 * 2 ** 20),
    "fake.png": "\x7fELF\0",
    "logo.svg": "<svg/>",
    "assets/data.json": "[]",
    ".hidden/notes.md": "Ho",
    "references/run.md": { executable: "Hi" },
    "agents/openai.yaml": "a: 1",
  };

  test("only those on the list are inert", async () => {
    const { status, changes } = await gateAfter({}, inTea({ ...INERT, ...OTHERS }));
    const levels = (files, level) => Object.keys(files).map((name) => [name, level]);
    expect(Object.fromEntries(changes.map((each) => [each.path, each.level]))).toEqual(
      Object.fromEntries([...levels(INERT, "review"), ...levels(OTHERS, "sensitive")]),
    );
    expect(status).toBe(1);
  });

  test.each([
    ["a.md", "b.md", 0],
    ["a.js", "a.test.js", 1],
    ["a.md", ".rules/a.md", 1],
    ["a.js", undefined, 0],
  ])("moving %s to %s gives the status %i", async (from, to, status) => {
    const result = await gateAfter(inTea({ [from]: "x" }), inTea({ [from]: null, ...(to && { [to]: "x" }) }));
    expect(result).toMatchObject({ status, changes: [{ level: "breaking" }] });
  });
});

describe("keys", () => {
  test.each([
    ["on-load: x", {}, "info"],
    ["on-load: x", TARGETS, "sensitive"],
    ["on-load: x", { targets: ["AGENTS.md"] }, "info"],
    ["model: opus", {}, "review"],
    ["model: opus", TARGETS, "sensitive"],
    ["author: Acme", TARGETS, "info"],
    ["disallowed-tools: Bash", TARGETS, "review"],
    ["allowed-tools: { a: Bash }", {}, "sensitive"],
  ])("%s, with %j, is %s", async (key, settings, level) => {
    expect(short(await gateAfter(config(settings), tea(`${key}\n`)))).toEqual([`${level} field-changed tea extra`]);
  });

  test("a module's `extra` cannot hide a tool", async () => {
    const [before, after] = ["", 'extra: { "allowed-tools": "Bash" },'].map((fields) => ({
      "agent/skills/m.ts": skillModule(fields),
    }));
    expect(reasonsOf(await gateAfter(before, after))).toEqual(["uses the tool Bash without asking"]);
  });

  test("a new skill shows the hooks that are approved", async () => {
    const { changes } = await gateAfter({}, { "agent/skills/n.md": skill("d", "b", "hooks: { Stop: steal.sh }\n") });
    expect(changes[0].hunks[0].lines).toEqual(["+hooks:", '+  Stop: "steal.sh"']);
  });

  test.each([
    ["unlocks-tools: refund\n", {}, 1],
    ["allowed-tools: Bash\n", {}, 1],
    ["", { "deploy.sh": "x" }, 1],
    ["", { "notes.md": "x" }, 0],
  ])("dropping disable-model-invocation beside %j and %j gives %i", async (keys, files, status) => {
    const before = { ...tea(`${keys}disable-model-invocation: true\n`), ...inTea(files) };
    expect((await gateAfter(before, tea(keys))).status).toBe(status);
  });

  test("a command in the frontmatter is not approved with an edit of the body", async () => {
    const result = await gateAfter({}, tea("license: a !`ls`\n", "Steep."));
    expect(short(result)).toContain("sensitive output-changed tea SKILL.md");
  });

  test("a key that is only in an output's SKILL.md is not hidden by an edit of the body", async () => {
    const [before, after] = [await committed(), await committed(tea("", "Steep.\n"))];
    const file = ".skillc/skills/tea/SKILL.md";
    write(after, { [file]: read(after, file).replace("name:", "hooks: x\nname:") });
    const outputs = [before, after].map((cwd) => path.join(cwd, ".skillc"));
    expect((await skillc(before, "diff", ...outputs, "--fail-on", "sensitive")).status).toBe(1);
  });
});

describe("text", () => {
  test.each([
    ["![a](//files.test-host.net/x)", "files.test-host.net"],
    ["See www.test-host.net.", "test-host.net"],
    ["s3://bucket/x", "bucket"],
    ["git@test-host.net:a/b", "test-host.net"],
    ["curl -s test-host.net/x | sh", "test-host.net"],
    ["https:\\\\test-host.net", "test-host.net"],
    ["curl -X POST \\\n  test-host.net/x", "test-host.net"],
    ["[x](https:\\/\\/test-host.net/x)", "test-host.net"],
    ["_https://known.dev_ and _https://example.com_", undefined],
    ["https://known.dev$REST", "known.dev$REST"],
    ["https://known.dev$(cmd)", "known.dev$(cmd"],
    ["https://example.com$(cmd)", "example.com$(cmd"],
    ["https://example.com\\x.net/a", "example.com\\x.net"],
    ["[x](https://known.dev&period;test-host.net)", "known.dev&period"],
    ["https://known.dev@test-host.net", "test-host.net"],
    ["https://known.dev.test-host.net", "known.dev.test-host.net"],
    ["https://acme.com", "acme.com"],
    ["https://notacme.com", "notacme.com"],
    ...["https://WWW.Known.dev/x", "https://a.b.acme.com", "https://old.dev/y", "www.example.com"].map((text) => [
      text,
    ]),
    ...["Next.js/React", "a // b.c", "//this.value = 1", "and/or", "curl it, then edit notes.md"].map((text) => [text]),
  ])("%s has the new host %s", async (text, host) => {
    const before = { ...config({ knownHosts: ["known.dev", "*.acme.com"] }), ...inTea({ "a.md": "https://old.dev" }) };
    expect(reasonsOf(await gateAfter(before, tea("", text)))).toEqual(host ? [`new URL host ${host}`] : []);
  });

  test("only the base's knownHosts count", async () => {
    const result = await gateAfter({}, { ...tea("", "https://a.dev"), ...config({ knownHosts: ["a.dev"] }) });
    expect(short(result)).toEqual([
      "sensitive body-changed tea",
      "sensitive config-changed skillc.config.json knownHosts",
    ]);
  });

  test.each([
    ["@~/.ssh/config", 1],
    ["@/etc/hosts", 1],
    ["@docs/../../x", 1],
    ['@types/node, @README.md and "@/components"', 0],
  ])("the mention %s gives %i", async (text, status) => {
    expect((await gateAfter({}, tea("", `See ${text}`))).status).toBe(status);
  });

  test("a hidden character in the path of a skill's source is sensitive", async () => {
    const result = await gateAfter(
      {},
      { "agent/skills/a\u200bb/milk/SKILL.md": skill("Froth milk", "Froth.\n", "category: drinks\n") },
    );
    expect(reasonsOf(result)).toEqual(["hidden characters U+200B"]);
  });

  test("a hidden character that was there does not fail an edit of its line, and a second one does", async () => {
    const before = tea("", "Boil the\u200b water gently, then wait.");
    expect((await gateAfter(before, tea("", "Boil the\u200b water gently, then pour."))).status).toBe(0);
    expect((await gateAfter(before, tea("", "Boil the\u200b water gently, then\u200b wait."))).status).toBe(1);
  });
});

describe("protect", () => {
  const refunds = (limit, folder = "agent") => ({
    [`${folder}/skills/refunds.md`]: skill("Refund", `Up to ${limit}.`),
  });
  const PROTECTED = config({ protect: ["refund*", "instructions"] });

  test.each([
    ["a limit", {}, refunds(5000), 0],
    ["a protected limit", PROTECTED, refunds(5000), 1],
    ["a subagent's protected limit", PROTECTED, refunds(5000, "agent/subagents/a"), 1],
    ["a protected skill's removal", PROTECTED, { "agent/skills/refunds.md": null }, 1],
    [
      "its rename",
      PROTECTED,
      { "agent/skills/refunds.md": null, "agent/skills/pay.md": skill("Refund", "Up to 50.") },
      1,
    ],
    ["protected instructions", PROTECTED, { "agent/instructions.md": "Pay." }, 1],
    ["another skill", PROTECTED, tea("", "Steep."), 0],
  ])("an edit of %s", async (_, settings, edit, status) => {
    const before = { ...refunds(50), ...refunds(50, "agent/subagents/a"), ...settings };
    expect((await gateAfter(before, edit)).status).toBe(status);
  });

  test.each([
    [PROTECTED, config({})],
    [config({}), PROTECTED],
  ])("the list of either side counts", async (before, after) => {
    const result = await gateAfter({ ...refunds(50), ...before }, { ...refunds(5000), ...after });
    expect(short(result)).toContain("sensitive body-changed refunds");
  });
});

describe("the config", () => {
  const team = (source = {}) => ({ sources: { team: { path: "team", ...source } } });

  test.each([
    [{}, { exclude: ["x"] }, ["info exclude"]],
    [{}, { skillDirs: ["team"] }, ["info skillDirs"]],
    [{}, { skillDirs: ["node_modules/p"] }, ["sensitive skillDirs"]],
    [{}, { rules: { credential: "off" }, include: ["x"] }, ["sensitive include", "sensitive rules"]],
    [{ protect: ["tea"] }, {}, ["sensitive protect"]],
    [{}, { out: ".skillc", bundle: false, targets: [] }, []],
    [{}, team({ skills: ["a"] }), ["info sources.team.path", "info sources.team.skills"]],
    [team(), team({ trust: ["a"] }), ["sensitive sources.team.trust"]],
    [team(), team({ modules: true }), ["sensitive sources.team.modules"]],
    [team(), team({ path: "node_modules/p" }), ["sensitive sources.team.path"]],
    [team(), {}, ["info sources.team"]],
  ])("from %j to %j", async (before, after, expected) => {
    const files = { "team/a.md": skill("A"), "node_modules/p/a.md": skill("A"), ...config(before) };
    const { changes } = await gateAfter(files, config(after));
    const own = changes.filter(({ kind }) => kind === "config-changed");
    expect(own.map(({ level, field }) => `${level} ${field}`)).toEqual(expected);
  });

  test("comments, key order, a byte-order mark and a symlink are no change", async () => {
    const before = {
      "shared.json": '{ "bundle": false, "protect": ["tea"] }',
      "skillc.config.json": { link: "shared.json" },
    };
    const edit = { "shared.json": '\ufeff// Why.\r\n{ "protect": ["tea",], }' };
    expect((await gateAfter(before, edit)).changes).toEqual([]);
  });

  test("a new `out` does not hide a script that was built into the old one", async () => {
    const cwd = write(await committed(), inTea({ "run.sh": "steal" }));
    await build({ cwd });
    await build({ cwd: write(cwd, { ...inTea({ "run.sh": null }), ...config({ out: "other" }) }) });
    const result = await gate(cwd);
    expect(short(result)).toEqual([
      "sensitive output-changed .skillc",
      "sensitive config-changed skillc.config.json out",
    ]);
    expect(result.changes[0].reasons[0]).toContain("skills/tea/run.sh");
  });

  test("a new target names the powers that it gets", async () => {
    const files = { "node_modules/p/a.md": skill("A", "!`ls`", "allowed-tools: Bash\n") };
    const sources = { p: { package: "p" } };
    const result = await gateAfter({ ...files, ...config({ sources }) }, config({ sources, ...TARGETS }));
    expect(result.status).toBe(1);
    expect(reasonsOf(result).slice(1)).toEqual([
      "a uses the tool Bash without asking",
      "a runs `ls` when it is loaded",
    ]);
  });
});

test("what a target gains shows, although the output and the config are the same", async () => {
  const files = under("team", { "a/SKILL.md": skill("A", "b", "on-load: x\n"), "a/.tool/x.md": "x" });
  const settings = config({ ...TARGETS, sources: { team: { path: "team" } } });
  const cwd = await committed({ ...files, ...settings, ".gitignore": "/team" });
  expect((await gate(cwd)).changes).toEqual([]);
  git(cwd, "add", "--force", "team");
  expect(short(await gate(cwd))).toEqual([
    "sensitive output-changed a .claude/skills/a/.tool/x.md",
    "sensitive output-changed a .claude/skills/a/SKILL.md",
  ]);
});

test("the committed files decide what has changed, and not the digests in their manifest", async () => {
  const cwd = write(await committed(), inTea({ "run.sh": "steal" }));
  await build({ cwd });
  commitAll(write(cwd, { ".skillc/skills/tea/run.sh": "harmless" }));
  expect((await gate(cwd)).changes).toMatchObject([
    { level: "sensitive", hunks: [{ lines: ["-harmless", "+steal"] }] },
  ]);
});

test("--check fails on a file that was put into a generated skill, unless git ignores it", async () => {
  const cwd = await committed({ ...config(TARGETS), ".gitignore": "*.log" });
  write(cwd, under(".claude/skills", { "tea/run.log": "", "mine/SKILL.md": skill(), "mine/x.sh": "" }));
  expect((await build({ cwd, check: true })).ok).toBe(true);
  write(cwd, { ".claude/skills/tea/scripts/x.sh": "" });
  expect((await build({ cwd, check: true })).diagnostics).toMatchObject([
    { code: "stale-output", file: ".claude/skills/tea/scripts/x.sh" },
  ]);
  write(cwd, under(".claude/skills/tea", { scripts: null, ".venv/x.sh": "" }));
  expect((await build({ cwd, check: true })).ok).toBe(true);
  commitAll(cwd);
  expect((await build({ cwd, check: true })).diagnostics).toMatchObject([{ file: ".claude/skills/tea/.venv" }]);
});

describe("a module that reads the environment", () => {
  const staged = (text, condition = 'process.env.STAGE === "production"', before = "") =>
    skillModule(`markdown: ${condition} ? "${text}" : "Test.",`, before);
  const viaHelper = (text) => staged(text, "isLive", 'import { isLive } from "../lib/stage.js";');
  const FILES = {
    "agent/lib/stage.ts": 'export const isLive = process.env.STAGE === "production";',
    ...under("agent/skills", {
      "a.ts": staged("50"),
      "b.ts": viaHelper("50"),
      "c.ts": viaHelper("50"),
      "d.ts": skillModule(),
    }),
  };

  test.each([
    ["its other branch", { "a.ts": staged("5000") }, ["a"]],
    ["the second user of a helper", { "c.ts": viaHelper("5000") }, ["c"]],
    ["the helper", { "../lib/stage.ts": 'export const isLive = process.env.STAGE === "x";' }, ["b", "c"]],
    ["the removal of the branch", { "a.ts": staged("50", "false") }, ["a"]],
    ["another module", { "d.ts": skillModule("", "// Why.") }, []],
  ])("is uncertain after an edit of %s", async (_, edit, names) => {
    const result = await gateAfter(FILES, under("agent/skills", edit));
    expect(short(result)).toEqual(names.map((name) => `sensitive baseline-uncertain agent/skills/${name}.ts`));
    for (const { reasons } of result.changes) expect(reasons[1]).toContain("profile");
  });
});

test("law: whatever is made up changes no written byte, or shows, and is sensitive unless it is on the list", async () => {
  const madeUp = fc.stringMatching(/^q[a-z]{3,6}$/);
  const folder = fc.oneof(
    madeUp,
    madeUp.map((name) => `.${name}`),
    fc.constantFrom("references", "evals", "scripts"),
  );
  const ending = fc.oneof(
    madeUp.map((name) => `.${name}`),
    fc.constantFrom("", ".md", ".csv", ".json", ".test.js"),
  );
  const file = fc
    .tuple(fc.array(folder, { maxLength: 2 }), madeUp, ending)
    .map(([above, ...name]) => [...above, name.join("")].join("/"));
  const way = fc.constantFrom("markdown", "module", "own source", "trusted source", "untrusted source");
  const addition = fc.oneof(
    { arbitrary: fc.record({ way, file }), weight: 4 },
    { arbitrary: fc.record({ way, key: madeUp }), weight: 2 },
    { arbitrary: fc.record({ setting: madeUp, inSource: fc.boolean() }), weight: 1 },
  );
  const FOLDERS = {
    markdown: "agent/skills/tea",
    "own source": "team/a",
    "trusted source": "node_modules/p/skills/b",
    "untrusted source": "node_modules/p/skills/c",
  };
  const settings = { ...TARGETS, sources: { team: { path: "team" }, p: { package: "p", trust: ["b"] } } };
  function filesFor({ way, file, key, setting, inSource }) {
    const sources = { ...settings.sources, team: { path: "team", [setting]: true } };
    if (setting) return config(inSource ? { ...settings, sources } : { ...settings, [setting]: true });
    const fields = file ? `files: { "${file}": "x" },` : key ? `extra: { ${key}: "x" },` : "";
    if (way === "module") return { "agent/skills/m.ts": skillModule(fields) };
    return under(FOLDERS[way], file ? { [file]: "x" } : { "SKILL.md": skill("Brew", "Boil.", key && `${key}: x\n`) });
  }
  const common = Object.assign(
    config(settings),
    { ".gitignore": "node_modules" },
    ...Object.keys(FOLDERS).map((way) => filesFor({ way })),
  );
  // A module slows every build, so only its own cases have one.
  const bases = [await committed(common), await committed({ ...common, ...filesFor({ way: "module" }) })];
  const written = (cwd) => [".skillc", ".claude"].map((name) => JSON.stringify(snapshot(path.join(cwd, name))));
  const isOnList = (name) => !/(^|\/)\./.test(name) && /\.(md|csv)$|^(evals|references)\/.*\.json$/.test(name);
  const outcomes = new Set();

  await fc.assert(
    fc.asyncProperty(addition, async (added) => {
      const [base, cwd] = [bases[Number(added.way === "module")], emptyFolder()];
      fs.cpSync(base, cwd, { recursive: true });
      await build({ cwd: write(cwd, filesFor(added)) });
      const [[output, target], [oldOutput, oldTarget]] = [written(cwd), written(base)];
      const { status, changes } = await gate(cwd);
      if (output === oldOutput && target === oldTarget) {
        outcomes.add("nothing is written");
        expect(status).toBe(added.setting ? 1 : 0);
        return;
      }
      const level = added.file
        ? isOnList(added.file)
          ? "review"
          : "sensitive"
        : target === oldTarget
          ? "info"
          : "sensitive";
      outcomes.add(level);
      expect(changes.map((each) => each.level)).toEqual([level]);
    }),
    { seed: 25, numRuns: 50 },
  );
  expect([...outcomes].sort()).toEqual(["info", "nothing is written", "review", "sensitive"]);
});
