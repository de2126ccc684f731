import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CODES } from "../../../../compiler/core/diagnostics/codes.js";
import { build, discoverSkills } from "../../../../compiler/index.js";
import { skillcJson } from "../../../cli.js";
import {
  config,
  dynamicModule,
  emptyFolder,
  git,
  project,
  skill,
  skillModule,
  upstream,
  write,
} from "../../../support.js";

const building = (skills, others, options) => () => build({ cwd: project(skills, others), ...options });
const running = (command, skills, others) => () => skillcJson(project(skills, others), command);
const withKeys = (yaml) => building({ "a.md": skill("d", "b", yaml) });
const inPackage = (files) => building({ "a/SKILL.md": skill(), ...files });
const inMarkdown = (text) => building({}, { "AGENTS.md": text, ...config({ targets: ["AGENTS.md"] }) });
const linting = (body) => running("lint", { "a/SKILL.md": skill("d", body) });

const inLibrary = (files) => () => skillcJson(write(emptyFolder(), { "skills/a/SKILL.md": skill(), ...files }), "lint");

const CASES = {
  "unlisted-skill": inLibrary({ "skills/drafts/b/SKILL.md": skill(), "plugin.json": '{ "skills": ["skills/a"] }' }),
  "link-leaves-skill": inLibrary({ "skills/a/SKILL.md": skill("d", "[x](../../x.md)"), "x.md": "X" }),
  "invalid-examples": building({}, { "agent/examples.yaml": "- a" }),
  "unused-examples": building({}, { "agent/examples.yaml": "gone: [a]" }),
  "unknown-tool": running("lint", { "a.md": skill("d", "Call `get_ordr`.") }, config({ tools: ["get_order"] })),
  "shared-trigger": running("lint", { "a.md": skill('Brew, on "tea time"'), "b.md": skill('Bake, on "tea time"') }),
  "invalid-config": building({}, config({ outt: "a" })),
  "missing-folder": building({}, config({ skillDirs: ["gone"] })),
  "unused-exclude": building({}, config({ exclude: ["gone/**"] })),
  "unused-pattern": building({}, config({ protect: ["gone"] })),
  "test-file": building(
    {},
    {
      "more/.git": "",
      "more/a/SKILL.md": skill(),
      "more/a/x.test.js": "",
      ...config({ sources: { a: { path: "more" } } }),
    },
  ),
  "source-unavailable": building({}, config({ sources: { a: { package: "gone" } } })),
  "no-such-skill": building(
    {},
    { "more/a.md": skill(), ...config({ sources: { a: { path: "more", skills: ["b"] } } }) },
  ),
  "source-clash": building(
    {},
    { "more/a.md": skill(), ...config({ sources: { a: { path: "more" }, b: { path: "more" } } }) },
  ),
  "invalid-lock": building({}, config({ sources: { a: { git: "a/b" } } })),
  "unsafe-source": () =>
    skillcJson(project(), "add", upstream({ "a/SKILL.md": skill(), "a/b": { link: "../.." } }).url),
  "internal-skill": building(
    {},
    {
      "more/a.md": skill(),
      "more/b.md": skill("d", "b", "metadata: { internal: true }\n"),
      ...config({ sources: { a: { path: "more" } } }),
    },
  ),
  "source-submodule"() {
    const { folder, url } = upstream({ "a/SKILL.md": skill() });
    git(folder, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},b`);
    git(folder, "commit", "-m", "A submodule");
    return skillcJson(project(), "add", url);
  },
  async "fork-conflict"() {
    const cwd = project();
    await skillcJson(cwd, "add", upstream({ "a/SKILL.md": skill() }).url);
    await skillcJson(cwd, "fork", "a");
    return build({ cwd: write(cwd, { "agent/skills/a/b.md.skillc-conflict": "" }) });
  },
  async "changed-cache"() {
    const [cwd, { url, head }] = [project(), upstream({ "a/SKILL.md": skill("Only this test has it") })];
    await skillcJson(cwd, "add", url);
    write(process.env.SKILLC_CACHE_DIR, { [`git/${head()}/files/a/SKILL.md`]: skill() });
    return build({ cwd });
  },
  "wrong-folder": building({ "a.md": skill() }, {}, { agent: "agent/skills" }),
  unreadable() {
    const cwd = project({ "a/SKILL.md": skill() });
    fs.writeFileSync(Buffer.concat([Buffer.from(`${cwd}/agent/skills/a/`), Buffer.from([0xe9])]), "");
    return build({ cwd });
  },
  "too-large": building({ "a.md": skill("x".repeat(70_000)) }),
  "too-deep": inPackage({ [`a/${"d/".repeat(32)}f`]: "" }),
  "not-utf8": building({ "a.md": Buffer.from("café", "latin1") }),
  "unreadable-text": inPackage({ "a/b.md": Buffer.from("café", "latin1") }),
  "merge-conflict": building({ "a.md": ["<", "=", ">"].map((mark) => mark.repeat(7)).join("\n") }),
  "lfs-pointer": inPackage({ "a/b": `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\n` }),
  "link-as-file": building({ "a.md": "../instructions.md" }),
  "linked-twice": building({ "b/a/SKILL.md": skill(), a: { link: "b/a" } }),
  "control-character": building({ "a.md": skill('"\\0"') }),
  "ignored-output"() {
    const cwd = project({ "build.md": skill() }, { ".gitignore": "build/" });
    git(cwd, "init");
    return build({ cwd });
  },
  "unknown-skill": linting("Use the `gone` skill."),
  "unfilled-argument": linting("$ARGUMENTS"),
  "unused-ignore": running("lint", {}, config({ ignore: { credential: ["a"] } })),
  "no-instructions": building({ "../subagents/a/skills/a.md": skill() }),
  "instructions-conflict": building({ "../instructions.ts": 'export default { markdown: "x" };' }),
  "near-miss": building({ "../instruction.md": "x" }),
  "host-subagent": building({ "../subagents/a.ts": "" }),
  "not-compiled": building({ "a.txt": "" }),
  "skill-file-case": building({ "a/skill.md": skill() }),
  "nested-skill": inPackage({ "a/b/SKILL.md": "" }),
  "git-file": inPackage({ "a/.gitignore": "" }),
  "secret-file": inPackage({ "a/.env": "" }),
  "ignored-file": building({ "a/SKILL.md": skill(), "a/b.csv": "" }, { ".gitignore": "*.csv" }),
  "broken-link": inPackage({ "a/b": { link: "gone" } }),
  "link-outside": () => inPackage({ "a/b": { link: emptyFolder() } })(),
  "invalid-name": building({ "a\\b.md": skill() }),
  "unportable-name": building({ "A.md": skill() }),
  "windows-name": inPackage({ "a/aux.md": "" }),
  "name-clash": inPackage({ "a.md": skill() }),
  shadowed: building({ "a.md": skill() }, { "more/a.md": skill(), ...config({ skillDirs: ["more"] }) }),
  "invalid-frontmatter": withKeys("tags: [a\n"),
  "misplaced-frontmatter": building({ "a.md": `# A\n${skill()}` }),
  "unquoted-value": withKeys("license: a: b\n"),
  "cut-by-comment": withKeys("license: a #1\n"),
  "misspelt-key": withKeys("licence: MIT\n"),
  "misspelt-restriction": withKeys("unlock-tools: a\n"),
  "invalid-field": withKeys("deferred: maybe\n"),
  "mistyped-list": withKeys("tags:\n  • a\n"),
  "ignored-field": withKeys("tags: { a: b }\n"),
  "tool-pattern": withKeys("unlocks-tools: mcp__gh__*\n"),
  "missing-description": building({ "a/SKILL.md": "Body" }),
  "long-description": building({ "a.md": skill("x".repeat(1025)) }),
  "name-mismatch": withKeys("name: b\n"),
  "instructions-frontmatter": building({ "../instructions.md": skill() }),
  "empty-body": building({ "a.md": skill("d", "") }),
  "module-syntax": building({ "a.ts": "const = ;" }),
  "module-not-found": building({ "a.ts": 'import "./gone.js";' }),
  "module-failed": building({ "a.ts": "throw 1;" }),
  "module-stalled": building({ "a.ts": "process.exit(0);" }),
  "invalid-definition": building({ "a.ts": "export default 1;" }),
  "dynamic-location": building({ "a.ts": dynamicModule("() => import.meta.url && null") }),
  "dynamic-unchecked": building({ "a.ts": dynamicModule("() => null", "process.env.UNSET.length;") }),
  "dynamic-copy": building({ "a.ts": dynamicModule("() => null", 'import "../../db.js";') }, { "db.js": "" }),
  "unlisted-package": building(
    { "a.ts": dynamicModule("() => null", 'import "p";') },
    { "package.json": '{ "devDependencies": { "p": "1" } }', "node_modules/p/index.js": "" },
  ),
  "undeployed-package": building(
    { "a.ts": dynamicModule("() => null", 'import "p";') },
    { "agent/node_modules/p/index.js": "exports.folder = __dirname;" },
  ),
  "module-not-run": () => discoverSkills(path.join(project({ "a.ts": "" }), "agent/skills")),
  "invalid-target": building({}, config({ targets: [".."] })),
  "target-clash": building({ "a.md": skill() }, { "t/a/SKILL.md": "", ...config({ targets: ["t"] }) }),
  "target-edited": inMarkdown("<!-- skillc:begin 0 Generated from agent -->\nMine\n<!-- skillc:end -->"),
  "target-markers": inMarkdown("<!-- skillc:end -->"),
  "target-taken": inMarkdown("<!-- skillc:begin 0 Generated from . -->\n<!-- skillc:end -->"),
  "target-grants": building(
    {},
    {
      "more/.git": "",
      "more/a.md": skill("d", "b", "allowed-tools: Bash\n"),
      ...config({ targets: ["t"], sources: { a: { path: "more" } } }),
    },
  ),
  async "target-removed"() {
    const { root } = await inMarkdown("")();
    return build({ cwd: write(root, config({})) });
  },
  async "restored-output"() {
    const { root } = await building()();
    return build({ cwd: write(root, { ".skillc/index.js": null }) });
  },
  async "profile-removed"() {
    const { root } = await building({}, config({ profiles: { us: {} } }))();
    return build({ cwd: write(root, config({})) });
  },
  "invalid-directive": building({ "a.md": skill("d", "<!-- skillc:else -->") }),
  "invalid-include": building({ "a.md": skill("d", "<!-- skillc:include gone.md -->") }),
  "unknown-variable": building({ "a.md": skill("d", "{{skillc:gone}}") }),
  "unfilled-variable": running(
    "lint",
    { "a.ts": skillModule('markdown: "{{skillc:n}}",') },
    config({ variables: { n: 1 } }),
  ),
  "stale-copy": linting("<!-- skillc:include ../../instructions.md -->\n<!-- skillc:endinclude -->"),
  "client-limit": inMarkdown("x".repeat(33_000)),
  "hidden-command": building(
    { "a.md": skill() },
    { ".claude/commands/a.md": "A", ...config({ targets: [".claude/skills"] }) },
  ),
  "subagent-name": building({}, { "agent/subagents/a/instructions.md": "---\nname: b\n---\nHi" }),
  "host-setting": building({}, { "agent/subagents/a/agent.ts": "export default { onStep() {} };" }),
  "crlf-script": running("lint", { "a/SKILL.md": skill(), "a/run.sh": "echo\r\n" }),
  "not-in-target": building({ "a.ts": dynamicModule("() => null") }, config({ targets: ["t"] })),
  "stale-output": building({}, {}, { check: true }),
  async "foreign-file"() {
    const { root } = await building()();
    return build({ cwd: write(root, { ".skillc/notes.txt": "" }) });
  },
  "invalid-evals": running("eval", {}, { "agent/evals.yaml": "- id: a" }),
  "spec-violation": running("lint", { "a.md": skill("d", "b", "metadata: { a: { b: c } }\n") }),
  "missing-reference": linting("[a](references/gone.md)"),
  "unclosed-fence": linting("```\ncode"),
  "hidden-unicode": linting("a\u200bb"),
  credential: linting(`ghp_${"aB3dE5gH7jK9".repeat(3)}`),
  "home-path": linting("/Users/mkowalski/code"),
  "bad-interpolation": running("lint", { "a.ts": skillModule('markdown: "Rules: " + {},') }),
  "derived-description": running("lint", { "a.md": "# Title" }),
  "similar-description": running("lint", { "a.md": skill(), "b.md": skill() }),
  "over-budget": running("lint", {}, config({ budgets: { alwaysOn: 1 } })),
};

test.each(Object.keys(CODES))("the compiler raises %s", async (code) => {
  expect(CASES).toHaveProperty([code]);
  expect((await CASES[code]()).diagnostics).toContainEqual(
    expect.objectContaining({ code, severity: CODES[code].severity }),
  );
});
