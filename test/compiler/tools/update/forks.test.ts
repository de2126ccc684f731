import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  git,
  project,
  prose,
  read,
  short,
  skill,
  skillcWith,
  snapshot,
  under,
  upstream,
  write,
} from "../../../support.js";
import { user } from "../../stages/sources/support.js";

const GIF = (text) => Buffer.from(`GIF89a\0${text}`);
const text = (first = "First", last = "Last") => `${first}\n${prose(1)}${last}\n`;
const main = (...lines) => skill("Read PDFs", text(...lines), "name: pdf\n");
const PDF = { "SKILL.md": main(), "notes.md": prose(2), "logo.gif": GIF("a"), "run.sh": { executable: prose(3) } };
const COPY = "agent/skills/pdf";
const GATE = ["--fail-on", "sensitive"];

/** A project that takes the skill pdf from a source, and has forked it. */
async function forked({ files = {}, source = {}, settings = {}, own = {}, name = "pdf" } = {}) {
  const up = upstream({ ...under("skills/pdf", PDF), ...files });
  const me = user(project({}, { ...config({ sources: { up: { git: up.url, ...source } }, ...settings }), ...own }));
  await me.run("update");
  await me.run("build");
  const before = { lock: me.lock(), output: snapshot(path.join(me.cwd, ".skillc")) };
  const result = await me.run("fork", name);
  expect(result.status, result.stderr).toBe(0);
  return {
    ...me,
    up,
    before,
    result,
    edit: (edits) => write(me.cwd, under(COPY, edits)),
    push: (edits) => up.push(under("skills/pdf", edits)),
    copy: (folder = COPY) => snapshot(path.join(me.cwd, folder)),
  };
}

const snapshotOf = (files) => snapshot(write(emptyFolder(), files));

describe("fork", () => {
  test("copies the skill, and the model gets the same until the copy is edited or deleted", async () => {
    const me = await forked({ files: { "skills/docs/tea/SKILL.md": skill() } });
    expect(me.copy()).toEqual(snapshotOf(PDF));
    await me.run("fork", "tea");
    commitAll(me.cwd);
    expect(short(await me.json("diff", "--against", "HEAD"))).toEqual([
      "info field-changed pdf source",
      "info field-changed tea source",
    ]);
    expect(brief(await me.json("build"))).toEqual([]);
    expect((await me.json("inspect")).agents[0].skills[0].fork).toEqual({ source: "up", commit: me.up.head() });
    expect((await me.run("inspect")).stdout).toContain(`${COPY}/SKILL.md (fork of up at ${me.up.head().slice(0, 12)})`);

    write(me.cwd, { "agent/skills": null });
    await me.built();
    expect(snapshot(path.join(me.cwd, ".skillc"))).toEqual(me.before.output);
    await me.run("update");
    expect(me.lock()).toBe(me.before.lock);
  });

  test("--diff shows our edits, and neither line endings nor a secret", async () => {
    const me = await forked();
    me.edit({ "notes.md": prose(2).replaceAll("\n", "\r\n"), ".env": "KEY=1" });
    expect((await me.run("fork", "pdf", "--diff")).stdout).toBe("The fork is the same as its base.\n");
    me.edit({ "SKILL.md": main("Ours\x1b[2J") });
    me.push({ "SKILL.md": main("First", "Theirs") });
    await me.run("update");
    const { stdout } = await me.run("fork", "pdf", "--diff");
    expect(stdout.match(/^[+-].*/gm)).toEqual(["--- a/SKILL.md", "+++ b/SKILL.md", "-First", "+Ours<U+001B>[2J"]);
  });

  test.each([
    ["renamed", { source: { rename: { pdf: "mine" } }, name: "mine" }, "agent/skills/mine", [["mine"]]],
    [
      "given to a subagent",
      { source: { for: ["a"] }, own: { "agent/subagents/a/instructions.md": "Hi" } },
      "agent/subagents/a/skills/pdf",
      [[], ["pdf"]],
    ],
    [
      "given to two agents",
      { source: { for: ["a", "."] }, own: { "agent/subagents/a/instructions.md": "Hi" } },
      COPY,
      [["pdf"], ["pdf"]],
    ],
  ])("a skill that is %s is forked and merged", async (_, setUp, folder, names) => {
    const me = await forked(setUp);
    write(me.cwd, { [`${folder}/SKILL.md`]: main("Ours") });
    me.push({ "SKILL.md": main("First", "Theirs") });
    await me.run("update");
    expect(read(me.cwd, folder, "SKILL.md")).toBe(main("Ours", "Theirs"));
    expect(brief(await me.json("build"))).toEqual([]);
    const agents = [me.manifest(), ...me.manifest().subagents];
    expect(agents.map(({ skills }) => skills.map(({ name, source }) => [name, source]))).toEqual(
      names.map((own) => own.map((name) => [name, `${folder}/SKILL.md`])),
    );
  });

  test("a skill that is one file stays one, until upstream gives it a folder", async () => {
    const me = await forked({ files: { "skills/tea.md": skill("Tea", text()) }, name: "tea" });
    write(me.cwd, { "agent/skills/tea.md": skill("Tea", text("Ours")) });
    me.up.push({
      "skills/tea.md": null,
      "skills/tea/SKILL.md": skill("Tea", text("First", "Theirs")),
      "skills/tea/a.md": "A",
    });
    await me.run("update");
    expect(me.copy("agent/skills")).toEqual({ "tea/SKILL.md": skill("Tea", text("Ours", "Theirs")), "tea/a.md": "A" });
  });

  test("update says that a copy hides a changed skill, and its advice gets the change merged", async () => {
    const up = upstream(under("skills/pdf", PDF));
    const me = user(project(under("pdf", { ...PDF, "SKILL.md": main("Ours") })));
    await me.run("add", up.url);
    up.push({ "skills/pdf/SKILL.md": main("First", "Theirs") });
    const [, advice] = /Upstream has changed "pdf".*?`skillc (fork .*?)`/.exec((await me.run("update")).stderr);
    expect((await me.run(...advice.split(" "))).stdout).toContain("Adopted");
    expect(read(me.cwd, COPY, "SKILL.md")).toBe(main("Ours"));
    await me.run("update");
    expect(read(me.cwd, COPY, "SKILL.md")).toBe(main("Ours", "Theirs"));
  });

  test.each([
    [["pfd"], {}, "Available: pdf"],
    [["pdf"], { "pdf/notes.md": "Mine" }, "is in the way"],
    [["pdf"], { "pdf.ts": "export default {}" }, "only Markdown"],
    [["pdf", "--diff"], {}, "is not a fork"],
    [["pdf", "--base", "0".repeat(40)], {}, "Cannot read the base"],
  ])("fork %s beside %j is refused, and changes nothing", async (args, own, problem) => {
    const me = user(project());
    await me.run("add", upstream(under("skills/pdf", PDF)).url);
    write(me.cwd, under("agent/skills", own));
    const before = me.state();
    expect(await me.run("fork", ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(problem) });
    expect(me.state()).toEqual(before);
  });

  test("a clone builds it with the remote gone and the cache empty, unless the config asks for more", async () => {
    const me = await forked({ files: { "skills/tea/SKILL.md": skill() }, source: { skills: ["pdf"] } });
    fs.rmSync(me.up.folder, { recursive: true });
    me.forget();
    expect(await me.built()).toEqual(["pdf"]);
    write(me.cwd, config({ sources: { up: { git: me.up.url, skills: ["*"] } } }));
    expect((await me.json("build")).diagnostics).toMatchObject([{ code: "source-unavailable" }]);
  });

  test("it stays under its source's trust, and gets no file that a test runner or git would act on", async () => {
    const files = under("skills/pdf", { "a.test.js": "x", ".gitattributes": "* filter=x", "t/.gitignore": "*.log" });
    const me = await forked({ files, settings: { targets: [".claude/skills"] } });
    expect(me.result.stderr).toContain(".gitattributes, a.test.js, t/.gitignore");
    me.push({ "b.test.js": "x", "a.test.js": "y" });
    expect((await me.run("update")).stderr).toContain("b.test.js");
    expect(me.copy()).toEqual(snapshotOf(PDF));

    me.push({ ".claude-plugin/plugin.json": "{}" });
    const before = me.state();
    expect(await me.json("update")).toMatchObject({ status: 1, diagnostics: [{ code: "target-grants" }] });
    expect(me.state()).toEqual(before);
    await me.run("add", me.up.url, "--trust");
    expect((await me.run("update")).status).toBe(0);
    expect(brief(await me.json("build"))).toEqual([]);
  });
});

describe("update", () => {
  const crlf = (lines) => lines.replaceAll("\n", "\r\n");
  const OURS = { "notes.md": `${prose(2)}Ours\n` };

  test.each([
    [
      "edits of one file",
      { "SKILL.md": main("Ours") },
      { "SKILL.md": main("First", "Theirs") },
      { "SKILL.md": main("Ours", "Theirs") },
    ],
    [
      "a rename",
      OURS,
      { "notes.md": null, "refs/n.md": prose(2) },
      { "notes.md": null, "refs/n.md": OURS["notes.md"] },
    ],
    [
      "a new mode",
      OURS,
      { "notes.md": null, "./notes.md": { executable: prose(2) } },
      { "notes.md": null, "./notes.md": { executable: OURS["notes.md"] } },
    ],
    ["a deletion", OURS, { "run.sh": null }, { ...OURS, "run.sh": null }],
    [
      "a file that becomes a folder",
      OURS,
      { "run.sh": null, "run.sh/a": "a" },
      { ...OURS, "run.sh": null, "run.sh/a": "a" },
    ],
    ["odd names", { 'a "b"\n.md': "x" }, { "é -c.md": "y" }, { 'a "b"\n.md': "x", "é -c.md": "y" }],
    [
      "a copy with CRLF",
      { "SKILL.md": crlf(main("Ours")) },
      { "SKILL.md": main("First", "Theirs") },
      { "SKILL.md": crlf(main("Ours", "Theirs")) },
    ],
    ["an unedited file with CRLF", { "notes.md": crlf(prose(2)) }, { "notes.md": null }, { "notes.md": null }],
  ])("merges %s", async (_, ours, theirs, expected) => {
    const me = await forked();
    me.edit(ours);
    me.push(theirs);
    expect(await me.json("update")).toMatchObject({ status: 0, forks: [{ skill: "pdf", status: "merged" }] });
    expect(me.copy()).toEqual(snapshot(write(write(emptyFolder(), PDF), expected)));
    expect((await me.json("update")).forks).toEqual([]);
  });

  const fenced = (line) => `\`\`\`\n${line}\n\`\`\`\n`;

  test.each([
    [
      "one line",
      { "SKILL.md": main("Ours") },
      { "SKILL.md": main("Theirs") },
      "SKILL.md",
      { "SKILL.md": main("Both") },
    ],
    ["a code block", { "a.md": fenced("Ours") }, { "a.md": fenced("Theirs") }, "a.md", { "a.md": "Both" }],
    ["a binary", { "logo.gif": GIF("Ours") }, { "logo.gif": GIF("Theirs") }, "logo.gif.skillc-upstream"],
    ["upstream's deletion", OURS, { "notes.md": null }, "notes.md.skillc-conflict"],
  ])(
    "a conflict over %s keeps our edit, and stops builds and updates until it is resolved",
    async (_, ours, theirs, file, resolution = { [file]: null }) => {
      const me = await forked();
      me.edit(ours);
      me.push(theirs);
      expect(await me.json("update")).toMatchObject({ status: 1, ok: false, forks: [{ status: "conflict" }] });
      expect(me.copy()[Object.keys(ours)[0]]).toContain("Ours");
      expect(me.copy()[file]).toMatch(/Theirs|deleted in upstream/);
      me.push({ "later.md": "Later" });
      for (const command of ["build", "update"])
        expect((await me.json(command)).diagnostics).toContainEqual(
          expect.objectContaining({ code: "fork-conflict", file: `${COPY}/${file}` }),
        );
      me.edit(resolution);
      expect((await me.run("update")).status).toBe(0);
      expect(await me.built()).toEqual(["pdf"]);
    },
  );

  test.each([
    ["a new script", {}, { "new.sh": "x" }, GATE, 1],
    ["a link inside a conflict", { "SKILL.md": main("Ours") }, { "SKILL.md": main("https://a.dev") }, GATE, 1],
    [
      "a merge that does not parse",
      { "SKILL.md": main().replace("---\n", "---\nx: 1\n") },
      { "SKILL.md": main().replace("pdf\n", "pdf\nx: 2\n") },
      GATE,
      1,
    ],
    [
      "a link inside upstream's own markers",
      { "SKILL.md": main("Ours") },
      { "SKILL.md": main("Theirs", "<<<<<<< fork\nhttps://a.dev\n=======\n>>>>>>> upstream") },
      GATE,
      1,
    ],
    ["a dry run", {}, { "notes.md": "New" }, ["--dry-run"], 0],
  ])("%s changes nothing", async (_, ours, theirs, flags, status) => {
    const me = await forked();
    me.edit(ours);
    me.push(theirs);
    const before = me.state();
    expect(await me.json("update", ...flags)).toMatchObject({
      status,
      changes: expect.arrayContaining([expect.anything()]),
    });
    expect(me.state()).toEqual(before);
  });

  test("the report has what the model gains, and not our own edits", async () => {
    const me = await forked();
    me.edit({ "mine.sh": "x", "SKILL.md": main("https://ours.dev") });
    me.push({ "SKILL.md": main("First", "Theirs") });
    const result = await me.json("update", ...GATE);
    expect([result.status, short(result)]).toEqual([0, ["review body-changed pdf"]]);
  });

  test("a fork follows a skill that upstream renames, and not an older skill that is like it", async () => {
    const me = await forked({ files: under("skills/twin", { "SKILL.md": main() }) });
    me.edit({ ...OURS, ".env": "KEY=1" });
    me.up.push({ "skills/pdf": null, ...under("skills/papers", PDF) });
    expect((await me.json("update")).forks).toMatchObject([{ skill: "papers", from: "pdf", status: "merged" }]);
    expect(me.copy("agent/skills")).toEqual(snapshotOf(under("papers", { ...PDF, ...OURS, ".env": "KEY=1" })));
    expect(await me.built()).toEqual(["papers", "twin"]);
  });

  test("where the config names the renamed skill, the error's remedy leads to the merge", async () => {
    const me = await forked({ source: { skills: ["pdf"] } });
    me.edit(OURS);
    const renamed = { ...PDF, "SKILL.md": main().replace("name: pdf", "name: papers") };
    me.up.push({ "skills/pdf": null, ...under("skills/papers", renamed) });
    expect((await me.run("update")).stderr).toMatch(/"pdf" matches no skill.*papers/);
    write(me.cwd, config({ sources: { up: { git: me.up.url, skills: ["papers"] } } }));
    await me.run("update");
    expect(me.copy("agent/skills/papers")["notes.md"]).toBe(OURS["notes.md"]);
  });

  test("a fork of a skill that upstream removes stays, as the project's own", async () => {
    const me = await forked({ files: { "skills/tea/SKILL.md": skill() } });
    me.edit(OURS);
    me.up.push({ "skills/pdf": null });
    expect(await me.json("update")).toMatchObject({ status: 0, changes: [], forks: [{ status: "detached" }] });
    expect([me.lock(), me.copy()]).toEqual([expect.not.stringContaining("pdf"), snapshotOf({ ...PDF, ...OURS })]);
    expect(await me.built()).toEqual(["pdf", "tea"]);
  });

  test("the gate sees what a target gains when an untrusted fork becomes the project's own", async () => {
    const files = { "skills/tea/SKILL.md": skill(), "skills/pdf/.tool/a.md": "a" };
    const me = await forked({ files, settings: { targets: [".claude/skills"] } });
    me.up.push({ "skills/pdf": null });
    expect(await me.json("update", ...GATE)).toMatchObject({
      status: 1,
      changes: [{ reasons: [".tool/a.md now reaches a coding agent"] }],
    });
  });

  test("a fork follows its source to a new label, and its base is named once it is dropped", async () => {
    const me = await forked();
    const [lock, base] = [me.lock(), me.up.head()];
    me.push({ "notes.md": "New" });
    write(me.cwd, config({ sources: { acme: { git: me.up.url } } }));
    await me.run("update", "--keep-pins");
    expect(me.lock()).toBe(lock.replaceAll(" up ", " acme "));
    write(me.cwd, { [COPY]: null });
    expect((await me.json("update")).dropped).toEqual([{ skill: "pdf", source: "acme", base }]);
    expect(await me.json("fork", "pdf", "--base", base.slice(0, 12))).toMatchObject({ commit: base });
  });

  test("a file of upstream's that our git ignores is named, and fails the gate if it is a script", async () => {
    const me = await forked({ files: { "skills/tea/SKILL.md": skill(), "skills/tea/lib/a.md": "a" } });
    commitAll(write(me.cwd, { ".gitignore": "lib/" }));
    expect((await me.run("fork", "tea")).stderr).toContain("Git ignores agent/skills/tea/lib/a.md");
    me.push({ "lib/run.sh": "x" });
    expect(await me.json("update", ...GATE)).toMatchObject({ status: 1, forks: [{ ignored: [`${COPY}/lib/run.sh`] }] });
  });

  test("a base that is gone from the remote changes nothing, until another is named", async () => {
    const me = await forked();
    me.edit({ "SKILL.md": main("Ours") });
    git(me.up.folder, "commit", "--amend", "-m", "rewritten");
    const rewritten = me.up.head();
    me.push({ "SKILL.md": main("First", "Theirs") });
    git(me.up.folder, "reflog", "expire", "--expire=now", "--all");
    git(me.up.folder, "gc", "--prune=now");
    me.forget();
    const before = me.state();
    expect(await me.run("update")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("skillc fork pdf --base COMMIT"),
    });
    expect(me.state()).toEqual(before);
    await me.run("fork", "pdf", "--base", rewritten);
    await me.run("update");
    expect(me.copy()["SKILL.md"]).toBe(main("Ours", "Theirs"));
  });

  test("a fork that one branch made is kept, and merged, when another has moved the pin", async () => {
    const me = await forked();
    me.edit({ "SKILL.md": main("Ours") });
    me.push({ "SKILL.md": main("First", "Theirs") });
    const other = user(project({}, { "skillc.config.json": read(me.cwd, "skillc.config.json") }));
    await other.run("update");
    write(me.cwd, { "skillc.lock": `<<<<<<< HEAD\n${me.lock()}=======\n${other.lock()}>>>>>>> other\n` });
    expect((await me.run("update", "--keep-pins")).status).toBe(0);
    expect(me.copy()["SKILL.md"]).toBe(main("Ours", "Theirs"));
  });

  test("a file that is edited after a real kill keeps the edit, and still gets the merge", async () => {
    const me = await forked();
    me.push({ "SKILL.md": main("First", "Theirs"), "notes.md": `Theirs\n${prose(2)}` });
    const killer = `const { renameSync } = fs;
fs.renameSync = (from, to) => (to.endsWith("pdf/notes.md") ? process.kill(process.pid, "SIGKILL") : renameSync(from, to));`;
    expect(skillcWith(killer, me.cwd, ["update"], { SKILLC_CACHE_DIR: me.cache }).status).toBe(null);
    me.edit(OURS);
    expect((await me.run("update")).status).toBe(0);
    expect(me.copy()).toMatchObject({ "SKILL.md": main("First", "Theirs"), "notes.md": `Theirs\n${OURS["notes.md"]}` });
  });

  test("law: the copy becomes what `git merge` leaves in a real fork", async () => {
    const FILES = { "SKILL.md": main(), "a.md": prose(4), "b.md": prose(5) };
    const edit = fc.record({
      name: fc.constantFrom("a.md", "b.md"),
      action: fc.constantFrom("line", "line", "delete", "move", "mode"),
      at: fc.constantFrom(0, 1, 11),
    });
    const edits = fc.uniqueArray(edit, { selector: ({ name }) => name, minLength: 1 });
    function apply(folder, list, side) {
      for (const { name, action, at } of list) {
        const file = path.join(folder, name);
        if (action === "line") fs.writeFileSync(file, FILES[name].split("\n").with(at, side).join("\n"));
        else if (action === "delete") fs.rmSync(file);
        else if (action === "move") fs.renameSync(file, `${file}.${at}.md`);
        else fs.chmodSync(file, 0o755);
      }
    }
    const withoutNotes = (files) =>
      Object.entries(files).flatMap(([name, content]) =>
        name.includes(".skillc-") ? [] : [[name, content.replace(/^([<>]{7}) .*/gm, "$1")]],
      );
    const statuses = new Set();
    await fc.assert(
      fc.asyncProperty(edits, edits, async (ours, theirs) => {
        const up = upstream(under("skills/pdf", FILES));
        const me = user();
        await me.run("add", up.url);
        await me.run("fork", "pdf");
        apply(path.join(me.cwd, COPY), ours, "Ours");
        const real = path.join(up.folder, "skills/pdf");
        git(up.folder, "branch", "ours");
        apply(real, theirs, "Theirs");
        commitAll(up.folder);
        const { status } = await me.run("update");
        git(up.folder, "checkout", "ours");
        apply(real, ours, "Ours");
        commitAll(up.folder);
        const expected = await Promise.resolve()
          .then(() => git(up.folder, "merge", "main") && 0)
          .catch(() => 1);
        statuses.add(status);
        expect([status, withoutNotes(snapshot(path.join(me.cwd, COPY)))]).toEqual([
          expected,
          withoutNotes(snapshot(real)),
        ]);
      }),
      { seed: 26, numRuns: 15 },
    );
    expect(statuses).toEqual(new Set([0, 1]));
  });
});
