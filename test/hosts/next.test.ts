import { expect, test } from "vitest";
import { write } from "../support.js";
import {
  application,
  BROKEN,
  expectToFollowEdits,
  expectToServeAlone,
  NAMES_THE_CURE,
  run,
  start,
} from "./application.js";
import { docsFile, PACKED_CLI } from "./sample.js";

const NEXT = "node_modules/next/dist/bin/next";
const BUNDLERS = ["--turbopack", "--webpack"];

const nextApplication = (files) =>
  application(
    {
      "next.config.mjs": docsFile("next.config.mjs").replace("{}", '{ output: "standalone" }'),
      "app/route.js": `import { answer } from "../answer.js";
export const GET = async (request) => Response.json(await answer(request.url.replace(/=$/, "")));`,
      ...files,
    },
    { ownsPackages: true },
  );

test.each(BUNDLERS)("the standalone output of next build %s serves the agent without the project", async (bundler) => {
  const cwd = nextApplication();
  const { status, output } = run(cwd, NEXT, "build", bundler);
  expect(status, output).toBe(0);
  expect(output.match(/dynamic-unchecked/g)).toHaveLength(1);
  expect(run(cwd, PACKED_CLI, "build", "--check").status).toBe(0);
  await expectToServeAlone(cwd, ".next/standalone", "server.js");
});

test.each(BUNDLERS)("next dev %s follows edits", async (bundler) => {
  const cwd = nextApplication();
  await expectToFollowEdits(cwd, await start(cwd, NEXT, "dev", bundler, "--hostname", "127.0.0.1"));
});

test("next build fails at a broken skill's line, and without the plugin names it", () => {
  const cwd = nextApplication();
  run(cwd, PACKED_CLI, "build");
  expect(run(write(cwd, BROKEN), NEXT, "build")).toEqual({
    status: 1,
    output: expect.stringContaining("agent/skills/tea/SKILL.md:3:7: error"),
  });
  write(cwd, { "next.config.mjs": null });
  for (const bundler of BUNDLERS) {
    expect(run(cwd, NEXT, "build", bundler)).toEqual({ status: 1, output: expect.stringMatching(NAMES_THE_CURE) });
  }
});

test("next build refuses to give a browser a self-contained index.js", () => {
  const cwd = nextApplication({
    "skillc.config.json": '{ "bundle": true }',
    "app/route.js": "export const GET = () => new Response();",
    "app/chat/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
    "app/chat/page.js":
      '"use client";\nimport { agent } from "../../.skillc/index.js";\nexport default () => agent.subagents.length;',
  });
  for (const bundler of BUNDLERS)
    expect(run(cwd, NEXT, "build", bundler)).toEqual({ status: 1, output: expect.stringContaining("`public: true`") });
});
