import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { commitAll, node, project, skill, write } from "../support.js";
import { codeBlocks, MODULES, PACKED_CLI, WITH_HOSTS } from "./sample.js";

test("with the docs' recipe, Turborepo restores an older output over a newer one and leaves no orphan", () => {
  const [scripts, tasks] = ['"scripts"', '"tasks"'].map((key) => codeBlocks("json").find((code) => code.includes(key)));
  const cwd = project(
    { "old.md": skill() },
    {
      "package.json": JSON.stringify({ name: "bot", packageManager: "npm@10.0.0", ...JSON.parse(scripts) }),
      "package-lock.json": '{ "lockfileVersion": 3, "packages": {} }',
      "turbo.json": tasks,
      ".gitignore": "node_modules\n.skillc\n.turbo\n",
      ...WITH_HOSTS,
    },
  );
  commitAll(cwd);
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1" };
  const args = ["run", "skills", "--cache=local:rw"];
  const turbo = () =>
    execFileSync(path.join(MODULES, ".bin/turbo"), args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  turbo();
  write(cwd, { "agent/skills/new.md": skill() });
  expect(turbo()).toContain("Built 2 skills");
  write(cwd, { "agent/skills/new.md": null });
  expect(turbo()).toContain("skills: cache hit");
  expect(node(cwd, [PACKED_CLI, "build", "--check"])).toMatchObject({ status: 0, stderr: "" });
});
