import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { watch } from "../../../compiler/build/watch.js";
import { build, createCompiler } from "../../../compiler/index.js";
import { loadAgent } from "../../../runtime/adapters/node.js";
import { cleanOutput } from "../../cli.js";
import {
  config,
  dynamicModule,
  emptyFolder,
  launch,
  outputIn,
  project,
  skill,
  skillModule,
  snapshot,
  until,
  write,
} from "../../support.js";

test("after every good step the output equals a clean build, and a bad step leaves it", async () => {
  const helper = (text) => `export const text = "${text}";`;
  const user = (from) => skillModule("markdown: text,", `import { text } from "${from}";`);
  const cwd = project(
    {
      "tea/SKILL.md": skill(),
      "m.ts": user("../../src/text.js"),
      "live.ts": dynamicModule(
        '() => ({ description: "d", markdown: text })',
        'import { text } from "../../src/text.js";',
      ),
    },
    { "src/text.ts": helper("one") },
  );
  const out = path.join(cwd, ".skillc");
  const run = launch(cwd, ["build", "--watch"]);
  onTestFinished(() => run.child.kill());
  await until(() => run.stderr.includes("Watching"));
  const agent = await loadAgent(out, { reload: true });

  /** A build that has nothing to write still holds the output's lock for a moment. */
  const settledOutput = () =>
    vi.waitFor(() => {
      const files = snapshot(out);
      expect(Object.keys(files).join()).not.toContain(".skillc-work");
      return files;
    }, 30_000);

  async function good(change) {
    if (typeof change === "function") change();
    else write(cwd, change);
    const clean = snapshot((await build({ cwd, out: path.join(emptyFolder(), "out") })).out);
    const isCurrent = () => {
      try {
        return isDeepStrictEqual(snapshot(out), clean);
      } catch {
        return false;
      }
    };
    await until(isCurrent, `the output after ${JSON.stringify(change) ?? change}\n${run.stderr}`);
  }
  async function bad(change, code) {
    const before = await settledOutput();
    run.stderr = "";
    write(cwd, change);
    await until(() => run.stderr.includes(code), code);
    expect(await settledOutput()).toEqual(before);
  }
  const saveByRename = (name, text) => () =>
    fs.renameSync(path.join(write(cwd, { [`${name}~`]: text }), `${name}~`), path.join(cwd, name));

  await good({ "agent/skills/tea/SKILL.md": skill("Edited") });
  await until(() => run.stdout.includes("wrote skills/tea/SKILL.md"));
  await good({ "agent/skills/a/b/SKILL.md": skill(), "agent/skills/a/b/c/d.md": "d" });
  await good({ "agent/skills/a/b/c/d.md": "e" });
  await bad({ "agent/skills/tea/SKILL.md": "---\nopen" }, "invalid-frontmatter");
  for (const word of ["Mended", "Renamed", "Again"]) await good(saveByRename("agent/skills/tea/SKILL.md", skill(word)));
  await good(saveByRename("src/text.ts", helper("two")));
  expect(await (await agent.session()).loadSkill("live")).toBe("two");
  await bad({ "src/text.ts": "export const = ;" }, "module-syntax");
  await good({ "src/text.ts": helper("three") });
  await bad({ src: null }, "Could not resolve");
  await good({ "src/text.ts": helper("four") });
  await bad({ "agent/skills/n.ts": user("../lib/new/text.js") }, "Could not resolve");
  await good({ "agent/lib/new/text.ts": helper("five") });
  const paths = (folder) => JSON.stringify({ compilerOptions: { paths: { "@/*": [`./${folder}/*`] } } });
  await bad(
    { "tsconfig.json": '{ "extends": "./base.json" }', "base.json": paths("x"), "agent/skills/n.ts": user("@/text") },
    "@/text",
  );
  await good({ "x/text.ts": helper("six"), "y/text.ts": helper("seven") });
  await good({ "base.json": paths("y") });
  await bad({ "skillc.config.json": "{" }, "invalid-config");
  await good(config({ exclude: ["a"] }));
  await good(() =>
    write(write(cwd, { "agent/skills/tea": null }), { "agent/skills/tea/SKILL.md": skill("Made anew") }),
  );
  await good({ "agent/skills/tea/SKILL.md": skill("Still watched") });
  await good({ "agent/skills/tea": null, "agent/skills/n.ts": null, "agent/lib": null });
  await good({ "agent/instructions.md": "New prompt" });
  expect((await agent.session()).systemPrompt()).toMatch(/^New prompt/);
});

test("after a missed event, the next rebuild is right", async () => {
  const deaf = `const fs = require("node:fs");
const { watch } = fs;
fs.watch = (folder, options, listener) => watch(folder, options, (event, name) => name === "missed.md" || listener(event, name));`;
  const cwd = project({ "tea/SKILL.md": skill(), "tea/missed.md": "old", "a.md": skill() }, { "deaf.cjs": deaf });
  const run = launch(cwd, ["build", "--watch"], { nodeArgs: ["--require", "./deaf.cjs"] });
  onTestFinished(() => run.child.kill());
  await until(() => run.stderr.includes("Watching"));
  write(cwd, { "agent/skills/tea/missed.md": "new", "agent/skills/a.md": skill("Edited") });
  await until(() => run.stdout.includes("wrote skills/a/SKILL.md"));
  expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
});

test("an edit during the first build, before anything is watched, is not lost", async () => {
  const edit = 'import { writeFileSync } from "node:fs"; writeFileSync("src/text.ts", `export const text = "new";`);';
  const cwd = project(
    {
      "m.ts": skillModule(
        "markdown: text,",
        `import { text } from "../../src/text.js"; if (text !== "new") await import("../../src/edit.js");`,
      ),
    },
    { "src/text.ts": 'export const text = "old";', "src/edit.ts": edit },
  );
  const run = launch(cwd, ["build", "--watch"]);
  onTestFinished(() => run.child.kill());
  await until(() => run.stdout.includes("wrote skills/m/SKILL.md"));
  expect(outputIn(cwd)["skills/m/SKILL.md"]).toMatch(/new$/);
});

test("a deleted output is built again, and a deleted file is noted when it is restored", async () => {
  const cwd = project({ "tea.md": skill(), "mint.md": skill() });
  const results = [];
  onTestFinished(await watch(createCompiler({ cwd }), { built: (result) => results.push(result) }, false));
  const whole = outputIn(cwd);
  for (let round = 0; round < 2; round++) {
    // Let the builds that the project's creation set off come to an end.
    await sleep(300);
    write(cwd, { ".skillc": null });
    await until(() => fs.existsSync(path.join(cwd, ".skillc/manifest.json")));
    expect(outputIn(cwd)).toEqual(whole);
  }
  write(cwd, { ".skillc/skills/tea/SKILL.md": null, "agent/skills/mint.md": skill("Mint") });
  await until(() => results.some(({ written }) => written.length === 3));
  expect(results.flatMap(({ diagnostics }) => diagnostics)).toMatchObject([
    { code: "restored-output", message: expect.stringContaining("skills/tea/SKILL.md") },
  ]);
});
