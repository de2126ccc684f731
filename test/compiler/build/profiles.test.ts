import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { watch } from "../../../compiler/build/watch.js";
import { build, compile, compileAgent, createCompiler } from "../../../compiler/index.js";
import { skillc, skillcJson } from "../../cli.js";
import {
  brief,
  commitAll,
  config,
  emptyFolder,
  manySkills,
  project,
  read,
  skill,
  snapshot,
  until,
  write,
} from "../../support.js";
import { md } from "../stages/expand/support.js";
import { collection, user } from "../stages/sources/support.js";

const SETTINGS = {
  variables: { region: "eu" },
  profiles: { us: { variables: { region: "us" } }, uk: { exclude: ["b.md"] } },
};
const regional = (text) => skill("Refunds", md("All.", '@if region == "us"', text, "@endif"));
const shop = (more = {}) => project({ "a.md": regional("Tax."), "b.md": skill() }, config({ ...SETTINGS, ...more }));
const outputs = (cwd) => fs.readdirSync(cwd).filter((name) => name.startsWith(".skillc"));
const allOutputs = (cwd) => Object.fromEntries(outputs(cwd).map((name) => [name, snapshot(path.join(cwd, name))]));

test("each profile is a whole output, the same as when it is built alone, and only the default writes targets", async () => {
  const cwd = shop({ targets: ["t"] });
  const result = await build({ cwd, strict: true });
  expect(
    [result, ...result.profiles].map(({ name, manifest }) => [name, manifest.profile, manifest.skills.length]),
  ).toEqual([
    [undefined, undefined, 2],
    ["uk", "uk", 1],
    ["us", "us", 2],
  ]);
  expect(
    [read(cwd, "t/a/SKILL.md"), read(cwd, ".skillc.us/skills/a/SKILL.md")].map((text) => text.includes("Tax.")),
  ).toEqual([false, true]);
  for (const profile of ["uk", "us"]) {
    const alone = shop({ targets: ["t"] });
    await build({ cwd: alone, profile });
    expect([allOutputs(alone), fs.existsSync(path.join(alone, "t"))]).toEqual([
      { [`.skillc.${profile}`]: allOutputs(cwd)[`.skillc.${profile}`] },
      false,
    ]);
  }
  await expect(build({ cwd, profile: "usa" })).rejects.toThrow('no profile "usa". Available: default, uk, us.');
});

test("an edit that shows in one profile fails --check there, and an error in one writes none", async () => {
  const cwd = shop();
  await build({ cwd });
  const before = allOutputs(cwd);
  write(cwd, { "agent/skills/a.md": regional("More tax.") });
  expect(brief(await build({ cwd, check: true }))).toEqual([
    "error stale-output .skillc.us/manifest.json",
    "error stale-output .skillc.us/skills/a/SKILL.md",
  ]);
  expect((await build({ cwd, check: true, profile: "uk" })).ok).toBe(true);

  write(cwd, { "agent/skills/b.md": skill("New"), "agent/skills/a.md": regional(`ghp_${"aB3dE5gH7jK9".repeat(3)}`) });
  expect((await build({ cwd })).diagnostics).toMatchObject([{ code: "credential", line: 7, profiles: ["us"] }]);
  expect((await skillc(cwd, "lint")).stdout).toContain("(In the profile us.)");
  expect(allOutputs(cwd)).toEqual(before);
});

test("a cached skill that every output has lost is written again, with each profile's own text", async () => {
  const cwd = shop({ profiles: { us: SETTINGS.profiles.us } });
  // A file that has only just changed is never taken from the cache.
  await sleep(50);
  const compiler = createCompiler({ cwd });
  onTestFinished(() => compiler.dispose());
  await compiler.rebuild();
  const before = allOutputs(cwd);
  for (const out of outputs(cwd)) fs.rmSync(path.join(cwd, out, "skills/a/SKILL.md"));
  expect((await compiler.rebuild()).ok).toBe(true);
  expect(allOutputs(cwd)).toEqual(before);
});

test("a removed or renamed profile leaves nothing behind, but a backup and a file of the user's stay", async () => {
  const cwd = shop();
  await build({ cwd });
  fs.cpSync(path.join(cwd, ".skillc.us"), path.join(cwd, ".skillc.backup"), { recursive: true });
  write(cwd, { ".skillc.uk/notes.txt": "Mine", ...config({ ...SETTINGS, profiles: { usa: {} } }) });
  await build({ cwd, profile: "usa" });
  expect(brief(await build({ cwd, check: true }))).toEqual([
    "error stale-output .skillc.uk",
    "error stale-output .skillc.us",
  ]);
  expect(brief(await build({ cwd }))).toEqual(["info profile-removed .skillc.uk", "info profile-removed .skillc.us"]);
  expect([outputs(cwd), allOutputs(cwd)[".skillc.uk"]]).toEqual([
    [".skillc", ".skillc.backup", ".skillc.uk", ".skillc.usa"],
    { "notes.txt": "Mine" },
  ]);
  await build({ cwd: write(cwd, { "skillc.config.json": null, "agent/skills/a.md": null }) });
  expect(outputs(cwd)).toEqual([".skillc", ".skillc.backup", ".skillc.uk"]);
});

test("catalogueIntro opens every catalogue of its profile, with the session's tool names", async () => {
  const settings = config({ profiles: { de: { catalogueIntro: "Rufe `load_skill` auf. $&" } } });
  const cwd = project({ "a.md": skill() }, { ...settings, "agent/subagents/s/skills/b.md": skill() });
  const agent = await compileAgent({ cwd, profile: "de" });
  expect((await agent.session()).catalogue()).toBe("Rufe `load_skill` auf. $&\n\n- **a**: Brew tea");
  const renamed = await agent.subagent("s").session({ toolNames: { load_skill: "lade" } });
  expect(renamed.catalogue()).toBe("Rufe `lade` auf. $&\n\n- **b**: Brew tea");
  expect((await compile({ cwd })).manifest).not.toHaveProperty("catalogueIntro");
});

test.each([60, 260])(
  "with %i skills, a cached build equals a clean one after an edit of each kind of input",
  async (count) => {
    const body = md("@include ../../lib/x.md", "[More](../../lib/y.md) in {{skillc:region}}");
    const settings = (region) =>
      config({
        extends: "./base.json",
        profiles: { us: { variables: { region } }, uk: { exclude: ["s1/references"] } },
      });
    const cwd = project(
      { ...manySkills(count), "s2/SKILL.md": skill("d", body), "s3/references/a.md": md("@include ../../../lib/x.md") },
      {
        "agent/lib/x.md": md("@include z.md"),
        "agent/lib/z.md": "Z",
        "base.json": '{ "variables": { "region": "eu" } }',
        ...settings("us"),
      },
    );
    const steps = [
      {},
      { "agent/lib/z.md": "Z {{skillc:region}}" },
      { "agent/lib/y.md": "Y" },
      { "agent/lib/y.md": "Y2" },
      settings("usa"),
      { "base.json": '{ "variables": { "region": "de" } }' },
      { ".gitignore": "y.md" },
      { ".skillc.us/skills/s3": null },
    ];
    const compiler = createCompiler({ cwd });
    for (const [index, step] of (count > 100 ? steps.slice(0, 2) : steps).entries()) {
      write(cwd, step);
      // A file that has only just changed is never taken from the cache.
      await sleep(30);
      expect((await (index % 3 ? compiler.rebuild() : build({ cwd }))).ok).toBe(true);
      const built = allOutputs(cwd);
      expect([(await compiler.rebuild()).ok, (await build({ cwd })).ok, allOutputs(cwd)]).toEqual([true, true, built]);
      for (const profile of ["default", "us", "uk"])
        expect(brief(await build({ cwd, profile, check: true }))).toEqual([]);
    }
  },
);

test("watch mode follows an included file outside the agent, a missing one, and an extended config", async () => {
  const files = {
    "base.json": '{ "variables": { "n": 1 } }',
    ...config({ extends: "./base.json", profiles: { us: {} } }),
  };
  const cwd = project({ "a.md": skill("d", md("@include ../../docs/x.md")) }, files);
  const results = [];
  onTestFinished(await watch(createCompiler({ cwd }), { built: (result) => results.push(result), failed() {} }, false));
  expect(results[0].ok).toBe(false);
  const file = path.join(cwd, ".skillc.us/skills/a/SKILL.md");
  for (const [step, text] of [
    [{ "docs/x.md": "One {{skillc:n}}" }, "One 1"],
    [{ "docs/x.md": "Two {{skillc:n}}" }, "Two 1"],
    [{ "base.json": '{ "variables": { "n": 2 } }' }, "Two 2"],
    [{ ".skillc.us": null }, "Two 2"],
  ]) {
    await sleep(50);
    write(cwd, step);
    await until(() => fs.existsSync(file) && read(file).includes(text), text);
  }
});

test("profiles choose among a git source's skills at one pin, with forks, and update reviews them all", async () => {
  const source = collection();
  const profiles = {
    us: { sources: { k: { skills: ["b"] } } },
    none: { sources: { k: { skills: [] } } },
    uk: { exclude: ["a/**"] },
  };
  const { cwd, run, json, lock } = user(
    project({}, config({ sources: { k: { git: source.url, skills: ["a"] } }, profiles })),
  );
  async function built() {
    expect(await run("build", "--strict")).toMatchObject({ status: 0 });
    return outputs(cwd).map((out) =>
      JSON.parse(read(cwd, out, "manifest.json"))
        .skills.map((each) => each.source)
        .join(),
    );
  }
  await run("update");
  expect(
    lock()
      .match(/^(source|skill) k \w/gm)
      .map((line) => line.replace(/^source.*/, "source")),
  ).toEqual(["source", "skill k a", "skill k b"]);
  expect(await built()).toEqual(["k:skills/a/SKILL.md", "", "", "k:skills/b/SKILL.md"]);

  for (const name of ["a", "b"]) await run("fork", name);
  expect(await built()).toEqual(["agent/skills/a/SKILL.md", "", "", "agent/skills/b/SKILL.md"]);
  source.push({ "skills/b/run.sh": "ls\n" });
  expect(await json("update", "--fail-on", "sensitive")).toMatchObject({
    status: 1,
    changes: [{ skill: "b", level: "sensitive", profiles: ["us"] }],
  });
  expect(await json("update")).toMatchObject({ status: 0, forks: [{ skill: "b", status: "merged" }] });

  await run("remove", "k");
  expect(JSON.parse(read(cwd, "skillc.config.json"))).toEqual({ profiles: { us: {}, none: {}, uk: profiles.uk } });
});

test("in a workspace, --profile covers the projects that have it", async () => {
  const root = write(emptyFolder(), {
    ...config({ projects: ["apps/*"] }),
    "apps/a/agent/instructions.md": "A",
    "apps/b/agent/instructions.md": "B",
    "apps/b/skillc.config.json": '{ "profiles": { "us": {} } }',
  });
  commitAll(root);
  expect((await skillcJson(root, "build", "--all", "--profile", "us")).projects).toMatchObject([
    { project: "apps/b", out: ".skillc.us" },
  ]);
  expect(await skillcJson(root, "diff", "--against", "HEAD", "--profile", "us")).toMatchObject({
    status: 0,
    changes: [],
  });
});
