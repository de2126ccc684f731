import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { skillc } from "../../../cli.js";
import {
  CLI,
  commitAll,
  config,
  emptyFolder,
  git,
  launch,
  project,
  prose,
  read,
  skill,
  skillcWith,
  snapshot,
  under,
  upstream,
  write,
} from "../../../support.js";
import { FULL_DISK, KILL, ONE_FAILURE, race, withFault } from "./faults.js";

const remotes = Object.fromEntries(["a", "b"].map((name) => [name, upstream({ [`${name}/SKILL.md`]: skill(name) })]));
const TEA = { "tea/SKILL.md": skill(), "tea/a.md": "A", "old.md": skill("Old") };
const EDITS = { "agent/skills/tea/a.md": "B", "agent/skills/old.md": null, "agent/skills/new.md": skill("New") };
const TARGETS = { "AGENTS.md": "# Mine\n", ...config({ targets: [".claude/skills", "AGENTS.md"] }) };
const CONFIG = { "skillc.config.json": "// Mine\n{}\n" };

async function after(cwd, ...commands) {
  for (const args of commands) expect(await skillc(cwd, ...args)).toMatchObject({ status: 0 });
  return cwd;
}
const withSources = (...names) =>
  after(project({}, CONFIG), ...names.map((name) => ["add", remotes[name].url, "--name", name]));

/** For each command that writes: a project in which it has work to do, and those of its files that people edit. */
const COMMANDS = {
  build: {
    args: ["build"],
    start: async () =>
      write(await after(project(TEA, TARGETS), ["build"]), { ...EDITS, "agent/instructions.md": "New" }),
    edited: ["AGENTS.md", ".claude/skills/tea/a.md", ".claude/skills/old/SKILL.md", ".claude/skills/new/SKILL.md"],
  },
  "build without its former targets": {
    args: ["build"],
    start: async () => write(await after(project({ "old.md": skill() }, TARGETS), ["build"]), config({})),
    edited: ["AGENTS.md", ".claude/skills/old/SKILL.md"],
  },
  ...Object.fromEntries(
    Object.entries({ plugin: "skills/tea/a.md", site: ".well-known/agent-skills/tea.tgz" }).map(([form, file]) => {
      const args = ["export", "public", "--as", form];
      const start = async () => write(await after(project(TEA), args), EDITS);
      return [`export of a ${form}`, { args, start, edited: [`public/${file}`] }];
    }),
  ),
  add: {
    args: ["add", remotes.a.url, "--name", "a"],
    start: () => withSources(),
    edited: ["skillc.config.json"],
    isDoneOnce: true,
  },
  update: {
    args: ["update", "--keep-pins"],
    start: async () => write(await withSources("a", "b"), config({ sources: { a: { git: remotes.a.url } } })),
    edited: ["skillc.lock"],
  },
  fork: { args: ["fork", "a"], start: () => withSources("a"), edited: ["skillc.lock"] },
  "update of a fork that upstream has renamed": {
    args: ["update"],
    async start() {
      const files = { "SKILL.md": skill("Tea", prose(1)), ".notes.md": prose(2) };
      const remote = upstream(under("tea", files));
      const cwd = await after(project({}, CONFIG), ["add", remote.url], ["fork", "tea"]);
      remote.push({ tea: null, ...under("chai", { ...files, ".notes.md": `New\n${prose(2)}` }) });
      return write(cwd, { "agent/skills/tea/.notes.md": `${prose(2)}Mine\n` });
    },
    edited: [],
  },
  "update of a fork": {
    args: ["update"],
    async start() {
      const remote = upstream({ "tea/SKILL.md": skill("Tea", prose(1)), "tea/a.md": prose(2) });
      const cwd = await after(project({}, CONFIG), ["add", remote.url], ["fork", "tea"]);
      remote.push({ "tea/SKILL.md": skill("Green tea", prose(1)), "tea/a.md": `New\n${prose(2)}` });
      return write(cwd, { "agent/skills/tea/a.md": `${prose(2)}Mine\n` });
    },
    edited: ["agent/skills/tea/a.md"],
  },
  remove: {
    args: ["remove", "a"],
    start: () => withSources("a", "b"),
    edited: ["skillc.config.json", "skillc.lock"],
    isDoneOnce: true,
  },
  "remove of the last source": { args: ["remove", "a"], start: () => withSources("a"), edited: [], isDoneOnce: true },
  "lint --fix": {
    args: ["lint", "--fix"],
    start: () => project({ "a.md": skill("Rules: cards"), "b/SKILL.md": skill("Rules: tea") }),
    edited: ["agent/skills/a.md", "agent/skills/b/SKILL.md"],
  },
  "diff --accept": {
    args: ["diff", "before", ".skillc", "--accept"],
    async start() {
      const cwd = await after(project(TEA, { "skillc.accepted": "# Mine\n" }), ["build", "--out", "before"]);
      return after(write(cwd, { "agent/skills/tea/run.sh": "echo" }), ["build"]);
    },
    edited: ["skillc.accepted"],
  },
  "inspect --html": {
    args: ["inspect", "--html", "report.html"],
    start: () => project(TEA, { "report.html": "The earlier report" }),
    edited: [],
  },
  init: {
    args: ["init"],
    start: () => write(emptyFolder(), { "package.json": "{}" }),
    edited: ["agent/instructions.md"],
    isDoneOnce: true,
  },
};

/** A line that is valid in each kind of file. */
const markFor = (file) => (file.endsWith(".json") ? "// Typed meanwhile\n" : "# Typed meanwhile\n");
const withoutWork = (files) =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !name.includes(".skillc-work/")));

async function expectLockToAgree(cwd) {
  const labels = (name, pattern) =>
    [...(fs.existsSync(path.join(cwd, name)) ? read(cwd, name) : "").matchAll(pattern)].map(([, label]) => label);
  expect(labels("skillc.lock", /^source (\w+)/gm)).toEqual(labels("skillc.config.json", /"(\w+)": \{\s*"git"/g));
}

describe.each(Object.entries(COMMANDS))("%s", (_, { args, start, edited, isDoneOnce }) => {
  let [template, before, done] = [];
  function copy() {
    const cwd = emptyFolder();
    fs.cpSync(template, cwd, { recursive: true });
    return cwd;
  }
  beforeAll(async () => {
    template = await start();
    [before, done] = [snapshot(template), snapshot(await after(copy(), args))];
    expect(done).not.toEqual(before);
  });

  /** Runs the command in a new copy for each of its steps, with the fault at that step. */
  async function atEachStep(faultIn, check) {
    for (let step = 0; ; step++) {
      const cwd = copy();
      const { result, hasStruck } = await withFault(faultIn(cwd), step, () => skillc(cwd, ...args));
      if (!hasStruck) return expect(step).toBeGreaterThan(3);
      await check(cwd, result).catch((error) =>
        Promise.reject(Object.assign(error, { message: `Step ${step}: ${error.message}` })),
      );
    }
  }

  test("killed at any step, it leaves each file old or new, and the next run finishes", () =>
    atEachStep(
      () => KILL,
      async (cwd) => {
        for (const [name, text] of Object.entries(withoutWork(snapshot(cwd))))
          expect([before[name], done[name], "empty"], name).toContain(text);
        for (const name of Object.keys(before).filter((each) => each in done))
          expect(snapshot(cwd)).toHaveProperty([name]);
        const { status, stderr } = await skillc(cwd, ...args);
        if (status !== 0) expect([isDoneOnce, stderr]).toEqual([true, expect.stringMatching(/already|no source/i)]);
        const files = Object.entries(withoutWork(snapshot(cwd))).filter(([, text]) => text !== "empty");
        expect(Object.fromEntries(files)).toEqual(done);
      },
    ));

  test.each([
    ["the disk fills up", FULL_DISK],
    ["one change fails", ONE_FAILURE],
  ])("if %s at any step, it does all or nothing", (_, fault) =>
    atEachStep(
      () => fault,
      async (cwd, { status }) => {
        const files = Object.entries(withoutWork(snapshot(cwd))).filter(([, text]) => text !== "empty");
        expect([status, Object.fromEntries(files)]).toEqual(status === 0 ? [0, done] : [2, before]);
        if (fault === FULL_DISK && status !== 0) expect(snapshot(cwd)).toEqual(before);
      },
    ),
  );

  test.each(edited)("an edit of %s at any step survives", (name) =>
    atEachStep(
      (cwd) =>
        race(() => {
          fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
          fs.appendFileSync(path.join(cwd, name), markFor(name));
        }),
      async (cwd, { status, stderr }) => {
        if (status !== 0) expect(stderr).toMatch(/edited|target-clash|changed while|already exists/);
        // The lock is generated whole, so a comment in it does not last.
        if (name !== "skillc.lock") expect(read(cwd, name)).toContain(markFor(name));
        await expectLockToAgree(cwd);
      },
    ),
  );

  test("run twice at once, it gives what one run gives", async () => {
    const cwd = copy();
    const codes = await Promise.all([1, 2].map(() => launch(cwd, args).ended));
    expect(isDoneOnce ? [Math.min(...codes), 0] : codes).toEqual([0, 0]);
    expect(snapshot(cwd)).toEqual(done);
  });
});

test("removals at once are all kept", async () => {
  const labels = ["a", "b", "c", "d"];
  const cwd = await after(
    project(),
    ...labels.map((label) => ["add", upstream({ [`${label}/SKILL.md`]: skill() }).url, "--name", label]),
  );
  expect(await Promise.all(labels.map((label) => launch(cwd, ["remove", label]).ended))).toEqual([0, 0, 0, 0]);
  expect([read(cwd, "skillc.config.json"), fs.readdirSync(cwd).sort()]).toEqual([
    "{}\n",
    ["agent", "package.json", "skillc.config.json"],
  ]);
});

test.each([["build"], ["lint", "--fix"], ["export", "public"]])(
  "after a real kill between the config and the lock, git sees no journal, and %s finishes the set",
  async (...args) => {
    const cwd = await withSources("a", "b");
    commitAll(cwd);
    const killer = `const { renameSync } = fs;
fs.renameSync = (from, to) => (to.endsWith("skillc.lock") ? process.kill(process.pid, "SIGKILL") : renameSync(from, to));`;
    expect(skillcWith(killer, cwd, ["remove", "a"]).status).toBe(null);
    expect(git(cwd, "status", "--short")).toBe(" M skillc.config.json\n");
    await expectLockToAgree(await after(cwd, args));
    expect(read(cwd, "skillc.lock")).toContain(remotes.b.head());
  },
);

test.each(["link/a", "../OUTSIDE/b", ".git/c", "skills/.git/c", ".husky/pre-commit"])(
  "a journal that came with a clone does not write %s",
  async (name) => {
    const outside = emptyFolder();
    const names = [name.replace("OUTSIDE", path.basename(outside))];
    const cwd = project({}, { link: { link: outside } });
    write(path.join(cwd, ".skillc-work/build-x"), {
      "files.json": JSON.stringify(["package.json", ...names].map((name) => [name, null, false])),
      ...Object.fromEntries(names.map((name) => [`files/${name}`, "planted"])),
    });
    fs.utimesSync(path.join(cwd, ".skillc-work/build-x"), 0, 0);
    await after(cwd, ["build"]);
    expect([fs.readdirSync(outside), fs.readdirSync(cwd).sort()]).toEqual([
      [],
      [".skillc", "agent", "link", "package.json"],
    ]);
  },
);

test.each([0o664, 0o600, 0o755])("a file with mode %o keeps it", async (mode) => {
  const cwd = await COMMANDS.build.start();
  await after(cwd, ["add", remotes.a.url]);
  const files = ["AGENTS.md", "skillc.config.json", "skillc.lock"].map((name) => path.join(cwd, name));
  for (const file of files) fs.chmodSync(file, mode);
  await after(cwd, ["add", remotes.b.url, "--name", "b"], ["build"]);
  expect(files.map((file) => fs.statSync(file).mode & 0o777)).toEqual([mode, mode, mode]);
});

test.each(["> /dev/full", "> report.txt"])("a report that does not fit (%s) gives exit code 2", (redirection) => {
  const cwd = project({ "a.md": skill("d", "Long. ".repeat(2000)) });
  const script = `trap '' XFSZ; ulimit -f 4; "$0" "$1" inspect a ${redirection}`;
  expect(spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd, encoding: "utf8" })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cannot write to standard output"),
  });
});
