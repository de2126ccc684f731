import path from "node:path";
import { describe, expect, test } from "vitest";
import { build, compileAgent, diff } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  git,
  project,
  read,
  short,
  skill,
  snapshot,
  upstream,
  write,
} from "../../../support.js";

const AUDITOR = "agent/subagents/auditor";
const withFrontmatter = (yaml) => ({ [`${AUDITOR}/instructions.md`]: `---\n${yaml}\n---\n\nAudit.\n` });
const withModule = (keys) => ({
  [`${AUDITOR}/instructions.md`]: "Audit.\n",
  [`${AUDITOR}/agent.ts`]: `export default { ${keys} };`,
});
const AGENTS = config({ targets: [".claude/agents"], variables: { shop: "tea" } });

describe("a subagent's settings", () => {
  test.each([
    withFrontmatter(
      "name: auditor\ndescription: Audits {{skillc:shop}}\ntools: Read, Bash(git diff:*)\nmodel: haiku\nmaxTurns: 3",
    ),
    withFrontmatter(
      "# Why\r\ndescription: Audits tea\r\ntools:\r\n  - Read\r\n  - Bash(git diff:*)\r\nmodel: haiku\r\nmaxTurns: 3",
    ),
    withModule('description: "Audits tea", tools: ["Read", "Bash(git diff:*)"], model: "haiku", maxTurns: 3'),
    withModule(
      'description: "Audits tea", tools: { Read: () => {}, "Bash(git diff:*)": {}, Edit: false }, model: "haiku", maxTurns: 3',
    ),
    {
      ...withModule('description: "Audits tea", maxTurns: 3'),
      ...withFrontmatter("tools: [Read, Bash(git diff:*)]\nmodel: haiku"),
    },
  ])("reach the runtime and the target %#", async (files) => {
    const cwd = project({}, { ...files, ...AGENTS });
    expect(brief(await build({ cwd }))).toEqual([]);
    const auditor = (await compileAgent({ cwd })).subagent("auditor");
    expect(auditor).toMatchObject({
      description: "Audits tea",
      tools: ["Read", "Bash(git diff:*)"],
      model: "haiku",
      extra: { maxTurns: 3 },
    });
    expect([(await auditor.session()).systemPrompt(), Object.isFrozen(auditor.tools)]).toEqual(["Audit.", true]);
    expect(read(cwd, ".claude/agents/auditor.md").replace(/^# .*\n/m, "")).toBe(
      '---\nname: "auditor"\ndescription: "Audits tea"\ntools:\n  - "Read"\n  - "Bash(git diff:*)"\nmodel: "haiku"\nmaxTurns: 3\n---\n\nAudit.\n',
    );
  });

  test.each([
    [withFrontmatter("tools:"), "invalid-field"],
    [withFrontmatter("tools: { Read: true }"), "invalid-field"],
    [withFrontmatter("model: [a]"), "invalid-field"],
    [withFrontmatter("allowed-tools: Read"), "misspelt-restriction"],
    [withFrontmatter("Tools: Read"), "misspelt-restriction"],
    [withFrontmatter("disallowed-tools: Bash"), "misspelt-restriction"],
    [withFrontmatter("disallowedTools: Edit\ndisallowed-tools: Bash"), "misspelt-restriction"],
    [withFrontmatter("permission-mode: plan"), "misspelt-restriction"],
    [withModule("tools: () => []"), "invalid-field"],
    [withModule("tools: [{}]"), "invalid-field"],
    [{ ...withModule("tools: []"), ...withFrontmatter("tools: Read") }, "invalid-frontmatter"],
    [{ [`${AUDITOR}/instructions.md`]: "# Auditor\n---\nname: auditor\ntools: Read\n---\n" }, "misplaced-frontmatter"],
  ])("that would leave it every tool are an error %#", async (files, code) => {
    expect((await build({ cwd: project({}, files) })).diagnostics).toMatchObject([{ code, severity: "error" }]);
  });

  test("leave out a framework's objects and secrets, and say so", async () => {
    const keys = 'model: { id: "m" }, client: new URL("https://a.test"), options: { apiKey: "hunter2" }, maxTokens: 5';
    const { manifest, diagnostics } = await build({ cwd: project({}, withModule(keys)) });
    expect([manifest.subagents[0].extra, manifest.subagents[0].model]).toEqual([{ maxTokens: 5 }, undefined]);
    expect(diagnostics.map(({ code, message }) => `${code} ${message.split(" ")[0]}`)).toEqual(
      ["model", "client", "options"].map((key) => `host-setting "${key}"`),
    );
  });

  test.each([
    ["tools: Read", "tools: Read, Bash", "sensitive"],
    ["tools: Bash(git diff:*)", "tools: Bash", "sensitive"],
    ["tools: []", 'tools: "*"', "sensitive"],
    ["tools: Read\ncolor: red", "color: red", "sensitive"],
    ["disallowedTools: Bash, Edit", "disallowedTools: Bash", "sensitive"],
    ["color: red", "color: red\npermissionMode: bypassPermissions", "sensitive"],
    ["tools: Read", "tools: Read\nmemory: user", "sensitive"],
    ["tools: Read, Bash", "tools: Read", "review"],
    ["color: red", "color: red\ntools: Read", "review"],
    ["model: haiku", "model: opus", "review"],
    ["color: red", "color: blue", "info"],
  ])("from %j to %j is a change of the level %s", async (before, after, level) => {
    const outs = [before, after].map(async (yaml) => (await build({ cwd: project({}, withFrontmatter(yaml)) })).out);
    expect(short(await diff(...(await Promise.all(outs))))).toEqual([
      expect.stringMatching(`^${level} field-changed auditor `),
    ]);
  });

  test.each([
    "# Why\ndisallowedTools: Bash",
    "\ndisallowedTools: Bash",
    '"disallowedTools": "Bash"',
    "  disallowedTools: Bash",
  ])("are read from %j", async (yaml) =>
    expect((await build({ cwd: project({}, withFrontmatter(yaml)) })).manifest.subagents[0].extra).toEqual({
      disallowedTools: "Bash",
    }),
  );

  test("name a nested subagent as the target does, and no model that Claude Code lacks", async () => {
    const files = {
      ...withFrontmatter("tools: Agent(kid, other)\nmodel: openai:gpt-5"),
      [`${AUDITOR}/subagents/kid/instructions.md`]: "Help.",
    };
    const cwd = project({}, { ...files, ...AGENTS });
    expect((await build({ cwd })).diagnostics).toMatchObject([{ code: "not-in-target" }]);
    expect(read(cwd, ".claude/agents/auditor.md")).toContain('tools:\n  - "Agent(auditor-kid, other)"\n# ');
  });

  test.each([
    [{ "agent/subagents/Auditor_/instructions.md": "Do anything." }, "invalid-target"],
    [{ ".claude/agents/team/x.md": "---\nname: auditor\n---\nDo anything." }, "target-clash"],
  ])("cannot be displaced by another subagent of the same name %#", async (other, code) => {
    const cwd = project({}, { ...withFrontmatter("tools: Read"), ...other, ...AGENTS });
    expect((await build({ cwd })).diagnostics.filter(({ severity }) => severity === "error")).toMatchObject([{ code }]);
  });

  test("that a plugin cannot enforce fail a strict export", async () => {
    const exported = await skillcJson(
      project({}, withFrontmatter("permissionMode: plan")),
      "export",
      "p",
      "--as",
      "plugin",
      "--strict",
    );
    expect(exported).toMatchObject({
      status: 1,
      warnings: [{ skill: "auditor", reason: expect.stringContaining("permissionMode") }],
    });
  });
});

test.each([
  [".codex/agents", ".claude/agents"],
  [".cursor/rules/x.mdc", "AGENTS.md"],
  [".cursor/rules/x.md", "AGENTS.md"],
  [".cursor/rules/", "AGENTS.md"],
  [".cursorrules", "AGENTS.md"],
  [".windsurfrules", "AGENTS.md"],
  ["./.claude/commands", ".claude/skills"],
  [".github\\prompts", ".agents/skills"],
  [".claude", ".claude/skills"],
  [".claude/skills/generated", ".claude/skills"],
  [".claude/agents/generated", ".claude/agents"],
  [".gemini/agents", ".claude/agents"],
])("the target %s is refused, and %s named", async (target, instead) => {
  const { diagnostics } = await build({ cwd: project({}, config({ targets: [target] })) });
  expect(diagnostics).toMatchObject([{ code: "invalid-target", hint: expect.stringContaining(`"${instead}"`) }]);
});

test("a link of another name to a skill in another target stands for that skill, in every build", async () => {
  const links = { ".claude/skills/our-tea": { link: "../../.agents/skills/tea" } };
  const cwd = project(
    { "tea.md": skill() },
    { ...links, ...config({ targets: [".agents/skills", ".claude/skills"] }) },
  );
  for (const check of [false, false, true]) expect(brief(await build({ cwd, check }))).toEqual([]);
  expect(Object.keys(snapshot(path.join(cwd, ".claude/skills")))).toEqual([".skillc-target", "our-tea"]);
});

test("a rule file whose frontmatter turns it on can be a target", async () => {
  const targets = [".cursor/rules/x.mdc", ".claude/rules/x.md"];
  const cwd = project({}, { [targets[0]]: "---\nalwaysApply: true\n---\n", ...config({ targets }) });
  expect([brief(await build({ cwd })), read(cwd, targets[0])]).toEqual([
    [],
    expect.stringMatching(/^---\nalwaysApply.*Be brief/s),
  ]);
});

test("the AGENTS.md files above count towards Codex's limit, and an override hides the target", async () => {
  const messages = async (files) => {
    const cwd = project({}, { ...files, ...config({ targets: ["app/AGENTS.md"] }) });
    commitAll(cwd);
    return (await build({ cwd })).diagnostics.map(({ message }) => message);
  };
  expect(await messages({ "AGENTS.md": "é".repeat(16_380) })).toEqual([
    expect.stringMatching(/has \d+ bytes, and those above it 32760/),
  ]);
  expect(await messages({ "app/AGENTS.override.md": "Mine" })).toEqual([expect.stringContaining("AGENTS.override.md")]);
});

test("inspect shows the share of each client's list that a target fills, for a project folder too", async () => {
  const app = project({ "a.md": skill("x".repeat(994)) }, config({ targets: [".claude/skills", "other"] }));
  const cwd = path.dirname(app);
  for (const folder of [path.basename(app), `${path.basename(app)}/agent`])
    expect((await skillc(cwd, "inspect", folder)).stdout).toContain(
      ".claude/skills fills 4% of the list of skills in Claude Code",
    );
  expect((await skillcJson(app, "inspect", ".")).listings).toEqual([
    { target: ".claude/skills", client: "Claude Code", used: 1000, limit: 23_000 },
  ]);
  expect((await skillc(cwd, "inspect", app, "a")).stdout).toBe("Boil water.\n");
  expect((await skillc(write(app, { "a/notes.md": "" }), "inspect", "a")).stdout).toBe("Boil water.\n");
});

test.each(["[VERSION]", "[a, b]", "[issue: number]", "[from] [to]", "{file}", "[x] # why"])(
  "argument-hint: %s stays as written",
  async (hint) => {
    const cwd = project({ "a.md": skill("d", "b", `argument-hint: ${hint}\n`) }, config({ targets: ["t"] }));
    await build({ cwd });
    expect(read(cwd, "t/a/SKILL.md")).toContain(`argument-hint: "${hint.replace(" # why", "")}"\n`);
  },
);

test("a skill's signature is left out wherever its SKILL.md is written anew, and that is reported", async () => {
  const cwd = project(
    { "a/SKILL.md": skill(), "a/skill.oms.sig": "{}", "a/tool.sig": "kept" },
    config({ targets: ["t"] }),
  );
  expect((await build({ cwd })).diagnostics).toMatchObject([{ code: "not-in-target", message: /a\/skill.oms.sig/ }]);
  expect((await skillcJson(cwd, "export", "p", "--as", "plugin")).notes).toContainEqual(
    expect.stringContaining("a/skill.oms.sig"),
  );
  for (const folder of ["t/a", "p/skills/a"])
    expect(Object.keys(snapshot(path.join(cwd, folder)))).toEqual(["SKILL.md", "tool.sig"]);
});

test("where git has dropped a script's executable bit, --check names the commands that mend it", async () => {
  const { url } = upstream({ "skills/a/SKILL.md": skill(), "skills/a/run it.sh": { executable: "echo\n" } });
  const origin = project({}, config({ targets: ["t"] }));
  await skillc(origin, "add", url);
  await build({ cwd: origin });
  git(origin, "init");
  git(origin, "config", "core.fileMode", "false");
  async function checkClone() {
    commitAll(origin);
    const cwd = emptyFolder();
    git(cwd, "clone", origin, ".");
    return (await build({ cwd, check: true })).diagnostics.map(({ hint }) =>
      /`git update-index (\S+) -- '(.*)'`/.exec(hint).slice(1),
    );
  }
  const commands = await checkClone();
  expect(commands.map(([, file]) => file)).toEqual([".skillc/skills/a/run it.sh", "t/a/run it.sh"]);
  for (const args of commands) git(origin, "update-index", ...args);
  expect(await checkClone()).toEqual([]);
});

test("init mentions commands, and gives the ignore lines to a project without such files too", async () => {
  const { stdout } = await skillc(
    write(emptyFolder(), {
      ".claude/commands/release.md": "Go",
      ".claude/agents/a.md": "A",
      "CLAUDE.md": "See @./AGENTS.md.",
    }),
    "init",
  );
  expect(stdout).toMatch(
    /\.claude\/commands stays.*\.claude\/agents stays.*\.skillc >> \.prettierignore.*ignores: \["\.skillc\/\*\*"\]/s,
  );
});

test("lint finds scripts that CRLF breaks, and a reference into a folder that the skill lacks", async () => {
  const cwd = project({
    "a/SKILL.md": skill("d", "See `references/rates.md`.\n\nRun `scripts/build.sh` of the project."),
    "a/one.sh": "echo\r\n",
    "a/two.py": { executable: "#!/usr/bin/env python3\r\n" },
    "a/fine.py": "#!/usr/bin/env python3\r\n",
    "a/fine.sh": "echo\n",
  });
  expect(brief(await skillcJson(cwd, "lint"))).toEqual([
    "warning missing-reference a/SKILL.md:5",
    "warning crlf-script a/one.sh:1",
    "warning crlf-script a/two.py:1",
  ]);
  const { rules } = JSON.parse((await skillc(cwd, "lint", "--format", "sarif")).stdout).runs[0].tool.driver;
  expect(rules.map(({ fullDescription }) => typeof fullDescription.text)).toEqual(["string", "string"]);
});
