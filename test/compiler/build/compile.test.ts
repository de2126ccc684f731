import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { CompileError, compile, compileAgent, createCompiler, readSkill, UsageError } from "../../../compiler/index.js";
import { cleanOutput } from "../../cli.js";
import {
  brief,
  dynamicModule,
  manySkills,
  outputIn,
  project,
  skill,
  skillModule,
  snapshot,
  write,
} from "../../support.js";

test.each([
  ["compile", async (cwd) => (await compile({ cwd })).files],
  ["readSkill", async (cwd) => (await readSkill(path.join(cwd, "agent/skills/tea"))).skill.files],
])("a file from %s refuses to give bytes that do not match its digest", async (_, filesOf) => {
  const cwd = project({ "tea/SKILL.md": skill(), "tea/a.md": "one" });
  const file = (await filesOf(cwd)).find((each) => each.path.endsWith("a.md"));
  expect(Buffer.from(file.read()).toString()).toBe("one");
  for (const change of ["two", null]) {
    write(cwd, { "agent/skills/tea/a.md": change });
    expect(file.read).toThrow(UsageError);
    expect(file.read).toThrow(expect.objectContaining({ code: "source-changed" }));
  }
});

describe("compileAgent", () => {
  test("serves every form of skill, and writes nothing", async () => {
    const cwd = project({
      "tea/SKILL.md": skill(),
      "tea/a.md": "A",
      "module.ts": skillModule(),
      "live.ts": dynamicModule('({ session }) => ({ description: "d", markdown: session.id })'),
      "../subagents/helper/instructions.md": "Help.",
    });
    const before = snapshot(cwd);
    const agent = await compileAgent({ cwd });
    const session = await agent.session({ id: "s1" });
    expect(await Promise.all(["tea", "module", "live"].map(session.loadSkill))).toEqual([
      "Boil water.\n",
      "Body",
      "s1",
    ]);
    expect(await session.getSkill("tea").file("a.md").text()).toBe("A");
    expect((await agent.subagent("helper").session()).systemPrompt()).toBe("Help.");
    expect(snapshot(cwd)).toEqual(before);
  });

  test("throws the errors of the sources, with their places", async () => {
    const error = await compileAgent({ cwd: project({ "a/SKILL.md": "Body", "B.md": skill() }) }).catch((each) => each);
    expect(error).toBeInstanceOf(CompileError);
    expect(brief(error)).toEqual(["error missing-description a/SKILL.md:1"]);
    expect(error.message).toMatch(/^agent\/skills\/a\/SKILL\.md:1: This skill has no description/);
  });

  test("serves a dynamic module whose package dynamic.js could not import where it lies", async () => {
    const cwd = project(
      { "a.ts": dynamicModule("() => inner", 'import { inner } from "../../shared/a.js";') },
      {
        "shared/a.js": 'export { inner } from "inner";',
        "shared/node_modules/inner/package.json": "{}",
        "shared/node_modules/inner/index.js": 'exports.inner = { description: "d", markdown: "From inner" };',
      },
    );
    expect(await (await (await compileAgent({ cwd })).session()).loadSkill("a")).toBe("From inner");
  });

  test("with strict, throws the warnings", async () => {
    await expect(compileAgent({ cwd: project({ "B.md": skill() }), strict: true })).rejects.toThrow('the name "B"');
  });
});

describe("createCompiler", () => {
  test("each rebuild is right with no word of what changed, and a failed one keeps the output", async () => {
    const cwd = project(manySkills(3));
    const { rebuild } = createCompiler({ cwd });
    await sleep(50);
    await rebuild();
    write(cwd, { "agent/skills/s0/references/a.md": "Bady file 0\n", "agent/skills/s1": null });
    expect(await rebuild()).toMatchObject({
      written: ["skills/s0/references/a.md", "index.d.ts", "manifest.json"],
      removed: ["skills/s1/SKILL.md", "skills/s1/references/a.md"],
    });
    const good = outputIn(cwd);
    write(cwd, { "agent/skills/new/SKILL.md": "Body" });
    expect(brief(await rebuild())).toEqual(["error missing-description new/SKILL.md:1"]);
    expect(outputIn(cwd)).toEqual(good);
    write(cwd, { "agent/skills/new/SKILL.md": skill(), ".skillc/skills/s2": null });
    await rebuild();
    expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
  });

  test("a rebuild does not read a skill that has not changed", async () => {
    const cwd = project(manySkills(2));
    const { rebuild } = createCompiler({ cwd });
    await sleep(50);
    await rebuild();
    write(cwd, { "agent/skills/s0/SKILL.md": skill() });
    const spy = vi.spyOn(fs, "readFileSync");
    await rebuild();
    const sources = spy.mock.calls.flatMap(([file]) => /agent\/skills\/(.*)/.exec(file)?.[1] ?? []);
    spy.mockRestore();
    expect(sources).toEqual(["s0/SKILL.md"]);
  });

  test("inputs are the sources, what modules import, and the settings, even after a failure", async () => {
    const cwd = project(
      { "tea/SKILL.md": "No description", "m.ts": skillModule("", 'import "../../src/a.js";') },
      { "src/a.ts": "", "src/unused.ts": "", "agent/lib/data.txt": "" },
    );
    const compiler = createCompiler({ cwd });
    expect(compiler.inputs()).toEqual([]);
    await compiler.rebuild();
    expect(compiler.inputs().map((file) => path.relative(cwd, file))).toEqual([
      "agent",
      "agent/instructions.md",
      "agent/lib",
      "agent/lib/data.txt",
      "agent/skills",
      "agent/skills/m.ts",
      "agent/skills/tea",
      "agent/skills/tea/SKILL.md",
      "package.json",
      "skillc.config.json",
      "skillc.lock",
      "src/a.ts",
      "tsconfig.json",
    ]);
  });

  test("overlapping rebuilds take turns, and dispose waits for them", async () => {
    const cwd = project({ "m.ts": skillModule() });
    const compiler = createCompiler({ cwd });
    const results = Promise.all([compiler.rebuild(), compiler.rebuild()]);
    await compiler.dispose();
    expect(outputIn(cwd)).toEqual(await cleanOutput(cwd));
    expect((await results).map(({ written }) => written.length)).toEqual([6, 0]);
    await expect(compiler.rebuild()).rejects.toMatchObject({ code: "bad-call" });
  });
});
