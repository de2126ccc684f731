import path from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, commitAll, config, emptyFolder, project, short, skill, under, write } from "../../../support.js";

const BASE = {
  variables: { a: "base", b: "base" },
  skillDirs: ["shared"],
  sources: { team: { path: "team", skills: ["t", "u"] } },
  exclude: ["shared/draft.md"],
  protect: ["s"],
};

function repository() {
  const root = write(emptyFolder(), {
    ...config({ ...BASE, projects: ["apps/*"] }),
    "shared/s.md": skill('"{{skillc:a}} and {{skillc:b}}"'),
    "shared/draft.md": skill(),
    ...under("team", { "t.md": skill("t"), "u.md": skill("u") }),
    ...under("apps/x", {
      ...config({
        extends: "../../skillc.config.json",
        variables: { b: "own" },
        exclude: ["old.md"],
        sources: { team: { skills: ["u"] } },
      }),
      "agent/instructions.md": "Be brief.",
      "agent/skills/old.md": skill(),
    }),
  });
  commitAll(root);
  return root;
}

test("objects merge, exclude adds up, lists replace, and paths count from the file that states them", async () => {
  const result = await compile({ cwd: path.join(repository(), "apps/x") });
  expect(brief(result)).toEqual([]);
  expect(result.manifest.skills.map(({ source, description }) => [source, description])).toEqual([
    ["../../shared/s.md", "base and own"],
    ["team:u.md", "u"],
  ]);
});

test("the diff compares the merged config, and a source of the extended file is not removed here", async () => {
  const root = repository();
  write(root, config({ ...BASE, projects: ["apps/*"], protect: [], variables: { a: "new", b: "hidden" } }));
  expect(short(await skillcJson(root, "diff", "--against", "HEAD", "apps/x"))).toEqual([
    "sensitive description-changed s",
    "sensitive config-changed skillc.config.json protect",
    "info config-changed skillc.config.json variables.a",
  ]);
  expect((await skillc(path.join(root, "apps/x"), "remove", "team")).stderr).toContain(
    "comes from ../../skillc.config.json",
  );
});

test.each([
  [{ extends: "./bsae.json" }, {}, "skillc.config.json:2", "Did you mean base.json?"],
  [{ extends: "./base.json" }, { extends: "./skillc.config.json" }, "base.json:2", "circle"],
  [{ extends: "./base.json" }, { out: "x" }, "base.json:2", 'cannot set "out"'],
  [{ extends: "./base.json" }, { targets: [] }, "base.json:2", 'cannot set "targets"'],
  [{ extends: "./base.json" }, { varables: {} }, "base.json:2", 'Did you mean "variables"?'],
  [
    { extends: "./base.json", sources: { a: { git: "a/b" } } },
    { sources: { a: { path: "." } } },
    "skillc.config.json:4",
    "exactly one",
  ],
  [{ variables: { list: [] } }, {}, "skillc.config.json:3", "expected text, a number"],
  [
    { variables: { region: "eu" }, profiles: { us: { variables: { regoin: "us" } } } },
    {},
    "skillc.config.json:8",
    'Did you mean "region"?',
  ],
  [{ profiles: { us: { exlude: [] } } }, {}, "skillc.config.json:4", 'Did you mean "exclude"?'],
  [{ profiles: { de: { agent: "agnet" } } }, {}, "skillc.config.json:4", "Did you mean agent?"],
  [{ profiles: { us: { targets: [] } } }, {}, "skillc.config.json:4", 'Unknown key "targets"'],
  [{ profiles: { us: { sources: { a: { skills: [] } } } } }, {}, "skillc.config.json:5", "only choose among"],
  [{ profiles: { "../x": {} } }, {}, "skillc.config.json:3", "a profile's name"],
  [{ profiles: { us: {}, US: {} } }, {}, "skillc.config.json:4", "letter case"],
])("%j with the base %j is an error at %s", async (settings, base, place, message) => {
  const { diagnostics } = await compile({
    cwd: project({}, { ...config(settings), "base.json": JSON.stringify(base, null, 2) }),
  });
  expect(diagnostics.map((each) => [`${each.file}:${each.line}`, each.message])).toEqual([
    [place, expect.stringContaining(message)],
  ]);
});
