import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commitAll, config, dynamicModule, emptyFolder, node, read, skill, under, write } from "../support.js";
import { ENV } from "./application.js";
import { online } from "./install.js";
import { docsFile, MODULES, PACKED_CLI, snippet } from "./sample.js";

const APPS = ["sales", "support"];
const versionOf = (name) => JSON.parse(read(MODULES, name, "package.json")).version;

function tool(cwd, name, ...args) {
  const PATH = `${path.join(MODULES, ".bin")}${path.delimiter}${ENV.PATH}`;
  const env = {
    ...ENV,
    PATH,
    ...(/install|deploy/.test(args) && online()),
    NX_ISOLATE_PLUGINS: "false",
    NX_DAEMON: "false",
    NX_NO_CLOUD: "true",
    npm_config_update_notifier: "false",
  };
  const { status, stdout, stderr } = spawnSync(name, args, { cwd, env, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

const app = (name) =>
  under(`apps/${name}`, {
    "package.json": JSON.stringify({
      name,
      type: "module",
      files: [".skillc", "main.js"],
      dependencies: { skillc: `file:${process.env.SKILLC_TARBALL}` },
      devDependencies: { "@acme/skills": "workspace:*" },
      ...JSON.parse(snippet("docs/deploying.md", "fs.rmSync")),
    }),
    ...config({ skillDirs: ["node_modules/@acme/skills/skills", "../../shared-skills"] }),
    "agent/instructions.md": `You do ${name}.`,
    "agent/skills/delivery.js": docsFile("agent/skills/delivery.js"),
    "main.js": `import { agent } from "./.skillc/index.js";
const session = await agent.session({ context: { days: 2 } });
console.log(session.systemPrompt().split("\\n")[0], await session.loadSkill("refunds"), await session.loadSkill("delivery"));`,
  });

const delivery = (word) =>
  dynamicModule(
    `({ context }) => ({ description: "Delivery times", markdown: "${word} " + ms(context.days * 864e5) })`,
    'import ms from "ms";',
  );

/** Two applications, and a package of skills that alone depends on ms. */
function workspace() {
  const top = write(emptyFolder(), {
    "package.json": JSON.stringify({ name: "acme", private: true, packageManager: `pnpm@${versionOf("pnpm")}` }),
    "pnpm-workspace.yaml": `packages: [apps/*, packages/*]
storeDir: ${path.join(process.env.SKILLC_TEST_DIR, "pnpm-store")}`,
    "turbo.json": snippet("docs/deploying.md", "TURBO_ROOT"),
    "nx.json": snippet("docs/deploying.md", "targetDefaults"),
    ".gitignore": "node_modules\n.skillc\n.turbo\n.nx\n",
    "shared-skills/tone.md": skill(),
    "packages/other/package.json": '{ "name": "other" }',
    ...under("packages/skills", {
      "package.json": JSON.stringify({
        name: "@acme/skills",
        exports: { "./delivery": "./delivery.ts" },
        dependencies: { ms: versionOf("ms") },
      }),
      "delivery.ts": delivery("Within"),
      "skills/refunds.md": skill("Refunds", "Refund."),
    }),
    ...Object.assign({}, ...APPS.map(app)),
  });
  tool(top, "pnpm", "install", "--no-frozen-lockfile", "--ignore-scripts");
  commitAll(top);
  return top;
}

test("two applications that share a package of skills run from pnpm deploy", () => {
  const top = workspace();
  tool(top, "pnpm", "--recursive", "run", "skills", "--strict");
  // Only its --legacy way can deploy a dependency that is a tarball.
  const targets = APPS.map((name) => [name, emptyFolder()]);
  for (const [name, target] of targets)
    tool(top, "pnpm", "--filter", name, "--prod", "--ignore-scripts", "deploy", "--legacy", target);
  fs.rmSync(top, { recursive: true });
  for (const [name, target] of targets) {
    expect(fs.existsSync(path.join(target, "node_modules/ms"))).toBe(false);
    expect(node(target, ["main.js"]).stdout).toBe(`You do ${name}. Refund. Within 2d\n`);
  }
});

test("among six agents, an edit of a shared script is one build, one report and one approval", () => {
  const script = (text) => ({ "packages/skills/skills/refunds/scripts/pay.sh": text });
  const names = ["a", "b", "c", "d", "e", "f"].map((name) => `apps/${name}`);
  const member = (name) =>
    under(name, {
      "package.json": JSON.stringify({ name: path.basename(name), devDependencies: { "@acme/skills": "workspace:*" } }),
      "agent/instructions.md": `You are ${name}.`,
      ...config({ sources: { acme: { package: "@acme/skills" } } }),
    });
  const top = write(emptyFolder(), {
    "package.json": '{ "private": true }',
    "pnpm-workspace.yaml": "packages: [apps/*, packages/*]",
    ".gitignore": "node_modules",
    "packages/skills/package.json": '{ "name": "@acme/skills" }',
    "packages/skills/skills/refunds/SKILL.md": skill(),
    ...script("pay 50\n"),
    ...Object.assign({}, ...names.map(member)),
  });
  tool(top, "pnpm", "install", "--no-frozen-lockfile", "--ignore-scripts");
  const skillc = (...args) => node(top, [PACKED_CLI, ...args]);
  const gate = (...args) => skillc("diff", "--against", "HEAD", "--fail-on", "sensitive", ...args);
  skillc("build", "--all");
  commitAll(top);

  write(top, script("pay 5000\n"));
  expect(
    [skillc("build", "--check"), skillc("build", "--all"), skillc("build", "--check")].map(({ status }) => status),
  ).toEqual([1, 0, 0]);
  expect(JSON.parse(gate("--format", "json").stdout)).toMatchObject({
    ok: false,
    changes: [{ path: "scripts/pay.sh", projects: names }],
  });
  gate("--accept");
  expect(read(top, "skillc.accepted").trim().split("\n")).toHaveLength(1);
  expect(gate().status).toBe(0);
});

const TASK_RUNNERS = {
  Turborepo: (top) => tool(top, "turbo", "run", "skills", "--cache=local:rw").match(/:skills: cache hit/g),
  Nx: (top) => tool(top, "nx", "run-many", "-t", "skills").match(/:skills +\[(local cache|existing outputs)/g),
};

test.each(Object.entries(TASK_RUNNERS))("with the docs' recipe, %s misses its cache only when it must", (_, hits) => {
  const top = workspace();
  fs.symlinkSync(path.join(MODULES, "nx"), path.join(top, "node_modules/nx"));
  const steps = [
    [{}, 0],
    [{}, 2],
    [{ "packages/other/index.js": "" }, 2],
    [{ "packages/skills/delivery.ts": delivery("In") }, 0],
    [{ "packages/skills/skills/refunds.md": skill("Refunds", "Ask first.") }, 0],
    [{ "shared-skills/tone.md": skill("Another tone") }, 0],
    [{ "apps/sales/agent/skills/new.md": skill() }, 1],
    // An older output, restored over a newer one, must leave no orphan.
    [{ "apps/sales/agent/skills/new.md": null }, 2],
  ];
  for (const [edit, expected] of steps) {
    expect(hits(write(top, edit))?.length ?? 0, Object.keys(edit).join()).toBe(expected);
    expect(node(top, [PACKED_CLI, "build", "apps/sales", "--check"])).toMatchObject({ status: 0, stderr: "" });
  }
});
