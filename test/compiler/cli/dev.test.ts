import { expect, onTestFinished, test } from "vitest";
import { config, launch, project, skill, spawnSkillc, until, write } from "../../support.js";

const dev = (cwd, script) => spawnSkillc(cwd, "dev", "--", "node", "-e", script);

function running(cwd, script) {
  const run = launch(cwd, ["dev", "--", "node", "-e", script]);
  onTestFinished(() => run.child.kill());
  return run;
}

test.each([
  ["process.exitCode = 0", 0],
  ["process.exitCode = 7", 7],
  ['process.kill(process.pid, "SIGKILL")', 137],
])("a command that runs %s gives the exit code %d", (script, status) => {
  expect(dev(project(), script).status).toBe(status);
});

test("the command starts after the build, gets its arguments as they are, and has stdout to itself", () => {
  const args = ["a b", "$HOME", "--", "--format", "json", "--help"];
  const cwd = project(
    {},
    {
      "apps/bot/agent/instructions.md": "Hi",
      "apps/bot/package.json": "{}",
      "show.cjs":
        'console.log(JSON.stringify([require("./apps/bot/.skillc/manifest.json").version, ...process.argv.slice(2)]));',
    },
  );
  const { stdout, stderr } = spawnSkillc(cwd, "dev", "apps/bot", "--", "node", "show.cjs", ...args);
  expect(JSON.parse(stdout)).toEqual([1, ...args]);
  expect(stderr).toContain("Built 0 skills");
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s reaches the command, which may take its time", async (signal) => {
  const script = `process.on("${signal}", () => setTimeout(process.exit, 100, 5)); setInterval(() => {}, 99); console.log("up");`;
  const run = running(project(), script);
  await until(() => run.stdout.includes("up"));
  run.child.kill(signal);
  expect(await run.ended).toBe(5);
});

test("with broken sources, the command waits for a first good build, but not if there was one", async () => {
  const broken = { "agent/skills/a.md": skill("d", "b", "tags: [a\n") };
  const cwd = project({}, broken);
  const run = running(cwd, 'console.log("up")');
  await until(() => run.stderr.includes("after the first successful build"));
  expect(run.stdout).toBe("");
  write(cwd, { "agent/skills/a.md": skill() });
  expect(await run.ended).toBe(0);
  expect(dev(write(cwd, broken), 'console.log("up")')).toMatchObject({
    stdout: "up\n",
    stderr: expect.stringContaining("a.md:3:"),
  });
});

test("a bundled index.js, which cannot follow edits, is pointed out", () => {
  expect(dev(project({}, config({ bundle: true })), "").stderr).toContain("node --watch");
});

test.each([
  [[], "after --"],
  [["--"], "after --"],
  [["--", "no-such-program"], "Cannot run no-such-program (ENOENT)"],
  [["gone", "--", "node"], "gone is not a folder"],
])("skillc dev %j is a wrong call", (args, message) => {
  expect(spawnSkillc(project(), "dev", ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
