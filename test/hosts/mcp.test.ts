import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { SkillsClient } from "@modelcontextprotocol/client/ext/skills";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { mcpHandler } from "skillc/mcp";
import { expect, onTestFinished, test } from "vitest";
import { skill, until, write } from "../support.js";
import { LOGO, PACKED_CLI, sampleAgent, sampleProject } from "./sample.js";

async function connect(transport) {
  const client = new Client({ name: "test", version: "0" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { client, errors, skills: new SkillsClient(client) };
}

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
  [
    "stdio",
    async (cwd) =>
      new StdioClientTransport({ command: process.execPath, args: [PACKED_CLI, "serve"], cwd, stderr: "ignore" }),
  ],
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
