import { expect, onTestFinished, test } from "vitest";
import { build } from "../../../compiler/index.js";
import { launch, project, skill, until, write } from "../../support.js";

const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "0" } };

async function connect(cwd, ...flags) {
  const run = launch(cwd, ["serve", ...flags]);
  onTestFinished(() => run.child.kill());
  const messages = () => run.stdout.split("\n").slice(0, -1).map(JSON.parse);
  let last = 0;
  async function send(line, id) {
    run.child.stdin.write(`${line}\n`);
    await until(() => messages().some((each) => each.id === id), `the answer to ${id}`);
    return messages().find((each) => each.id === id);
  }
  const ask = (method, params) => send(request(++last, method, params), last);
  const load = async (name) =>
    (await ask("tools/call", { name: "load_skill", arguments: { name } })).result.content[0].text;
  await ask("initialize", HELLO);
  return { run, messages, send, ask, load };
}

test("a request that is too large or malformed gets an error, and the server goes on", async () => {
  const { run, send, load } = await connect(project({ "tea.md": skill() }));
  const params = { id: "inner", text: "x".repeat(12e6) };
  for (const [line, id, code] of [
    [request("first", "ping", params), "first", -32600],
    [JSON.stringify({ method: "ping", params, jsonrpc: "2.0", id: 70 }), 70, -32600],
    ['{ "jsonrpc": "2.0", "id": 71, "method": 5 }', 71, -32600],
    ['{ "id": 72, "method": "ping" }', 72, -32600],
    ['{ "jsonrpc": "2.0", "id": 73, "method": ', 73, -32700],
  ])
    expect((await send(line, id)).error.code).toBe(code);
  run.child.stdin.write("\r\nhello\n");
  expect(await load("tea")).toBe("Boil water.\n");
  await until(() => run.stderr.includes("error: The message is not valid JSON."));
});

test("a request is answered even if the input ends right after it", async () => {
  const { run, messages } = await connect(project({ "tea.md": skill() }));
  run.child.stdin.end(`${request("last", "resources/read", { uri: "skill://tea/SKILL.md" })}\n`);
  expect(await run.ended).toBe(0);
  expect(messages().at(-1).result.contents[0].text).toContain("Boil water.");
});

test.each([[[]], [["--from", ".skillc"]]])("serve %j gives the newest text and skills", async (flags) => {
  const cwd = project({ "tea/SKILL.md": skill("d", "Old"), "tea/a.md": "Old file" });
  const edit = (files) => (flags.length > 0 ? build({ cwd: write(cwd, files) }) : write(cwd, files));
  await edit({});
  const { ask, load, messages } = await connect(cwd, ...flags);
  expect(await load("tea")).toMatch(/^Old/);
  await edit({ "agent/skills/tea/SKILL.md": skill("d", "New"), "agent/skills/tea/a.md": "New file" });
  expect(await load("tea")).toMatch(/^New/);
  expect((await ask("resources/read", { uri: "skill://tea/a.md" })).result.contents[0].text).toBe("New file");
  await edit({ "agent/skills/mint.md": skill("Brew mint", "Mint") });
  expect((await ask("tools/list")).result.tools[0].description).toContain("Brew mint");
  expect(await load("mint")).toBe("Mint");
  expect(messages().map(({ method }) => method)).toContain("notifications/tools/list_changed");
});

test("after a broken edit, serve says so and keeps the last good build until the repair", async () => {
  const cwd = project({ "tea.md": skill("d", "Good"), "mint.md": skill() });
  const { run, load } = await connect(cwd);
  write(cwd, { "agent/skills/mint.md": skill("d", "b", "tags: [a\n") });
  expect(await load("tea")).toBe("Good");
  await until(() => /mint\.md:3.*last good build/s.test(run.stderr));
  write(cwd, { "agent/skills/mint.md": skill("d", "Repaired") });
  expect(await load("mint")).toBe("Repaired");
});
