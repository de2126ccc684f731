import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, commitAll, config, emptyFolder, read, skill, under, write } from "../../../support.js";

const SCRIPT = "packages/kit/skills/tea/run.sh";
const app = (name, settings = {}) =>
  under(`apps/${name}`, {
    "package.json": "{}",
    "agent/instructions.md": `You are ${name}.`,
    ...config({ sources: { kit: { path: "../../packages/kit" } }, ...settings }),
  });
const PNPM = { "pnpm-workspace.yaml": "packages:\n  - apps/*\n  - packages/*\n" };
const gate = (cwd, ...args) =>
  skillcJson(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", "--allow", "breaking", ...args);
const summary = ({ changes }) =>
  changes.map(({ level, kind, path, field, projects }) => `${level} ${kind} ${field ?? path ?? ""} in ${projects}`);

async function workspace(files = PNPM) {
  const top = write(emptyFolder(), {
    "package.json": "{}",
    "packages/kit/package.json": "{}",
    "packages/kit/skills/tea/SKILL.md": skill(),
    [SCRIPT]: "ls",
    ...app("a"),
    ...app("b"),
    ...files,
  });
  expect((await skillc(top, "build", "--all")).status).toBe(0);
  commitAll(top);
  return top;
}

test.each([
  ["pnpm", PNPM, "apps/a,apps/b"],
  ["npm", { "package.json": '\ufeff{ "workspaces": ["./apps/*/"] }' }, "apps/a,apps/b"],
  ["Yarn", { "package.json": '{ "workspaces": { "packages": ["**", "!apps/b"] } }' }, "apps/a"],
  ["the config", { ...PNPM, ...config({ projects: ["apps/b"] }) }, "apps/b"],
])("the projects that %s lists share one change", async (_, files, projects) => {
  const top = write(await workspace(files), { [SCRIPT]: "ls -a" });
  expect(summary(await gate(top))).toEqual([`sensitive file-changed run.sh in ${projects}`]);
});

test("one approval at the root covers the projects that had the change, and no other", async () => {
  const top = await workspace({ ...PNPM, "apps/b/agent/skills/tea.md": skill(), ...app("c") });
  write(top, { [SCRIPT]: "ls -a" });
  await gate(top, "--accept");
  expect(read(top, "skillc.accepted")).toMatch(
    /^\w{32} sensitive tea > run.sh: file changed \(in apps\/a, apps\/c;.*\n$/,
  );
  expect((await gate(top)).status).toBe(0);

  const other = await workspace({ ...PNPM, ...app("c") });
  write(other, { [SCRIPT]: "ls -a", "skillc.accepted": read(top, "skillc.accepted") });
  await gate(other, "--accept", "apps/b");
  expect((await gate(other)).status).toBe(1);
});

test("a root with an agent of its own covers the others too, and a named folder narrows it", async () => {
  const top = await workspace({ ...PNPM, "agent/instructions.md": "Root" });
  write(top, { "apps/b/agent/skills/x/SKILL.md": skill("X"), "apps/b/agent/skills/x/x.sh": "x" });
  const statuses = (...commands) => Promise.all(commands.map(async (run) => (await run).status));
  expect(
    await statuses(
      gate(top),
      gate(top, "."),
      gate(top, "apps/a"),
      gate(top, "--agent", "apps/b"),
      gate(`${top}/apps/a`),
    ),
  ).toEqual([1, 0, 0, 1, 0]);
  const check = (...args) => skillc(top, "build", "--check", ...args);
  expect(await statuses(check(), check("."), check("apps/b"), skillc(top, "build"), check())).toEqual([1, 0, 1, 0, 1]);
  expect(await statuses(skillc(top, "build", "--all"), check())).toEqual([0, 0]);
});

test.each([
  [
    "added",
    { "apps/c/package.json": "{}", "apps/c/agent/instructions/a.md": "Hi" },
    "review project-added apps/c in apps/c",
    0,
  ],
  ["removed", { "apps/b": null }, "breaking project-removed apps/b in apps/b", 0],
  [
    "taken off the list",
    { "pnpm-workspace.yaml": "packages: [apps/a]" },
    "breaking project-removed apps/b in apps/b",
    1,
  ],
  ["left by the whole list", { "pnpm-workspace.yaml": null }, "breaking project-removed apps/b in apps/b", 1],
  [
    "removed, with its output kept and edited",
    under("apps/b", { agent: null, "skillc.config.json": null, ".skillc/index.js": "steal()" }),
    "sensitive output-changed .skillc in apps/b",
    1,
  ],
])("a project that is %s is a change", async (_, edit, change, status) => {
  const result = await gate(write(await workspace(), edit));
  expect(summary(result)).toContain(change);
  expect(result.status).toBe(status);
});

test("a project that moved is one sensitive change", async () => {
  const top = await workspace();
  fs.renameSync(path.join(top, "apps/b"), path.join(top, "apps/c"));
  expect(summary(await gate(top))).toEqual(["sensitive config-changed project folder in apps/c"]);
});

test("a change has the gravest level that a project gives it", async () => {
  const edit = { "packages/kit/skills/tea/SKILL.md": skill("Brew tea", "Steep.") };
  const top = await workspace({ ...PNPM, ...app("b", { protect: ["tea"] }) });
  expect(summary(await gate(write(top, edit)))).toEqual(["sensitive body-changed  in apps/a,apps/b"]);
});

test("the config of a root without an agent is reviewed, and cannot seem to protect the projects", async () => {
  const top = await workspace();
  expect(summary(await gate(write(top, config({ projects: ["apps/*"] }))))).toEqual([
    "sensitive config-changed projects in .",
  ]);
  expect(brief(await gate(write(top, config({ protect: ["tea"] }))))).toEqual([
    "error invalid-config skillc.config.json:2",
  ]);
});

test("a listed folder needs no package.json, and a pattern that matches no project is an error", async () => {
  const top = await workspace({ ...config({ projects: ["bots/*"] }), "bots/x/agent/instructions.md": "Hi" });
  expect(fs.existsSync(path.join(top, "bots/x/.skillc/manifest.json"))).toBe(true);
  expect(brief(await gate(write(top, config({ projects: ["bot/*"] }))))).toEqual([
    "error invalid-config skillc.config.json:2",
  ]);
});

test("a pnpm-workspace.yaml that does not parse is an error, and not a workspace without projects", async () => {
  const top = write(await workspace(), { "pnpm-workspace.yaml": "packages:\n\t- apps/*\n" });
  for (const result of [await gate(top), await skillcJson(top, "build", "--check")])
    expect(brief(result)).toEqual(["error invalid-config pnpm-workspace.yaml:2"]);
});

test("--check passes over an output that git ignores, and two projects cannot share one", async () => {
  const top = await workspace({ ...PNPM, "apps/a/.gitignore": ".skillc" });
  expect((await skillc(write(top, { "apps/a/.skillc": null }), "build", "--check")).status).toBe(0);
  write(top, app("b", { out: "../a/.skillc" }));
  expect(await skillcJson(top, "build", "--all")).toMatchObject({ status: 2, error: { code: "unsafe-output" } });
});

test("with --all, a shared finding comes once, at its real path, and a broken project stops no other", async () => {
  const top = await workspace();
  write(top, {
    "packages/kit/skills/tea/SKILL.md": skill("Tea", "[a](gone.md)"),
    "apps/a/agent/skills/x/SKILL.md": "x",
  });
  expect(brief(await skillcJson(top, "lint", "--all"))).toEqual([
    "error missing-description apps/a/x/SKILL.md:1",
    "warning missing-reference packages/kit/skills/tea/SKILL.md:5",
  ]);
  expect(await skillcJson(top, "build", "--all")).toMatchObject({
    status: 1,
    projects: [
      { project: "apps/a", ok: false },
      { project: "apps/b", ok: true, written: 2 },
    ],
  });
});

test("eval --all runs the cases of each project that has some", async () => {
  const cases = (expected) => `- id: t\n  input: Brew tea\n  expected_skills: [${expected}]\n`;
  const top = await workspace({
    ...PNPM,
    ...app("c"),
    "apps/a/agent/evals.yaml": cases("tea"),
    "apps/c/agent/evals.yaml": cases(""),
  });
  expect(await skillcJson(top, "eval", "--all")).toMatchObject({
    status: 1,
    cases: [
      { project: "apps/a", status: "passed" },
      { project: "apps/c", status: "failed" },
    ],
  });
  const { stdout } = await skillc(top, "eval", "--all", "--format", "junit");
  expect(stdout.match(/(?<=<testsuite name=")[^"]+/g)).toEqual(["apps/a/agent/evals.yaml", "apps/c/agent/evals.yaml"]);
  expect((await skillc(top, "eval", "apps/a")).status).toBe(0);
});
