import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { skillc, skillcJson } from "../../../cli.js";
import {
  brief,
  config,
  emptyFolder,
  launch,
  project,
  read,
  serveJson,
  skill,
  skillModule,
  until,
  WITH_SKILLC,
  write,
} from "../../../support.js";

const FILE = "agent/examples.yaml";
const examplesOf = ({ skills }) => Object.fromEntries(skills.map(({ name, examples }) => [name, examples]));
const built = async (cwd) => examplesOf((await compile({ cwd })).manifest);

/** `answer` takes the name of the skill that is asked about. */
async function model(answer = (name) => `1. About ${name}`) {
  const prompts = [];
  const server = await serveJson(async ({ messages: [{ content }] }) => {
    prompts.push(content);
    const reply = await answer(/Name: (.*)/.exec(content)[1]);
    return typeof reply === "number" ? reply : { choices: [{ message: { content: reply } }] };
  });
  onTestFinished(server.close);
  return { prompts, args: ["examples", "--model", "tiny", "--base-url", server.url] };
}

describe("the build", () => {
  test("adds the file's requests to every kind of skill, for each agent, and follows an edit", async () => {
    const theirs = write(emptyFolder(), { "c/SKILL.md": skill("Theirs") });
    const cwd = project(
      { "a.md": skill("A", "Text", "examples: [own]\n"), "b.ts": skillModule() },
      {
        ...WITH_SKILLC,
        ...config({ sources: { theirs: { path: theirs, for: [".", "sub"] } } }),
        [FILE]: "a: [own, more]\nb: one\nc:\n  - 42\n",
        "agent/subagents/sub/instructions.md": "Hi",
        "agent/subagents/sub/examples.yaml": "c: [for sub]",
      },
    );
    for (const word of ["more", "else"]) {
      await build({ cwd: write(cwd, { [FILE]: read(cwd, FILE).replace("more", word) }) });
      const manifest = JSON.parse(read(cwd, ".skillc/manifest.json"));
      expect(examplesOf(manifest)).toEqual({ a: ["own", word], b: ["one"], c: ["42"] });
      expect(examplesOf(manifest.subagents[0])).toEqual({ c: ["for sub"] });
      expect((await skillcJson(cwd, "search", word === "more" ? "own" : word)).results[0].name).toBe("a");
    }
    expect((await build({ cwd, check: true })).ok).toBe(true);
  });

  test.each([
    ["\ufeffa:\r\n  - one  \r\n\r\n", []],
    ["a:\n\xa0\xa0-\xa0one\n  -\n", []],
    ["a:\n  - one\nb: [two]\n", ["info unused-examples agent/examples.yaml:3"]],
    ["a:\n  - one #42 is late\n", ["warning cut-by-comment agent/examples.yaml:2"]],
    ["a:\n  - Help: me\n", ["error invalid-examples agent/examples.yaml:1"]],
    ["a: [one]\na: [two]\n", ["error invalid-examples agent/examples.yaml:2"]],
    ["a:\n\t- one\n", ["error invalid-examples agent/examples.yaml:2"]],
  ])("reads %j, with the findings %j", async (text, findings) => {
    const result = await compile({ cwd: project({ "a.md": skill() }, { [FILE]: text }) });
    expect(brief(result)).toEqual(findings);
    if (result.ok) expect(examplesOf(result.manifest)).toEqual({ a: ["one"] });
  });

  test("names examples.yml, and says nothing of requests that only another profile uses", async () => {
    expect(brief(await compile({ cwd: project({}, { "agent/examples.yml": "" }) }))).toEqual([
      "warning near-miss agent/examples.yml",
    ]);
    const cwd = project(
      { "a.md": skill() },
      { [FILE]: "a: [one]", ...config({ profiles: { us: { exclude: ["a.md"] } } }) },
    );
    expect(brief(await build({ cwd }))).toEqual([]);
  });
});

describe("skillc examples", () => {
  test("asks about names and descriptions alone, skips what has examples, and keeps every byte", async () => {
    const mine = "# Mine\r\nedited:   [my words]  # keep\r\nnone: []";
    const cwd = project(
      {
        "new.md": skill("Brew tea", "SECRET BODY"),
        "edited.md": skill(),
        "none.md": skill(),
        "has.md": skill("d", "b", "examples: [own]\n"),
        "host.md": skill("d", "b", "disable-model-invocation: true\n"),
      },
      { [FILE]: mine, "agent/evals.yaml": "- { id: a, input: SECRET CASE, expected_skills: new }" },
    );
    const { prompts, args } = await model();
    expect(await skillc(cwd, ...args)).toMatchObject({ status: 0, stderr: "Saved 1 of 1 skill\n" });
    expect(read(cwd, FILE)).toBe(`${mine}\r\n\r\n# model-written: tiny\r\nnew:\r\n  - "About new"\r\n`);
    expect((await skillc(cwd, ...args)).stdout).toBe("Every skill has examples already.\n");
    expect(prompts).toEqual([expect.stringMatching(/^(?!.*SECRET).*Name: new\nDescription: Brew tea/s)]);
  });

  test("takes only the list from a reply, and nothing that could act or hide", async () => {
    const reply =
      '<think>\n1. Plan\n</think>Here you are:\n\n1. "One"\n2) Two: #2\n- One\n* !`rm x`\n5. a\u200bb\n**Note:** Enjoy!';
    const cwd = project({ "a.md": skill() });
    await skillc(cwd, ...(await model(() => reply)).args);
    expect(await built(cwd)).toEqual({ a: ["One", "Two: #2"] });
  });

  test("any printable request comes back from the file as it was", async () => {
    const request = fc.stringMatching(/^[ -?A-_a-~é荷]{0,30}$/).map((text) => `x${text}x`.replace(/ +/g, " "));
    const requests = fc.sample(fc.uniqueArray(request, { minLength: 1, maxLength: 10 }), { seed: 1, numRuns: 30 });
    const cwd = project(Object.fromEntries(requests.map((_, n) => [`${n}.md`, skill()])));
    await skillc(cwd, ...(await model((n) => requests[n].map((each) => `- ${each}`).join("\n"))).args);
    expect(await built(cwd)).toEqual({ ...requests });
  });

  test("a killed run keeps its answers, and the next keeps an edit that is made while it waits", async () => {
    const cwd = project({ "a.md": skill(), "b.md": skill(), "c.md": skill() });
    const stalling = await model((name) => (name === "a" ? "1. First" : new Promise(() => {})));
    const run = launch(cwd, stalling.args);
    await until(() => run.stderr.includes("Saved 1 of 3"));
    run.child.kill("SIGKILL");
    await run.ended;
    const { prompts, args } = await model((name) => {
      if (name === "b") fs.appendFileSync(path.join(cwd, FILE), "b: [By hand]\n");
      return "1. Second";
    });
    expect((await skillcJson(cwd, ...args, "--concurrency", 1)).added).toEqual(["c"]);
    expect([prompts.length, await built(cwd)]).toEqual([2, { a: ["First"], b: ["By hand"], c: ["Second"] }]);
  });

  test("a failure costs only its skill, a dead endpoint stops the run, and a file in braces is left alone", async () => {
    const skills = Object.fromEntries([..."abcdef"].map((name) => [`${name}.md`, skill()]));
    const refusing = await model((name) => (name === "f" ? "1. Yes" : "I cannot."));
    expect(await skillcJson(project(skills), ...refusing.args)).toMatchObject({
      status: 2,
      added: ["f"],
      failed: { length: 5 },
    });
    const dead = await model(() => 400);
    expect([(await skillc(project(skills), ...dead.args, "--concurrency", 1)).status, dead.prompts.length]).toEqual([
      2, 3,
    ]);
    const cwd = project(skills, { [FILE]: "{ a: [one] }" });
    expect([(await skillc(cwd, ...(await model()).args)).stderr, read(cwd, FILE)]).toEqual([
      expect.stringContaining("braces"),
      "{ a: [one] }",
    ]);
  });
});
