import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { mcpHandler } from "skillc/mcp";
import { expect, onTestFinished, test } from "vitest";
import { project, prose, skill, until, write } from "../support.js";
import { LOGO, PACKED_CLI, sampleAgent, sampleProject } from "./sample.js";

async function connect(transport) {
  const client = new Client({ name: "test", version: "0" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { client, errors, skills: new SkillsClient(client) };
}

const overStdio = (cwd) =>
  new StdioClientTransport({ command: process.execPath, args: [PACKED_CLI, "serve"], cwd, stderr: "ignore" });

async function listening(cwd) {
  const child = spawn(process.execPath, [PACKED_CLI, "serve", "--http", "0"], { cwd });
  onTestFinished(() => child.kill());
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  await until(() => log.includes("/mcp"));
  return { url: new URL(/http:\S+/.exec(log)[0]), log };
}

test.each([
  ["stdio", overStdio],
  ["HTTP", async (cwd) => new StreamableHTTPClientTransport((await listening(cwd)).url)],
])("the official client lists every skill and verifies every digest over %s", async (_, transport) => {
  const { client, errors, skills } = await connect(await transport(sampleProject()));
  const listed = (await skills.list()).skills;
  expect(listed.map(({ frontmatter, resources }) => [frontmatter.name, resources.length])).toEqual([
    ["flat", 1],
    ["module", 1],
    ["tea", 5],
  ]);
  expect(listed[2].frontmatter.metadata).toEqual({ "team.name": "drinks" });
  for (const each of listed)
    for (const { uri } of each.resources) expect((await skills.read(each, uri)).verified).toBe(true);
  expect([...(await skills.read(listed[2], "logo.png")).bytes]).toEqual([...LOGO]);
  expect((await skills.get(listed[0].uri)).skill).toEqual(listed[0]);
  await expect(client.readResource({ uri: "skill://tea/..%2Fflat%2FSKILL.md" })).rejects.toThrow();

  const { tools } = await client.listTools();
  expect(tools[0]).toMatchObject({
    name: "load_skill",
    description: expect.stringContaining("**tea**"),
    annotations: { readOnlyHint: true },
  });
  expect((await client.callTool({ name: "load_skill", arguments: { name: "flat" } })).content[0].text).toBe(
    "A flat skill\n",
  );
  expect(errors).toEqual([]);
});

test("HTTP is on loopback, checks Host and Origin, and names what it cannot serve", async () => {
  const { url, log } = await listening(write(sampleProject(), { "agent/skills/long.md": skill("x".repeat(1025)) }));
  expect([url.hostname, log]).toEqual(["127.0.0.1", expect.stringMatching(/"long" is not served.*1024/)]);
  for (const headers of [{ host: "other.example" }, { origin: "https://other.example" }]) {
    const [response] = await once(request(url, { method: "POST", headers }).end("{}"), "response");
    expect(response.resume().statusCode).toBe(403);
  }
});

test("the imported handler gives each caller a session, whose onLoad has its say", async () => {
  const agent = await sampleAgent();
  const handler = mcpHandler(({ headers }) =>
    agent.session({ auth: { principalId: headers.get("x-user") }, onLoad: ({ name }) => name !== "tea" }),
  );
  onTestFinished(handler.close);
  for (const user of ["one", "two"]) {
    const options = {
      fetch: (url, init) => handler.fetch(new Request(url, init)),
      requestInit: { headers: { "x-user": user } },
    };
    const { skills } = await connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), options));
    const [, live, , tea] = (await skills.list()).skills;
    expect((await skills.read(live)).body.trim()).toBe(`For ${user}`);
    await expect(skills.read(tea, "logo.png")).rejects.toThrow();
  }
});

test("any of 500 skills can be found and loaded when descriptions are cut at 4,096 characters", async () => {
  const skills = Array.from({ length: 500 }, (_, n) => ({
    name: `task-${n}`,
    description: `Handle ${prose(n, 1).trim()}`,
  }));
  const files = skills.map(({ name, description }) => [`${name}.md`, skill(description, `Body of ${name}`)]);
  const { client } = await connect(overStdio(project(Object.fromEntries(files))));
  const { tools } = await client.listTools();
  expect(tools.filter(({ description }) => description.length > 4096)).toEqual([]);
  const [, search] = /Call `(\w+)` first/.exec(tools[0].description);
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  for (const { name, description } of skills) {
    for (const query of [name, description]) expect(/\*\*(.*?)\*\*/.exec(await call(search, { query }))[1]).toBe(name);
    expect(await call("load_skill", { name })).toBe(`Body of ${name}`);
  }
});

test("the server sends the agent's instructions, and marks a call that missed", async () => {
  const { client } = await connect(overStdio(sampleProject()));
  expect(client.getInstructions()).toMatch(
    /^Before you act, see this server's tool `load_skill`.* Skills: .*tea\.\n\nBe brief\.$/,
  );
  const isError = async (name, input) => (await client.callTool({ name, arguments: input })).isError;
  expect(await isError("load_skill", { name: "tea" })).toBeUndefined();
  expect(await isError("load_skill", { name: "coffee" })).toBe(true);
  expect(await isError("read_skill_file", { name: "tea", path: "gone.md" })).toBe(true);
});

test("a read that is too large for stdio is an error, and the connection lives on", async () => {
  const cwd = project({
    "tea/SKILL.md": skill(),
    "tea/large.bin": Buffer.alloc(8 * 2 ** 20),
    "tea/fits.bin": Buffer.alloc(7 * 2 ** 20),
  });
  const { client } = await connect(overStdio(cwd));
  await expect(client.readResource({ uri: "skill://tea/large.bin" })).rejects.toThrow(/under 10 MiB.*--http/);
  expect((await client.readResource({ uri: "skill://tea/fits.bin" })).contents).toHaveLength(1);
});

test("a Response that the callback throws is the answer to that request alone", async () => {
  const agent = await sampleAgent();
  const handler = mcpHandler(async ({ headers }) => {
    if (headers.get("x-user") === "stranger")
      throw new Response("Who?", { status: 401, headers: { "www-authenticate": "Bearer" } });
    if (headers.get("x-user") === "broken") throw new Error("The database is down");
    return agent.session();
  });
  onTestFinished(handler.close);
  const ask = (user) => {
    const headers = {
      "x-user": user,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    const body = '{ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }';
    return handler.fetch(new Request("http://localhost/mcp", { method: "POST", headers, body }));
  };
  const responses = await Promise.all(["stranger", "friend", "broken"].map(ask));
  expect(responses.map(({ status }) => status)).toEqual([401, 200, 500]);
  expect(responses[0].headers.get("www-authenticate")).toBe("Bearer");
});
