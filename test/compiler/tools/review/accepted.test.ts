import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { CLI, commitAll, dynamicModule, git, node, project, read, skill, write } from "../../../support.js";

const SCRIPT = "agent/skills/tea/run.sh";
const gate = (cwd, ...args) => skillcJson(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", ...args);

function changed(change = { [SCRIPT]: "ls" }, skills = {}) {
  const cwd = project({ "tea/SKILL.md": skill(), "tea/notes.txt": "rm x", "old.md": skill("Old", "o"), ...skills });
  commitAll(cwd);
  return write(cwd, change);
}

test("--accept passes a change, and a further edit fails again", async () => {
  const cwd = changed({ [SCRIPT]: "ls", "agent/instructions.md": "Be kind." });
  const { status, changes } = await gate(cwd);
  expect(status).toBe(1);
  expect((await gate(cwd, "--accept")).status).toBe(0);
  expect(read(cwd, "skillc.accepted")).toBe(
    `${changes[1].id} sensitive tea > run.sh: file added (+1 token; may hold code)\n`,
  );
  expect(await gate(cwd)).toMatchObject({
    status: 0,
    ok: true,
    changes: [changes[0], { ...changes[1], accepted: true }],
  });
  expect((await skillc(cwd, "diff", "--against", "HEAD")).stdout).toContain("file added (accepted;");
  expect((await gate(write(cwd, { "agent/instructions.md": "Be calm." }))).status).toBe(0);
  expect((await gate(write(cwd, { [SCRIPT]: "ls -a" }))).status).toBe(1);
});

test.each([
  ["a binary", (n) => ({ "agent/skills/tea/a.wasm": Buffer.from([0, n]) })],
  ["a new skill's tools", (n) => ({ "agent/skills/new.md": skill("d", "b", `allowed-tools: Tool${n}\n`) })],
  ["a new skill's hooks", (n) => ({ "agent/skills/new.md": skill("d", "b", `hooks: { Stop: ${n}.sh }\n`) })],
  ["a field", (n) => ({ "agent/skills/old.md": skill("Old", "o", `hooks: { Stop: ${n}.sh }\n`) })],
  ["a body", (n) => ({ "agent/skills/old.md": skill("Old", `https://a.dev/${n}`) })],
  ["dynamic code", (n) => ({ "agent/skills/live.ts": dynamicModule(`() => ${n}`) })],
])("accepting one edit of %s does not accept another", async (_, version) => {
  const cwd = changed(version(1));
  await gate(cwd, "--accept");
  expect((await gate(cwd)).status).toBe(0);
  expect((await gate(write(cwd, version(2)))).status).toBe(1);
});

test("--accept drops lines that no longer apply, and keeps comments", async () => {
  const cwd = changed();
  await gate(cwd, "--accept");
  write(cwd, {
    "skillc.accepted": `# Ask Security.\n${read(cwd, "skillc.accepted")}`,
    [SCRIPT]: null,
    "agent/skills/old.md": null,
  });
  await skillc(cwd, "diff", "--against", "HEAD", "--accept");
  expect(read(cwd, "skillc.accepted")).toMatch(/^# Ask Security\.\n\w{32} breaking old: skill removed.*\n$/);
});

test("a line that the base has accepts nothing, however it is reworded, and the change can be accepted anew", async () => {
  const cwd = changed();
  await gate(cwd, "--accept");
  git(cwd, "add", "skillc.accepted");
  git(cwd, "commit", "-m", "the line alone");
  expect((await gate(cwd)).status).toBe(1);
  expect((await gate(write(cwd, { "skillc.accepted": `${read(cwd, "skillc.accepted").trim()} again` }))).status).toBe(
    1,
  );
  await gate(cwd, "--accept");
  expect((await gate(cwd)).status).toBe(0);
});

test.each([
  ["a byte-order mark", (text) => `\ufeff${text}`],
  ["CRLF and blank lines", (text) => `\r\n${text.replace("\n", " \t\r\n")}\r\n`],
  ["only the id", (text) => `  ${text.slice(0, 32)}`],
])("a file with %s still accepts", async (_, save) => {
  const cwd = changed();
  await gate(cwd, "--accept");
  expect((await gate(write(cwd, { "skillc.accepted": save(read(cwd, "skillc.accepted")) }))).status).toBe(0);
});

test.each([
  ["\n<<<<<<< HEAD\n", "skillc.accepted:2 is a merge conflict marker"],
  ["abc123 cut short\n", "skillc.accepted:1 does not start with the id"],
  [Buffer.from("\ufeffa", "utf16le"), "is not a plain UTF-8 file"],
  [{ link: "package.json" }, "is not a plain UTF-8 file"],
])("the damaged file %j exits 2 with the remedy, and is left as it is", async (content, problem) => {
  const cwd = changed({ [SCRIPT]: "ls", "skillc.accepted": content });
  const before = read(cwd, "skillc.accepted");
  for (const args of [[], ["--accept"]]) {
    expect(await gate(cwd, ...args)).toMatchObject({
      status: 2,
      error: { message: expect.stringMatching(`${problem}.*--accept again`) },
    });
  }
  expect(read(cwd, "skillc.accepted")).toBe(before);
});

test("a file name cannot add a line of its own", async () => {
  const cwd = changed({ [`agent/skills/tea/a\n${"0".repeat(32)} b.sh`]: "ls" });
  await gate(cwd, "--accept");
  expect(read(cwd, "skillc.accepted").trim().split("\n")).toHaveLength(1);
});

test("with nothing to accept, no file is made", async () => {
  const cwd = changed({});
  await gate(cwd, "--accept");
  expect(fs.existsSync(path.join(cwd, "skillc.accepted"))).toBe(false);
});

test.each([
  ["a removal", { "agent/skills/old.md": null }, 0],
  ["a new script", { [SCRIPT]: "ls" }, 1],
  ["a rename that makes a file a script", { "agent/skills/tea/notes.txt": null, [SCRIPT]: "rm x" }, 1],
])("with --allow breaking, %s", async (_, change, status) => {
  const cwd = changed(change);
  expect((await gate(cwd)).status).toBe(1);
  expect((await gate(cwd, "--allow", "breaking")).status).toBe(status);
});

test.each(["--against HEAD --allow breaking", "--against HEAD --fail-on info --allow all", "a b --merge-base"])(
  "diff %s is a wrong call",
  async (args) => {
    expect(await skillcJson(changed(), "diff", ...args.split(" "))).toMatchObject({
      status: 2,
      error: { code: "bad-call" },
    });
  },
);

test.each([
  ["", "run this again with --accept"],
  ["true", "run `skillc diff --against BASE_BRANCH... --fail-on sensitive --allow breaking --accept` on your branch"],
])("with CI=%s, the advice is to %s", (CI, advice) => {
  const args = [CLI, "diff", "--against", "HEAD", "--fail-on", "sensitive", "--allow", "breaking"];
  expect(node(changed(), args, { CI }).stderr).toContain(`To approve, ${advice}, and commit skillc.accepted.`);
});

test("the Markdown report says that the gate fails, until the change is accepted", async () => {
  const cwd = changed();
  const report = () => skillc(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", "--format", "markdown");
  expect((await report()).stdout).toContain("**The gate fails on 1 change.**");
  await gate(cwd, "--accept");
  expect((await report()).stdout).not.toContain("gate fails");
});
