import { describe, expect, test } from "vitest";
import { skillcJson } from "../../../cli.js";
import { brief, config, project, skill } from "../../../support.js";

const named = ({ diagnostics }, wanted) =>
  diagnostics.flatMap(({ code, message }) => (code === wanted ? /"(.*?)"/.exec(message)[1] : []));

describe("unknown-skill", () => {
  test.each([
    ["The `audit` skill checks it.", ["audit"]],
    ["See the **audit** skill.", ["audit"]],
    ["Use the seo-audit skill.", ["seo-audit"]],
    ["For tea, see tea. For checks, see audit.", ["audit"]],
    ["## Related skills\n\n- **tea**: drinks\n- **audit**: checks\n\n## Terms\n\n- **steep**: wait", ["audit"]],
    ["For details, see below.", []],
    ["Use the channel-specific skill.", []],
    ["Use the `audit` skill if it is installed.", []],
    ["## Related skills\n\n- **theirs**: a\n- **others**: b", []],
    ["```\nUse the `audit` skill.\n```", []],
  ])("in %j finds %j", async (body, names) => {
    const result = await skillcJson(project({ "a.md": skill("A", body), "tea.md": skill() }), "lint");
    expect(named(result, "unknown-skill")).toEqual(names);
  });

  test("reads descriptions too", async () => {
    const cwd = project({ "a.md": skill("Rank. For tea, see tea. For checks, see audit."), "tea.md": skill() });
    expect(brief(await skillcJson(cwd, "lint"))).toEqual(["warning unknown-skill a.md:2"]);
  });
});

test.each([
  ['Use when the user says "Price it," or "tiers."', "Write offers. Triggers: 'price it', 'bonus'", true],
  ["Use on “it isn't selling”", "Sell more when they say 'it isn’t selling'", true],
  ['Use on "price it"', "Write offers. For 'price it', see a.", false],
  ['Use on "price it"', 'Write offers, but not for "price it"', false],
  ['Has two modes, "fast" and "slow"', 'Scans in the mode "fast"', false],
  ["The user's prices and the team's plans", "Sell the user's prices and the team's time", false],
])("the descriptions %j and %j share a trigger: %s", async (one, other, isShared) => {
  const cwd = project({ "a.md": skill(JSON.stringify(one)), "b.md": skill(JSON.stringify(other)) });
  expect(brief(await skillcJson(cwd, "lint"))).toEqual(isShared ? ["warning shared-trigger b.md:2"] : []);
});

describe("unknown-tool", () => {
  const TOOLS = ["lookup_order", "issue_refund", "list_open_tickets", "shop_api_status"];
  const RESULT = { tools: TOOLS.map((name) => ({ name, inputSchema: { properties: { lookup_orders: {} } } })) };
  const lint = (body, others, keys) => skillcJson(project({ "a.md": skill("A", body, keys) }, others), "lint");

  test.each([
    ["Use `issue_refnd`.", ["issue_refnd"]],
    ["Start with `list_tickets`, then order_lookup(id).", ["list_tickets", "order_lookup"]],
    ["Use `lookupOrder`.", ["lookupOrder"]],
    ["Call `send_money` with the amount.", ["send_money"]],
    ["The `refund_customer` tool does it.", ["refund_customer"]],
    ["| Tool |\n|---|\n| `issue_full_refund` |", ["issue_full_refund"]],
    ["```\nmcp__shop__lookup_order(1)\nmcp__shop__wipe(1)\nmcp__other__wipe(1)\n```", ["mcp__shop__wipe"]],
    ["Call `lookup_order` with `order_id`, then `read_skill_file`.", []],
    ["Set `issue_refunds: true` in `shop_api`. Read lookup_orders.py and the `max_count` field.", []],
    ["If it was late, do not forget to call `isue_refund`.", ["isue_refund"]],
    ["Do not call `send_money`.", []],
    ['Call `get_info`.\n\n```\nlookup_order(action="get_info")\n```', []],
    ["```python\ndef issue_refunds(x):\n    print_total(x)\n```", []],
    ["You may issue-refund notes, or lookup orders.", []],
  ])("in %j finds %j", async (body, names) => {
    expect(named(await lint(body, config({ tools: TOOLS })), "unknown-tool")).toEqual(names);
    expect(named(await lint(body), "unknown-tool")).toEqual([]);
  });

  test("finds a typo in unlocks-tools, at its line and with the right name", async () => {
    const { diagnostics } = await lint(
      "Text",
      config({ tools: TOOLS }),
      "unlocks-tools:\n  - lookup_order\n  - isue_refund\n",
    );
    expect(diagnostics).toMatchObject([{ code: "unknown-tool", line: 5, hint: "Did you mean issue_refund?" }]);
  });

  test.each([
    ["a list", JSON.stringify(TOOLS), 2],
    ["a result, which names parameters", JSON.stringify(RESULT), 1],
    [
      "a whole reply, saved on Windows",
      `\ufeff${JSON.stringify({ id: 1, result: RESULT }, null, 2).replaceAll("\n", "\r\n")}`,
      1,
    ],
    ["OpenAI's tools", JSON.stringify(TOOLS.map((name) => ({ type: "function", function: { name } }))), 2],
  ])("reads a file with %s, from the config that names it", async (_, text, count) => {
    const files = {
      ...config({ extends: "base/c.json" }),
      "base/c.json": '{ "tools": "t.json" }',
      "base/t.json": text,
    };
    expect(named(await lint("`lookup_orders` and `issue_refnd`", files), "unknown-tool")).toHaveLength(count);
  });

  test.each([
    [undefined, "does not exist"],
    ["[a]", "not valid JSON"],
    ["", "not a list of tools"],
    ['{ "tools": ["a", {}] }', "Tool 2 of the list"],
    ['{ "error": { "code": 1 } }', "a server's error"],
    ['{ "tools": [], "next_cursor": "2" }', "only one page"],
    ['{ "tools": [], "nextCursor": "2" }', "only one page"],
    [Buffer.from("\ufeff[]", "utf16le"), "not UTF-8"],
  ])("refuses the file %j", async (text, message) => {
    const result = await lint("Text", {
      ...config({ tools: "t.json" }),
      ...(text !== undefined && { "t.json": text }),
    });
    expect(result).toMatchObject({ status: 1, diagnostics: [{ message: expect.stringContaining(message) }] });
  });
});

test("a path is read to its last extension, and a repository's own documents are not the skill's", async () => {
  const body = "Fill `references/a.html.template`, as CONTRIBUTING.md says. See the tea skill's `references/b.md`.";
  const cwd = project({
    "a/SKILL.md": skill("A", body),
    "a/references/a.html.template": "x",
    "a/contributing.md": "x",
  });
  expect(brief(await skillcJson(cwd, "lint"))).toEqual([]);
});

test("an escaped fence hides nothing, and a test case may name a home folder", async () => {
  const body = "````\n\u200b```js\n\u200b\u200b```\n````";
  const cwd = project({ "a/SKILL.md": skill("A", body), "a/evals/case.json": '"/home/mkowalski/x"' });
  expect(brief(await skillcJson(cwd, "lint"))).toEqual(["warning hidden-unicode a/SKILL.md:7"]);
});
