import { expect, test } from "vitest";
import { skillc, skillcJson } from "../../cli.js";
import { dynamicModule, project, read, skill } from "../../support.js";

const ACME = { auth: { principalId: "acme", attributes: { plan: "pro" } }, channel: { kind: "chat" } };

const tenants = (others) =>
  project(
    {
      "tea.md": skill(),
      "tone.md": skill("The house tone"),
      "wholesale.ts":
        dynamicModule(`({ session: { auth: { current } }, context }) => current?.attributes.plan === "pro" ? {
        wholesale: { description: "Order pallets", markdown: () => "For " + current.principalId + (context.db?.() ?? "") },
        tone: { description: "Their tone", markdown: "Formal", files: { "a.md": "Words" } },
      } : null`),
    },
    {
      "agent/instructions/channel.ts": dynamicModule(
        '({ channel }) => channel.kind && { markdown: "On " + channel.kind }',
      ),
      "acme.json": `\ufeff${JSON.stringify(ACME, null, 2).replaceAll("\n", "\r\n")}`,
      ...others,
    },
  );

test("inspect shows one caller's prompt and skills", async () => {
  const cwd = tenants();
  expect((await skillc(cwd, "inspect", "--prompt")).stdout).not.toContain("wholesale");
  expect((await skillc(cwd, "inspect", "--prompt", "--caller", "acme.json")).stdout).toMatch(
    /Order pallets[\s\S]*On chat\n$/,
  );
  expect((await skillc(cwd, "inspect", "wholesale", "--caller", "acme.json")).stdout).toBe("For acme\n");
});

test("inspect counts what the caller's model gets", async () => {
  const cwd = tenants();
  const [anyone, acme] = await Promise.all(
    [[], ["--caller", "acme.json"]].map(async (flags) => (await skillcJson(cwd, "inspect", ...flags)).agents[0]),
  );
  expect(acme.skills).toMatchObject([
    anyone.skills[0],
    { name: "tone", description: "Their tone", source: "resolved for this caller", files: [{ path: "a.md" }] },
    { name: "wholesale", source: "resolved for this caller" },
  ]);
  expect(acme.instructions).toBeGreaterThan(anyone.instructions);
  expect(acme.dynamic).toEqual([]);
  await skillc(cwd, "inspect", "--html", "page.html", "--caller", "acme.json");
  expect(read(cwd, "page.html")).toContain("For acme");
});

test.each(["module", "commonjs"])("in a %s project, a caller may be a module with a live context", async (type) => {
  const cwd = tenants({
    "package.json": JSON.stringify({ type }),
    "acme.ts": `console.log("noise"); export default { ...${JSON.stringify(ACME)}, context: { db: (): string => "!" } };`,
  });
  expect((await skillc(cwd, "inspect", "wholesale", "--caller", "acme.ts")).stdout).toBe("For acme!\n");
});

test.each([
  [null, "ENOENT"],
  ["{", "JSON"],
  ['{ "principalId": "a" }', 'Unknown key "principalId"'],
  ['{ "auth": { "principalId": "a", "atributes": {} } }', 'Did you mean "attributes"?'],
  ['{ "auth": {} }', "auth.principalId"],
])("the caller %j is refused with its cause", async (text, cause) => {
  const cwd = tenants(text === null ? {} : { "bad.json": text });
  for (const command of ["inspect", "eval"]) {
    expect(await skillc(cwd, command, "--caller", "bad.json")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    });
  }
});

const statuses = async (cwd, ...flags) => (await skillcJson(cwd, "eval", ...flags)).cases.map(({ status }) => status);

test("a case has its own caller, or else that of --caller", async () => {
  const cwd = tenants({
    "agent/evals.yaml": `
- { id: own, input: pallets, expected_skills: [wholesale], auth: { principalId: 42, attributes: { plan: pro } } }
- { id: given, input: pallets, expected_skills: [wholesale] }
- { id: nobody, input: pallets, unexpected_skills: [wholesale], auth: null }`,
  });
  expect(await statuses(cwd)).toEqual(["passed", "failed", "passed"]);
  expect(await statuses(cwd, "--caller", "acme.json")).toEqual(["passed", "passed", "passed"]);
});

test("a case may deny a dynamic module's skill that no caller gets, but not a misspelt one", async () => {
  const denying = (name) =>
    tenants({ "agent/evals.yaml": `- { id: a, input: pallets, unexpected_skills: [${name}] }` });
  expect(await statuses(denying("wholesale"))).toEqual(["passed"]);
  expect((await skillcJson(denying("wholesael"), "eval")).diagnostics).toMatchObject([{ code: "invalid-evals" }]);
});
