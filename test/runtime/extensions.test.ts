import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { messagesTools } from "../../runtime/adapters/anthropic.js";
import { chatTools } from "../../runtime/adapters/openai.js";
import { defineTool, scripts, semanticSearch } from "../../runtime/extensions/index.js";
import { createAgent } from "../../runtime/index.js";

const def = (description, more = {}) => ({ description, markdown: "Body", ...more });
const open = (skills, options = {}) => createAgent().session({ skills, ...options });
const names = (list) => list.map(({ name }) => name);

describe("the seam", () => {
  test("observers wrap each load, read and search, the first outermost", async () => {
    const log = [];
    const observer = (label) => ({
      async observe({ type, tool, skill, path, query }, work) {
        log.push([label, type, tool, skill, path, query].filter(Boolean).join(" "));
        return work();
      },
    });
    const options = { extensions: [observer("a"), observer("b")], toolNames: { load_skill: "use" } };
    const session = await open({ tea: def("Tea", { files: { "a.md": "A" } }) }, options);
    expect(await session.loadSkill("tea")).toBe("Body");
    expect(await session.tools().read_skill_file.execute({ name: "tea", path: "./a.md" })).toBe("A");
    expect(names(await session.search("tea"))).toEqual(["tea"]);
    expect(log).toEqual(
      ["load use tea", "read read_skill_file tea a.md", "search search_skills tea"].flatMap((each) => [
        `a ${each}`,
        `b ${each}`,
      ]),
    );
  });

  test("an extension's tool reaches the adapters, with its lists and its errors", async () => {
    const add = defineTool({
      description: "Add",
      input: { numbers: ["The numbers"] },
      run: ({ numbers }) =>
        numbers.length > 0 ? String(numbers.reduce((sum, each) => sum + Number(each), 0)) : { error: "None" },
    });
    const session = await open({}, { extensions: [{ tools: () => ({ add }) }] });
    expect(chatTools(session).definitions[0].function.parameters.properties).toEqual({
      numbers: { type: "array", description: "The numbers", items: { type: "string" } },
    });
    const call = (input) => messagesTools(session).run({ id: "1", name: "add", input });
    expect(await call({ numbers: ["1", "2"] })).toEqual({ type: "tool_result", tool_use_id: "1", content: "3" });
    expect(await call({ numbers: [] })).toMatchObject({ content: "None", is_error: true });
    expect(await call({ numbers: "1 2" })).toMatchObject({
      content: 'Give "numbers" (a list) as text.',
      is_error: true,
    });
    expect(add.annotations.readOnlyHint).toBe(false);
  });

  test("a ranking cannot bring back a hidden skill, even one that is hidden while it works", async () => {
    const skills = {
      shown: def("a"),
      filtered: def("a"),
      late: def("a"),
      manual: def("a", { disableModelInvocation: true }),
    };
    const rank = (_query, _ranking, { session }) => {
      session.disable("late");
      return [...Object.keys(skills), "unknown"].map((name) => ({ name, description: "", score: 1 }));
    };
    const session = await open(skills, { extensions: [{ rank }], filter: ({ name }) => name !== "filtered" });
    expect(names(await session.search("a"))).toEqual(["shown"]);
  });

  test.each([[{}], [[null]], [[semanticSearch]]])("extensions: %j is refused", async (extensions) => {
    await expect(open({}, { extensions })).rejects.toMatchObject({ code: "invalid-option" });
  });
});

describe("semanticSearch", () => {
  const SKILLS = { refunds: def("Give money back"), brewing: def("Steep tea"), secret: def("Money plans") };
  /** Knows two topics. */
  const embedder = () =>
    vi.fn(async (texts) => texts.map((text) => [/money|cash/i, /tea|drink/].map((topic) => Number(topic.test(text)))));
  const embedded = (embed) => embed.mock.calls.flat(2);
  const withSearch = (settings, options = {}) =>
    open(SKILLS, { extensions: [semanticSearch(settings)], filter: ({ name }) => name !== "secret", ...options });

  test("finds by meaning, and neither returns nor embeds a hidden skill", async () => {
    const embed = embedder();
    const session = await withSearch({ embed });
    expect(names(await session.search("cash"))).toEqual(["refunds", "brewing"]);
    expect(names(await session.search("drink", { limit: 1 }))).toEqual(["brewing"]);
    expect(embedded(embed).join()).not.toContain("plans");
  });

  test("sessions share one embedding of each skill, also when they search at once", async () => {
    const embed = embedder();
    await Promise.all([1, 2, 3].map(async () => (await withSearch({ embed })).search("cash")));
    expect(embedded(embed).filter((text) => text !== "cash")).toEqual([
      "brewing: Steep tea",
      "refunds: Give money back",
    ]);
  });

  test("a cache spares another process the skills", async () => {
    const [cache, later] = [new Map(), embedder()];
    await (await withSearch({ embed: embedder(), cache })).search("cash");
    expect(names(await (await withSearch({ embed: later, cache })).search("cash"))[0]).toBe("refunds");
    // Two probes show that the embedder is still the same: a fixed sentence, and the first skill.
    expect(embedded(later)).toEqual(["cash", expect.stringMatching(/^Which model/), "brewing: Steep tea"]);
  });

  test("a cache that outlives its embedder is not used", async () => {
    const [cache, first] = [new Map(), embedder()];
    await (await withSearch({ embed: first, cache })).search("cash");
    const mirrored = async (texts) => (await embedder()(texts)).map((vector) => [...vector].reverse());
    expect(names(await (await withSearch({ embed: mirrored, cache })).search("cash"))[0]).toBe("refunds");
  });

  test("a cache that fails is reported and passed over", async () => {
    const [onError, fail] = [vi.fn(), () => Promise.reject(new Error("down"))];
    const session = await withSearch({ embed: embedder(), cache: { get: fail, set: fail } }, { onError });
    expect(names(await session.search("cash"))[0]).toBe("refunds");
    expect(onError.mock.calls.map(([error]) => error.code)).toEqual(Array(3).fill("extension-failed"));
  });

  test.each([
    ["rejects", () => Promise.reject(new Error("down"))],
    ["throws", () => JSON.parse("")],
    ["hangs", () => new Promise(() => {})],
    ["gives too few vectors", async () => []],
    ["gives no numbers", async (texts) => texts.map(() => [Number.NaN])],
  ])("an embedder that %s is reported, words decide, and it is tried again", async (_, broken) => {
    const [embed, onError] = [embedder(), vi.fn()];
    const session = await withSearch({ embed, timeoutMs: 100 }, { onError });
    const lexical = await (await withSearch({ embed }, { extensions: [] })).search("tea");
    await embed.withImplementation(broken, async () => expect(await session.search("tea")).toEqual(lexical));
    expect(onError.mock.calls).toEqual([[expect.objectContaining({ name: "SkillcError", code: "extension-failed" })]]);
    await vi.waitFor(async () => expect(names(await session.search("cash"))[0]).toBe("refunds"));
  });

  test("without onError, the failure is a console warning", async () => {
    const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const session = await withSearch({ embed: () => Promise.reject(new Error("down")) });
    expect(names(await session.search("tea"))).toEqual(["brewing"]);
    expect(warn.mock.calls[0][0].message).toContain("down");
  });
});

describe("scripts", () => {
  const files = { "run.sh": "echo" };
  const SKILLS = Object.fromEntries(
    ["tea", "filtered", "denied", "disabled"].map((name) => [name, def(name, { files })]),
  );

  async function call(input, run, onError) {
    const session = await open(
      { ...SKILLS, manual: def("m", { files, disableModelInvocation: true }) },
      {
        extensions: [scripts({ run })],
        filter: ({ name }) => name !== "filtered",
        onLoad: ({ name }) => name !== "denied",
        state: { version: 1, id: "1", initiator: null, loaded: ["denied"], disabled: ["disabled"] },
        onError,
      },
    );
    return messagesTools(session).run({
      id: "1",
      name: "run_skill_script",
      input: { name: "tea", path: "run.sh", args: [], ...input },
    });
  }

  test.each([
    ...["filtered", "denied", "disabled", "manual", "unknown"].map((name) => ({ name })),
    ...["../filtered/run.sh", "/bin/sh", "a/../run.sh", "SKILL.md", ""].map((path) => ({ path })),
    { args: "a b" },
    { args: [1] },
    { args: ["a\0"] },
  ])("%j runs nothing", async (input) => {
    const run = vi.fn();
    expect((await call(input, run)).is_error).toBe(true);
    expect(run).not.toHaveBeenCalled();
  });

  test("the sandbox gets the skill, the path and the arguments, and the model a bounded answer", async () => {
    const run = vi.fn(async () => ({ exitCode: 0, stdout: `a${"x".repeat(50_000)}z`, stderr: "" }));
    const { content, is_error } = await call({ path: "./run.sh", args: ["$(a)"] }, run);
    expect(run.mock.calls).toMatchObject([[{ skill: { name: "tea" }, path: "run.sh", args: ["$(a)"] }]]);
    expect(content).toMatch(/^Exit code 0\.\n\nstdout:\nax{4999}\n\[40002 characters left out\]\nx{4999}z$/);
    expect(is_error).toBeUndefined();
  });

  test("a sandbox that fails tells the host why, and not the model", async () => {
    const onError = vi.fn();
    const result = await call({}, () => Promise.reject(new Error("key abc")), onError);
    expect(result).toMatchObject({ is_error: true, content: "run.sh cannot be run at the moment." });
    expect(onError.mock.calls[0][0].message).toBe("key abc");
  });
});

test("the best few of a search are the start of the whole ranking", async () => {
  const words = fc
    .array(fc.constantFrom("refund", "order", "tea", "ship", "tax"), { minLength: 1, maxLength: 4 })
    .map((each) => each.join(" "));
  const law = fc.asyncProperty(
    fc.array(words, { minLength: 30, maxLength: 90 }),
    words,
    fc.nat(6),
    async (descriptions, query, limit) => {
      const session = await open(Object.fromEntries(descriptions.map((each, index) => [`s${index}`, def(each)])));
      const whole = await session.search(query, { limit: Number.POSITIVE_INFINITY });
      expect(await session.search(query, { limit })).toEqual(whole.slice(0, limit));
      expect(whole).toEqual(whole.toSorted((a, b) => b.score - a.score || (a.name < b.name ? -1 : 1)));
    },
  );
  await fc.assert(law, { seed: 15, numRuns: 40 });
});

describe("a mistake in an extension", () => {
  const TEA = { tea: def("Tea", { files: { "run.sh": "" } }) };
  const fault = () => {
    throw new Error("Slip");
  };

  test.each([
    ["forgets to return", async (_, work) => void (await work()), 0],
    ["never calls the work", () => "Other", 0],
    ["calls it twice", (_, work) => work().then(work), 0],
    ["throws before it", fault, 1],
    ["throws after it", (_, work) => work().then(fault), 1],
  ])("an observer that %s does not change a load", async (_, observe, reports) => {
    const [onError, inner] = [vi.fn(), vi.fn((_, work) => work())];
    const session = await open(TEA, { extensions: [{ observe }, { observe: inner }], onError });
    expect(await session.loadSkill("tea")).toBe("Body");
    expect(inner).toHaveBeenCalledOnce();
    expect(onError).toHaveBeenCalledTimes(reports);
  });

  test("a ranker that empties its list and throws leaves the ranking as it was", async () => {
    const rank = (_, ranking) => ranking.splice(0) && fault();
    expect(names(await (await open(TEA, { extensions: [{ rank }], onError() {} })).search("tea"))).toEqual(["tea"]);
  });

  test("a misspelt method, or a tool's name that is taken or invalid, is refused", async () => {
    await expect(open(TEA, { extensions: [{ obsreve() {} }] })).rejects.toMatchObject({ code: "invalid-option" });
    for (const name of ["load_skill", "a b"])
      expect((await open(TEA, { extensions: [{ tools: () => ({ [name]: {} }) }] })).tools).toThrow(`"${name}" must be`);
  });

  test("a runner that gives no result is reported, and a model may leave out empty arguments", async () => {
    const [onError, run] = [vi.fn(), vi.fn(async () => ({}))];
    const { run_skill_script } = (await open(TEA, { extensions: [scripts({ run })], onError })).tools();
    expect(await run_skill_script.execute({ name: "tea", path: "run.sh" })).toBe("run.sh cannot be run at the moment.");
    expect(run.mock.calls[0][0].args).toEqual([]);
    expect(onError.mock.calls[0][0].message).toContain("exitCode");
  });
});

test("vectors that come late serve a later search, and a cache that hangs on saving delays none", async () => {
  const late = {};
  const gate = new Promise((resolve) => Object.assign(late, { resolve }));
  const embed = vi.fn(async (texts) => (texts.length > 1 ? gate : [[1, 0]]));
  const cache = { get() {}, set: () => new Promise(() => {}) };
  const extensions = [semanticSearch({ embed, cache, timeoutMs: 50 })];
  const session = await open({ a: def("One"), b: def("Two") }, { extensions, onError() {} });
  expect(await session.search("other")).toEqual([]);
  late.resolve([
    [0, 1],
    [1, 0],
  ]);
  const batches = () => embed.mock.calls.filter(([texts]) => texts[0].startsWith("a:"));
  await vi.waitFor(() => expect(batches()).toHaveLength(1));
  expect(names(await session.search("other"))).toEqual(["b", "a"]);
  expect(batches()).toHaveLength(1);
});

test("no skill can lock the tool that would load it", async () => {
  const session = await open({ a: def("One", { unlocksTools: ["load_skill", "pay"] }) });
  expect(session.activeTools(["load_skill", "pay"])).toEqual(["load_skill"]);
});
