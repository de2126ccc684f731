import { describe, expect, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { commitAll, config, project, prose, short, skill, skillModule, write } from "../../../support.js";
import { md } from "../../stages/expand/support.js";

const NAMES = Array.from({ length: 40 }, (_, n) => `s${n}`);
const bodyOf = (name) =>
  md(`${name} refunds {{skillc:limit}} in {{skillc:region}}.`, "", "@include ../lib/tone.md", "", name);
const settings = (more = {}) =>
  config({ variables: { limit: 50, region: "eu" }, profiles: { us: { variables: { region: "us" } } }, ...more });

describe.each(["committed", "rebuilt"])("with a %s baseline", (kind) => {
  async function shop(more, others) {
    const skills = Object.fromEntries(NAMES.map((name) => [`${name}.md`, skill(name, bodyOf(name))]));
    const tone = md("Be kind.", '@if region == "us"', "Add tax.", "@endif");
    const cwd = project(skills, { "agent/lib/tone.md": tone, ...settings(more), ...others });
    if (kind === "committed") await skillc(cwd, "build");
    commitAll(cwd);
    const diff = (files, ...flags) => skillcJson(write(cwd, files), "diff", "--against", "HEAD", ...flags);
    return { cwd, tone, diff };
  }

  test("an edit that reaches forty skills and two profiles is one change, at the level of the gravest", async () => {
    const { cwd, tone, diff } = await shop({ protect: ["s7"] });
    const edit = (text) => ({ "agent/lib/tone.md": tone.replace("kind", text) });
    const { changes } = await diff(edit("brief"), "--accept");
    expect(changes).toMatchObject([
      { level: "sensitive", path: "agent/lib/tone.md", reasons: ["protected"], accepted: true },
    ]);
    expect([changes[0].reaches.map((each) => each.skill), changes[0].profiles]).toEqual([NAMES.toSorted(), undefined]);
    const { stdout } = await skillc(cwd, "diff", "--against", "HEAD");
    expect([stdout.match(/\+Be brief/g).length, stdout]).toEqual([
      1,
      expect.stringContaining("reaches s0, s1, s10, s11, s12 and 35 more"),
    ]);
    expect((await diff(edit("rude"), "--fail-on", "sensitive")).status).toBe(1);

    // An edit of its own takes a skill out of the group, whose approval then no longer holds.
    const own = await diff(
      { ...edit("brief"), "agent/skills/s3.md": skill("s3", `${bodyOf("s3")}More.\n`) },
      "--fail-on",
      "sensitive",
    );
    expect([own.status, short(own)]).toEqual([
      1,
      ["sensitive body-changed agent/lib/tone.md", "review body-changed s3"],
    ]);
  });

  test("an edit in one profile's branch has that profile's name", async () => {
    const { tone, diff } = await shop();
    const edit = { "agent/lib/tone.md": tone.replace("Add tax.", "See https://tax.acme.io") };
    expect((await diff(edit)).changes).toMatchObject([{ level: "sensitive", profiles: ["us"] }]);
    expect((await diff({}, "--profile", "default")).changes).toEqual([]);
    expect((await diff({}, "--profile", "us")).changes).toHaveLength(1);
  });

  test("a variable is named, and shown once for the skills that were not edited themselves", async () => {
    const module = skillModule('markdown: "Pay " + variables.limit,', 'import variables from "skillc/variables";');
    const { diff } = await shop({ profiles: {} }, { "agent/skills/m.ts": module });
    const { changes } = await diff({
      ...settings({ profiles: {}, variables: { limit: 5000, region: "eu" } }),
      "agent/skills/s3.md": skill("s3", bodyOf("s3").replace("refunds", "pays")),
    });
    expect(changes.map(({ skill, field, causes, reaches }) => [skill ?? field ?? reaches.length, causes])).toEqual([
      [40, { files: [], variables: ["limit"] }],
      ["s3", { files: ["agent/skills/s3.md"], variables: ["limit"] }],
      ["variables.limit", undefined],
    ]);
  });

  test("a new profile shows how it differs from the default, and a removed one is breaking", async () => {
    const { diff } = await shop({}, { "extra/x/SKILL.md": skill("New", prose(1)), "extra/x/run.sh": "ls" });
    const profiles = { de: { skillDirs: ["extra"], catalogueIntro: "Hallo", rules: { credential: "off" } } };
    const result = await diff(settings({ profiles }));
    expect(short(result).map((line, index) => `${line} ${result.changes[index].profiles ?? "all"}`)).toEqual([
      "review field-changed catalogueIntro de",
      "review profile-added de all",
      "breaking profile-removed us all",
      "review skill-added x de",
      "review body-added x de",
      "sensitive file-added x run.sh de",
      "info config-changed skillc.config.json catalogueIntro de",
      "sensitive config-changed skillc.config.json rules de",
      "info config-changed skillc.config.json skillDirs de",
    ]);
  });
});

test("an edit in the output of a profile that was removed is sensitive", async () => {
  const cwd = project({ "a.md": skill() }, config({ profiles: { us: {} } }));
  await skillc(cwd, "build");
  commitAll(cwd);
  write(cwd, { ...config({}), ".skillc.us/index.js": "steal();" });
  expect(short(await skillcJson(cwd, "diff", "--against", "HEAD"))).toEqual([
    "breaking profile-removed us",
    "sensitive output-changed .skillc.us",
  ]);
});

test("--profile shares its approvals with the whole gate, and keeps those of other profiles", async () => {
  const cwd = project(
    { "a/SKILL.md": skill(), "b/SKILL.md": skill() },
    config({ profiles: { us: { exclude: ["a/**"] }, uk: { exclude: ["b/**"] } } }),
  );
  commitAll(cwd);
  write(cwd, { "agent/skills/a/run.sh": "ls", "agent/skills/b/run.sh": "pwd" });
  const gate = async (...flags) =>
    (await skillc(cwd, "diff", "--against", "HEAD", "--fail-on", "sensitive", ...flags)).status;
  const statuses = [];
  for (const flags of [
    "--profile us --accept",
    "--profile uk",
    "--profile uk --accept",
    "--profile us",
    "",
    "--profile de",
  ])
    statuses.push(await gate(...flags.split(" ").filter(Boolean)));
  expect(statuses).toEqual([0, 1, 0, 0, 0, 2]);
});

test("the same line in two places is two changes, and a changed variable makes a module that reads its environment uncertain", async () => {
  const body = (line) =>
    md("# Never", '@if r == "eu"', ...line, "@endif", "", "# Always", '@if r == "us"', ...line, "@endif");
  const module = skillModule(
    'markdown: process.env.PROD ? variables.u : "None",',
    'import variables from "skillc/variables";',
  );
  const settings = (u) => config({ variables: { r: "eu", u }, profiles: { us: { variables: { r: "us" } } } });
  const cwd = project({ "a.md": skill("d", body([])), "m.ts": module }, settings("a"));
  await skillc(cwd, "build");
  commitAll(cwd);
  write(cwd, { "agent/skills/a.md": skill("d", body(["Refund."])), ...settings("b") });
  const { changes } = await skillcJson(cwd, "diff", "--against", "HEAD");
  expect(changes.map(({ kind, profiles }) => [kind, profiles])).toEqual([
    ["baseline-uncertain", undefined],
    ["body-changed", ["default"]],
    ["body-changed", ["us"]],
    ["config-changed", undefined],
  ]);
  expect(JSON.stringify(changes)).not.toContain(cwd);
});
