import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, config, launch, project, REPOSITORY, serve, serveJson, skill, write } from "../../../support.js";

const withCases = (yaml) =>
  project(
    { "tea.md": skill("Brew green tea", "Use 75 degrees."), "refund.md": skill("Refund an order") },
    { "agent/evals.yaml": yaml },
  );

test("the example's evals pass", async () => {
  expect(await skillcJson(REPOSITORY, "eval")).toMatchObject({ status: 0, mode: "lexical", passed: 5, failed: 0 });
});

test("offline, a failure names the winner", async () => {
  const cwd = withCases(`- { id: 1, input: brewing teas, expected_skills: tea, tags: [good] }
- { id: wrong, input: refund my order of tea, expected_skills: [tea] }
- { id: none, input: a refund please, expected_skills: [] }
- { id: banned, input: tea, unexpected_skills: [tea] }
- { id: text, input: tea, expected_contains: [hot] }`);
  const { status, stdout } = await skillc(cwd, "eval");
  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "Ranked offline by keyword search, without a model. To test a real model, pass --model and --base-url.
      passed  1: tea
      failed  wrong: expected tea, but refund won instead (refund matches "refund", "order"; tea matches "tea")
      failed  none: expected no skill, but got refund (refund matches "refund")
      failed  banned: tea should not have been loaded (tea matches "tea")
      skipped text: it needs a model
    1 passed, 3 failed, 1 skipped
    "
  `);
  expect(await skillcJson(cwd, "eval", "--tag", "good")).toMatchObject({ status: 0, passed: 1 });
});

test.each([
  ["- id: a\n  input: x\n  expected_skill: [tea]", 3],
  ["- id: a\n  input: x\n  expected_skills: []\n- id: b\n  input: x\n  unexpected_skills: [tae]", 6],
  ["- id: a\n  input: x", 1],
  ["- { id: a, input: x, expected_skills: [] }\n- { id: a, input: x, expected_skills: [] }", 2],
  ["- id: a\n   input: x", 2],
  ["", 1],
])("%j is refused at line %i", async (yaml, line) => {
  expect(brief(await skillcJson(withCases(yaml), "eval"))).toEqual([`error invalid-evals agent/evals.yaml:${line}`]);
});

test.each(["input: Ticket #123 is damaged", "input: Ticket # 123 is damaged"])(
  "%s is not cut in silence",
  async (line) => {
    const { status, diagnostics } = await skillcJson(
      withCases(`- id: a # first\n  ${line}\n  expected_skills: []`),
      "eval",
    );
    expect([status, brief({ diagnostics })]).toEqual([1, ["warning cut-by-comment agent/evals.yaml:2"]]);
  },
);

test.each([
  [[], "Bearer none"],
  [["--api-key-env", "OPENAI_API_KEY"], "Bearer private-key"],
])("with %j, a host that is not OpenAI's gets %s and no other OPENAI_ variable", async (flags, expected) => {
  const seen = [];
  const server = await serve(({ headers }, response) => response.writeHead(401).end(void seen.push(headers)));
  onTestFinished(server.close);
  const env = { OPENAI_API_KEY: "private-key", OPENAI_ORG_ID: "private-org", OPENAI_CUSTOM_HEADERS: "X-Key: private" };
  const cwd = withCases("- { id: a, input: tea, expected_skills: [tea] }");
  const run = launch(cwd, ["eval", "--model", "llama", "--base-url", server.url, ...flags], { env });
  expect(await run.ended).toBe(2);
  const { authorization, ...others } = seen[0];
  expect([authorization, JSON.stringify(others).includes("private")]).toEqual([expected, false]);
  expect(run.stdout.includes("--api-key-env")).toBe(flags.length === 0);
});

async function withModel(answer, ...args) {
  const cwd =
    withCases(`- { id: a, input: tea, expected_skills: [tea], expected_tools: [load_skill], expected_contains: ["75"] }
- { id: b, input: tea, expected_skills: [refund], expected_tools: [laod_skill], expected_contains: [money] }`);
  const server = await serveJson(answer);
  onTestFinished(server.close);
  const run = launch(cwd, ["eval", "--model", "mock", "--base-url", server.url, "--format", "json", ...args], {
    env: { OPENAI_API_KEY: "" },
  });
  return { status: await run.ended, ...JSON.parse(run.stdout) };
}

test("a model gets the real prompt and tools, and is judged by what it loads", async () => {
  const requests = [];
  const result = await withModel((request) => {
    requests.push(request);
    const last = request.messages.at(-1);
    const call = { id: "1", type: "function", function: { name: "load_skill", arguments: '{"name":"tea"}' } };
    return {
      choices: [
        { message: last.role === "tool" ? { content: last.content } : { role: "assistant", tool_calls: [call] } },
      ],
    };
  });
  expect(requests[0]).toMatchObject({ model: "mock", tools: [{ function: { name: "load_skill" } }] });
  expect(requests[0].messages[0].content).toMatch(/^Be brief[\s\S]*\*\*tea\*\*/);
  expect(result).toMatchObject({
    status: 1,
    cases: [
      { status: "passed" },
      {
        problems: [
          "expected refund, but tea won instead",
          "laod_skill is not among the model's tools (load_skill)",
          'the answer lacks "money"',
        ],
      },
    ],
  });
});

test.each([
  ["a rate limit", () => 429],
  ["a time-out", () => new Promise(() => {})],
  ["a reply of another shape", () => ({})],
  ["a filtered reply", () => ({ choices: [{ finish_reason: "content_filter", message: { content: "" } }] })],
  ["an error with the status 200", () => ({ error: { message: "Upstream" }, choices: [{ message: { content: "" } }] })],
  ["a null message", () => ({ choices: [{ message: null }] })],
  ["a message without content", () => ({ choices: [{ finish_reason: "stop", message: { content: null } }] })],
])("%s is an error of the run", async (_, answer) => {
  expect(await withModel(answer, "--timeout", "0.2")).toMatchObject({
    status: 2,
    ok: false,
    passed: 0,
    failed: 0,
    errors: 2,
  });
});

test("a model that never stops calling tools is an error that says what it loaded, and the run goes on", async () => {
  const call = { id: "1", type: "function", function: { name: "load_skill", arguments: '{"name":"tea"}' } };
  const server = await serveJson(() => ({ choices: [{ message: { role: "assistant", tool_calls: [call] } }] }));
  onTestFinished(server.close);
  const cwd = withCases([..."abcd"].map((id) => `- { id: ${id}, input: tea, expected_skills: [tea] }\n`).join(""));
  const run = launch(cwd, ["eval", "--model", "mock", "--base-url", server.url, "--concurrency", "1"]);
  expect(await run.ended).toBe(2);
  expect(run.stdout.match(/after 10 steps, and had loaded tea/g)).toHaveLength(4);
});

test("a key variable that is named must be set, and is never printed", async () => {
  const result = await withModel(() => ({}), "--api-key-env", "sk-pasted-by-mistake");
  expect(result).toMatchObject({ status: 2, error: { code: "bad-call", message: expect.stringContaining("not set") } });
  expect(JSON.stringify(result)).not.toContain("sk-pasted");
});

test("there is no default endpoint", async () => {
  expect(await skillc(withCases(""), "eval", "--model", "x")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--base-url"),
  });
});

test("what cannot be checked offline is named, and a run that judged nothing fails", async () => {
  const cwd = withCases(`- { id: a, input: tea, expected_skills: [tea], expected_contains: [x] }
- { id: b, input: tea, expected_contains: [x], tags: [model] }`);
  expect((await skillcJson(cwd, "eval")).cases[0]).toMatchObject({
    status: "passed",
    unchecked: ["expected_contains"],
  });
  expect(await skillcJson(cwd, "eval", "--tag", "model")).toMatchObject({ status: 2, ok: false });
});

test.each([
  [[], 1, "failed"],
  [["--min-pass-rate", "0.75"], 0, "passed"],
])("--repeat gives a pass rate, with runs bounded by --concurrency (%j)", async (flags, status, verdict) => {
  const seen = { requests: 0, open: 0, most: 0 };
  const server = await serveJson(async () => {
    const content = ++seen.requests % 4 === 0 ? "no" : "yes";
    seen.most = Math.max(seen.most, ++seen.open);
    // The first waits for the second, which a run without concurrency would never send.
    while (seen.requests < 2) await sleep(5);
    await sleep(20);
    seen.open--;
    return { choices: [{ message: { content } }] };
  });
  onTestFinished(server.close);
  const model = ["--model", "mock", "--base-url", server.url, "--format", "json"];
  const cwd = withCases("- { id: a, input: tea, expected_contains: [yes] }");
  const run = launch(cwd, ["eval", ...model, "--repeat", "8", "--concurrency", "2", ...flags]);
  expect(await run.ended).toBe(status);
  expect(JSON.parse(run.stdout)).toMatchObject({
    passRate: 0.75,
    cases: [{ status: verdict, runs: 8, passRate: 0.75 }],
  });
  expect(seen).toEqual({ requests: 8, open: 0, most: 2 });
});

test("the JUnit report is XML, whatever the cases hold", async () => {
  const cwd = withCases(`- { id: "<a> & \\"b\\" \\x01\\uffff", input: tea, expected_skills: [tea] }
- { id: wrong, input: refund, expected_skills: [tea] }
- { id: text, input: tea, expected_contains: [x] }`);
  const { status, stdout } = await skillc(cwd, "eval", "--format", "junit");
  const script = `import json, sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.stdin.buffer).getroot()[0]
print(json.dumps([suite.attrib, *[[case.get("name"), *[[each.tag, each.get("message")] for each in case]] for case in suite]]))`;
  expect(status).toBe(1);
  expect(JSON.parse(execFileSync("python3", ["-c", script], { input: stdout }))).toEqual([
    { name: "agent/evals.yaml", tests: "3", failures: "1", errors: "0", skipped: "1" },
    ['<a> & "b" <U+0001>\ufffd'],
    ["wrong", ["failure", 'expected tea, but refund won instead (refund matches "refund"; tea matches no word)']],
    ["text", ["skipped", "it needs a model"]],
  ]);
});

test("with indexBodies, a word of the body counts offline", async () => {
  const cwd = withCases("- { id: a, input: how many degrees, expected_skills: [tea] }");
  expect((await skillcJson(cwd, "eval")).failed).toBe(1);
  expect((await skillcJson(write(cwd, config({ indexBodies: true })), "eval")).passed).toBe(1);
});
