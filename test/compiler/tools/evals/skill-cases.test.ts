import { expect, onTestFinished, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, commitAll, config, emptyFolder, project, serveJson, skill, write } from "../../../support.js";

const SKILLS = { "tea/SKILL.md": skill("Steep green tea"), "rice/SKILL.md": skill("Cook rice") };
const casesOfTea = (data) => ({
  "tea/evals/evals.json": typeof data === "string" ? data : JSON.stringify(data, null, 2),
});
const statuses = ({ cases }) => cases.map(({ id, status }) => `${id} ${status}`);
const TWO = {
  skill_name: "tea",
  evals: [
    { id: 1, prompt: "steep this" },
    { id: 2, prompt: "a hot drink" },
  ],
};

test("cases in skill-creator's shape give a score offline, and fail nothing", async () => {
  const evals = [
    ...TWO.evals,
    { id: 3, prompt: "cook it", expected_output: "Should defer to or cross-reference the rice skill." },
    { id: 3, prompt: "cook it", expected_output: "Should mention the rice skill." },
  ];
  const cwd = project({ ...SKILLS, ...casesOfTea({ evals }) });
  const result = await skillcJson(cwd, "eval");
  expect(statuses(result)).toEqual(["tea/1 passed", "tea/2 missed", "tea/3 passed", "tea/3 (4) missed"]);
  expect(result).toMatchObject({ status: 0, ok: true, passed: 2, failed: 0, missed: 2, score: 0.5 });
  expect(result.cases[0].file).toBe("agent/skills/tea/evals/evals.json");
  expect((await skillc(cwd, "eval", "--format", "junit")).stdout).toContain(
    'tests="4" failures="0" errors="0" skipped="2"',
  );
});

test.each([(list) => list, (evals) => ({ evals }), (cases) => ({ cases })])(
  "expected_skill decides, in %s",
  async (wrap) => {
    const list = [
      { id: "own", question: "steep", expected_skill: "tea" },
      { id: "other", question: "cook", expected_skill: "rice" },
      { id: "none", question: "cook", expected_skill: null },
      { id: "stolen", question: "steep", expected_skill: null },
      { id: "negative", question: "steep", expected_skill: "tea", should_trigger: false },
      { id: "foreign", question: "steep", expected_skill: "coffee" },
    ];
    const saved = `\ufeff${JSON.stringify(wrap(list), null, 2).replaceAll("\n", "\r\n")}`;
    expect(statuses(await skillcJson(project({ ...SKILLS, ...casesOfTea(saved) }), "eval"))).toEqual(
      ["own passed", "other passed", "none passed", "stolen missed", "negative missed", "foreign skipped"].map(
        (each) => `tea/${each}`,
      ),
    );
  },
);

test.each([
  ['[\n  { "id": 1 }\n]', 2],
  ['{\n  "evals": [\n    { "prompt": "a" }\n    { "prompt": "b" }\n  ]\n}', 4],
])("the file %j is an error at its line, unless it is a source's", async (text, line) => {
  const own = await skillcJson(project({ ...SKILLS, ...casesOfTea(text) }), "eval");
  expect([own.status, brief(own)]).toEqual([1, [`error invalid-evals tea/evals/evals.json:${line}`]]);
  const theirs = write(emptyFolder(), { ...SKILLS, ...casesOfTea(text) });
  const files = {
    ...config({ sources: { theirs: { path: theirs } } }),
    "agent/evals.yaml": "- { id: a, input: cook, expected_skills: rice }",
  };
  expect(await skillc(project({}, files), "eval")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("evals.json"),
  });
});

test("--against fails what passed at the ref, and neither an old miss nor the cases of a new skill", async () => {
  const cwd = project({ ...SKILLS, ...casesOfTea(TWO) });
  commitAll(cwd);
  const cases = [
    { id: 1, question: "bake", expected_skill: null },
    { id: 2, question: "hungry" },
  ];
  write(cwd, {
    "agent/skills/cake/SKILL.md": skill("Bake"),
    "agent/skills/cake/evals/evals.json": JSON.stringify(cases),
  });
  expect(await skillcJson(cwd, "eval", "--against", "HEAD")).toMatchObject({ status: 0, passed: 1, missed: 3 });
  write(cwd, { "agent/skills/rice/SKILL.md": skill("Steep, steep, steep rice") });
  const result = await skillcJson(cwd, "eval", "--against", "HEAD", "--tag", "tea");
  expect([result.status, statuses(result), result.cases[0].regressed]).toEqual([
    1,
    ["tea/1 failed", "tea/2 missed"],
    true,
  ]);
  expect((await skillcJson(cwd, "eval")).status).toBe(0);
  expect((await skillcJson(cwd, "eval", "--against", "nowhere")).status).toBe(2);
});

test("with a model, one's own cases must pass, and a source's are asked only by name", async () => {
  const asked = [];
  const model = await serveJson(({ messages }) => {
    asked.push(messages.at(-1).content);
    return { choices: [{ message: { content: "No idea." } }] };
  });
  onTestFinished(model.close);
  const theirs = write(emptyFolder(), {
    "cake/SKILL.md": skill("Bake"),
    "cake/evals/evals.json": '[{ "question": "bake" }]',
  });
  const cwd = project({ ...SKILLS, ...casesOfTea(TWO) }, config({ sources: { theirs: { path: theirs } } }));
  const run = (...args) => skillcJson(cwd, "eval", "--model", "m", "--base-url", model.url, ...args);
  expect([(await run()).status, asked.sort()]).toEqual([1, ["a hot drink", "steep this"]]);
  expect(await run("--tag", "cake")).toMatchObject({ status: 0, missed: 1 });
});
