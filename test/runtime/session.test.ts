import { estimateTokenCount } from "tokenx";
import { describe, expect, test } from "vitest";
import { messagesTools } from "../../runtime/adapters/anthropic.js";
import { createAgent } from "../../runtime/index.js";

const def = (description, more = {}) => ({ description, markdown: `Body of ${description}`, ...more });
const open = (skills, options = {}) => createAgent().session({ skills, ...options });
const names = (list) => list.map(({ name }) => name);
const many = (count, word = "Handle case") =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`skill-${n}`, def(`${word} ${n}`)]));

test("the catalogue has one line per skill, and is absent without skills", async () => {
  const session = await open({
    deploy: def("Production\n  rollout", { category: "devops", tags: ["ops"] }),
    review: def("Check"),
  });
  expect(session.catalogue().split("\n").slice(4)).toEqual([
    "- **deploy**: Production rollout (category: devops; tags: ops)",
    "- **review**: Check",
  ]);
  const empty = await open({});
  expect([empty.systemPrompt(), empty.tools()]).toEqual(["", {}]);
});

test("each tool is offered only when it has something to serve, and can be renamed", async () => {
  expect(Object.keys((await open({ a: def("a") })).tools())).toEqual(["load_skill"]);
  const session = await open(
    { a: def("a", { files: { f: "" } }), b: def("b", { deferred: true }) },
    { toolNames: { load_skill: "use", read_skill_file: "open", search_skills: "find" } },
  );
  expect(Object.keys(session.tools())).toEqual(["use", "open", "find"]);
  expect(session.catalogue() + (await session.tools().use.execute({ name: "a" }))).toMatch(
    /`use`[\s\S]*`find`[\s\S]*`open`/,
  );
  expect(session.tools().use.annotations).toEqual({ readOnlyHint: true });
});

test("disable and enable reach every view at once, tools handed out earlier included", async () => {
  const session = await open({ deploy: def("Ship it", { files: { "a.md": "file" } }), other: def("Other") });
  const tools = session.tools();
  await session.loadSkill("deploy");
  const views = async () =>
    JSON.stringify([
      session.skills,
      session.systemPrompt(),
      await session.search("ship"),
      await session.allInstructions(),
      await session.loadedInstructions(),
      tools.load_skill.jsonSchema(),
    ]);
  const before = await views();
  session.disable("deploy");
  expect(await views()).not.toContain("deploy");
  expect(await tools.load_skill.execute({ name: "deploy" })).toBe('There is no skill "deploy". Available: other.');
  expect(await tools.read_skill_file.execute({ name: "deploy", path: "a.md" })).toMatch(/^There is no skill/);
  expect(() => session.getSkill("deploy")).toThrow(expect.objectContaining({ code: "unknown-skill" }));
  session.enable("deploy");
  expect(await views()).toBe(before);
});

test("deferred skills are found by search; host-only skills are loaded by the host", async () => {
  const session = await open({
    a: def("Plain"),
    rare: def("Tax", { deferred: true }),
    host: def("Tax secret", { disableModelInvocation: true, files: { f: "file" } }),
  });
  const tools = session.tools();
  expect(
    session.catalogue() + JSON.stringify(tools.load_skill.jsonSchema()) + (await session.allInstructions()),
  ).not.toMatch(/rare|host/);
  expect(await tools.search_skills.execute({ query: "tax" })).toBe("- **rare**: Tax");
  expect(await tools.load_skill.execute({ name: "rare" })).toBe("Body of Tax");
  expect(await tools.load_skill.execute({ name: "host" })).toMatch(/^There is no skill/);
  expect(await tools.read_skill_file.execute({ name: "host", path: "f" })).toMatch(/^There is no skill/);
  await session.loadSkill("host");
  expect(await tools.read_skill_file.execute({ name: "host", path: "f" })).toBe("file");
  expect(Object.keys(session.tools())).toEqual(Object.keys(tools));
});

test("a filter hides by risk and environment", async () => {
  const skills = {
    a: def("a"),
    b: def("b", { metadata: { echo: { risk_level: "exec" } } }),
    c: def("c", { requiresEnv: ["UNSET"] }),
  };
  expect(
    names(
      (await open(skills, { filter: (skill) => skill.riskLevel !== "exec" && skill.requiresEnv.length === 0 })).skills,
    ),
  ).toEqual(["a"]);
});

test("a filter may be async", async () => {
  expect(
    names((await open({ a: def("a"), b: def("b") }, { filter: async ({ name }) => name === "b" })).skills),
  ).toEqual(["b"]);
});

test("onLoad sees each load, and a denial holds for files too", async () => {
  const seen = [];
  const session = await open(
    { a: def("a"), b: def("b", { files: { f: "secret" } }) },
    { onLoad: async ({ name }) => seen.push(name) && name !== "b" },
  );
  await session.tools().load_skill.execute({ name: "a" });
  await expect(session.loadSkill("b")).rejects.toMatchObject({ code: "load-denied" });
  expect(await session.tools().read_skill_file.execute({ name: "b", path: "f" })).toMatch(/may not be used/);
  expect([seen, session.loaded]).toEqual([["a", "b", "b"], ["a"]]);
  expect(await session.allInstructions()).toBe("## Skill: a\n\nBody of a");
});

test("a session resumes from JSON against other skills", async () => {
  const first = await open({ a: def("old"), gone: def("gone"), off: def("off") });
  for (const name of ["gone", "a"]) await first.loadSkill(name);
  first.disable("off");
  const again = await open({ a: def("new"), off: def("off") }, { state: JSON.parse(JSON.stringify(first)) });
  expect([again.id, names(again.skills), await again.loadedInstructions()]).toEqual([
    first.id,
    ["a"],
    "## Skill: a\n\nBody of new",
  ]);
});

test("an alias loads its skill only when nothing else claims it", async () => {
  const session = await open({
    a: def("a", { name: "x" }),
    b: def("b", { name: "y" }),
    c: def("c", { name: "y" }),
    d: def("d", { name: "a" }),
  });
  expect([await session.loadSkill("x"), await session.loadSkill("a")]).toEqual(["Body of a", "Body of a"]);
  session.disable("a");
  for (const name of ["y", "a", "x"])
    await expect(session.loadSkill(name)).rejects.toMatchObject({ code: "unknown-skill" });
});

test.each([
  [{ skills: { "../a": def("a") } }, "invalid-definition"],
  [{ skills: { a: { description: "a" } } }, "invalid-definition"],
  [{ skills: { a: def("a", { defered: true }) } }, "invalid-definition"],
  [{ skills: { a: def("a", { files: { "../x": "" } }) } }, "invalid-definition"],
  [{ filters: () => false }, "invalid-option"],
  [{ skills: [def("a")] }, "invalid-option"],
  [{ state: { version: 2 } }, "invalid-option"],
  [{ toolNames: { load_skill: "search_skills" } }, "invalid-option"],
  [{ catalogueBudget: Number.NaN }, "invalid-option"],
  [null, "invalid-option"],
  ["u1", "invalid-option"],
  [{ filter: ["a"] }, "invalid-option"],
  [{ onLoad: true }, "invalid-option"],
  [{ toolNames: null }, "invalid-option"],
  [{ toolNames: { load_skill: "a b" } }, "invalid-option"],
  [{ toolNames: { load_skill: 1 } }, "invalid-option"],
])("the host's mistake %j throws", (options, code) =>
  expect(createAgent().session(options)).rejects.toMatchObject({ code }),
);

test.each([{ Auth: { principalId: "b" } }, { auth: "b" }, { filter: () => false }, { skills: {} }, null])(
  "a turn with %j does not go on as the last caller",
  async (turn) => {
    const session = await createAgent().session({ auth: { principalId: "a" } });
    await expect(session.nextTurn(turn)).rejects.toMatchObject({ code: "invalid-option" });
  },
);

describe("a model's mistakes", () => {
  test("odd names and paths reach nothing, and a skill named constructor works", async () => {
    const { load_skill, read_skill_file } = (
      await open({ constructor: def("real", { files: { "a.md": "A" } }) })
    ).tools();
    for (const odd of ["__proto__", "toString", "../constructor", "/etc/passwd", "../../manifest.json", ""]) {
      expect(await load_skill.execute({ name: odd })).toMatch(/Available: constructor\.$/);
      expect(await read_skill_file.execute({ name: "constructor", path: odd })).toMatch(/Available: a\.md\. Call/);
    }
    expect(await read_skill_file.execute({ name: "constructor", path: "./a.md" })).toBe("A");
    for (const input of [undefined, null, "x", { name: 1 }])
      expect(await load_skill.execute(input)).toBe('Give "name" as text.');
  });

  test("among many skills, the nearest are named, and there is no enum", async () => {
    const { load_skill } = (await open({ ...many(250), refunds: def("r") })).tools();
    expect(await load_skill.execute({ name: "refund" })).toMatch(/Nearest of 251: refunds, /);
    expect(load_skill.jsonSchema().properties.name.enum).toBeUndefined();
  });
});

test("a long file comes in pages that join up, and a binary one is described", async () => {
  const text = `a${"😀".repeat(25_000)}`;
  const { read_skill_file } = (
    await open({ a: def("a", { files: { long: text, bin: new Uint8Array([0, 255]) } }) })
  ).tools();
  const pages = [];
  for (let path = "long"; path; ) {
    const [page, next] = (await read_skill_file.execute({ name: "a", path })).split(/\n\n\[Page .*"(.*)"\.\]$/);
    pages.push(page);
    path = next;
  }
  expect([pages.length, pages.every((page) => page.isWellFormed()), pages.join("")]).toEqual([3, true, text]);
  expect(await read_skill_file.execute({ name: "a", path: "bin" })).toMatch(/binary file of 2 bytes/);
});

test.each(["Reconcile international invoices for", "請求書を作成して送付する", "Проверить документы клиента"])(
  "a budget holds for %s, and says what it left out",
  async (words) => {
    const session = await open(many(200, words), { catalogueBudget: 500 });
    const listed = session.catalogue().match(/^- /gm).length;
    expect(estimateTokenCount(session.catalogue())).toBeLessThanOrEqual(500);
    expect(session.catalogue()).toContain(`${200 - listed} more skills are not listed`);
    expect(await session.tools().search_skills.execute({ query: "199" })).toContain("skill-199");
  },
);

describe("search", () => {
  const skills = {
    billing: def("請求書を作成する"),
    pdfReader: def("Extracts tables from documents"),
    cafe: def("Réserver une table au café"),
    docs: def("Проверка документов"),
    money: def("Handle payments", { tags: ["finance"], examples: ["I was charged twice"] }),
    code: def("Open GitHub issues"),
  };
  test.each([
    ["請求書", "billing"],
    ["先月の請求書はどこ", "billing"],
    ["extracting a table", "pdfReader"],
    ["pdf", "pdfReader"],
    ["reserver", "cafe"],
    ["проверить документ", "docs"],
    ["charges", "money"],
    ["finance", "money"],
    ["github", "code"],
    ["the of zebra", undefined],
  ])("%s finds %s", async (query, name) => expect((await (await open(skills)).search(query))[0]?.name).toBe(name));

  test("nothing is indexed before the first search", async () => {
    let reads = 0;
    const examples = new Proxy(["x"], { get: (list, key) => ++reads && list[key] });
    const manifest = {
      version: 1,
      instructions: [],
      dynamic: [],
      subagents: [],
      skills: [{ name: "a", description: "d", files: [], examples }],
    };
    const agent = createAgent({ manifest, read: () => new Uint8Array() });
    const session = await agent.session();
    session.systemPrompt();
    session.tools();
    expect(reads).toBe(0);
    await session.search("x");
    const afterFirst = reads;
    expect(await (await agent.session()).search("x")).toHaveLength(1);
    expect([afterFirst > 0, reads]).toEqual([true, afterFirst]);
  });
});

test.each([
  ["load_skill", { name: "tea" }, undefined],
  ["load_skill", { name: "coffee" }, true],
  ["load_skill", { name: "denied" }, true],
  ["load_skill", {}, true],
  ["read_skill_file", { name: "tea", path: "a.md" }, undefined],
  ["read_skill_file", { name: "tea", path: "b.md" }, true],
  ["read_skill_file", { name: "tea", path: "a.md#page=2" }, true],
  ["read_skill_file", { name: "tea", path: "broken.md" }, true],
])("in Anthropic's format, %s of %j has is_error: %s", async (name, input, expected) => {
  const tea = { description: "d", markdown: "m", files: { "a.md": "A", "broken.md": () => Promise.reject() } };
  const options = { skills: { tea, denied: tea }, onLoad: (each) => each.name === "tea", onError() {} };
  const result = await messagesTools(await createAgent().session(options)).run({ id: "1", name, input });
  expect(result.is_error).toBe(expected);
});
