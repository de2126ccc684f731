import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Writable } from "node:stream";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { loadAgent } from "../../../runtime/adapters/node.js";
import type { Agent } from "../../../runtime/api.js";
import { compileAgent } from "../../pipeline/compile-agent.js";
import { mcpHandler } from "../../publish/mcp.js";
import { mcpServerFor } from "../../publish/mcp-server.js";
import { skillSource } from "../../publish/mcp-source.js";
import { BoundedStdio } from "../../publish/mcp-stdio.js";
import { plural } from "../../util/text.js";
import { type AgentFlags, chosenAgent } from "../open-agent.js";
import { exit, note, writeOut } from "../terminal.js";

interface ServeFlags extends AgentFlags {
  from?: string;
  http?: number;
  host: string;
  allowHost?: string[];
}

/** Starts the HTTP server, and returns the URL of its MCP endpoint. */
async function listen(agent: Agent, { http, host, allowHost = [] }: ServeFlags): Promise<string> {
  const shownHost = host.includes(":") ? `[${host}]` : host;
  const allowedHosts = ["localhost", "127.0.0.1", "[::1]", shownHost, ...allowHost];
  const server = createServer(toNodeHandler(mcpHandler(() => agent.session(), { allowedHosts })));
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(http, host, resolve));
  return `http://${shownHost}:${(server.address() as AddressInfo).port}/mcp`;
}

export async function serveCommand(flags: ServeFlags): Promise<undefined> {
  const agent = await chosenAgent(() => (flags.from ? loadAgent(flags.from) : compileAgent(flags)), flags);
  const session = await agent.session();
  const { skills } = await skillSource(session, ({ skill, reason }) =>
    note(`warning: "${skill}" is not served by the skills extension: ${reason}.`),
  ).list();
  const where = flags.http === undefined ? "stdio" : await listen(agent, flags);
  if (flags.http === undefined) {
    const stdout = new Writable({ write: (chunk: Uint8Array, _, done) => writeOut(chunk, done) });
    serveStdio(() => mcpServerFor(session), { transport: new BoundedStdio(process.stdin, stdout) });
    // A timer in an author's module must not keep the server alive after its client has gone.
    process.stdin.on("end", () => setTimeout(exit, 2000, 0).unref());
  }
  note(`Serving ${plural(skills.length, "skill")} over MCP on ${where}`);
}
