import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { Writable } from "node:stream";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Agent, Session, SessionOptions } from "../../../runtime/api.js";
import { messageOf } from "../../../runtime/errors.js";
import { UsageError } from "../../base/fs/errors.js";
import { plural } from "../../base/text/text.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import { CLAUDE_CODE } from "../../core/model/clients.js";
import { fromOutput, fromSources, keepCurrent } from "../../tools/publish/current-agent.js";
import { mcpHandler } from "../../tools/publish/mcp.js";
import { instructionsOf, mcpServerFor } from "../../tools/publish/mcp-server.js";
import { skillSource } from "../../tools/publish/mcp-source.js";
import { boundedStdio } from "../../tools/publish/mcp-stdio.js";
import { showDiagnostics } from "../findings.js";
import { type AgentFlags, chosenAgent } from "../open-agent.js";
import { exit, note, writeOut } from "../terminal.js";

interface ServeFlags extends AgentFlags {
  from?: string;
  http?: number;
  host: string;
  allowHost?: string[];
}

const onError = (error: unknown): void => note(`error: ${messageOf(error)}`);

function onFailedRebuild(error: unknown): void {
  if (error instanceof CompileError) showDiagnostics(error);
  else onError(error);
  note("The last good build is still being served.");
}

const sessionOf = (agent: Agent, state?: SessionOptions["state"]): Promise<Session> =>
  agent.session({ state, onError });

/** Starts the HTTP server, and returns the URL of its MCP endpoint. */
async function listen(current: () => Promise<Agent>, { http, host, allowHost = [] }: ServeFlags): Promise<string> {
  const shownHost = host.includes(":") ? `[${host}]` : host;
  const allowedHosts = ["localhost", "127.0.0.1", "[::1]", shownHost, ...allowHost];
  const server = createServer(toNodeHandler(mcpHandler(async () => sessionOf(await current()), { allowedHosts })));
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(http, host, resolve));
  return `http://${shownHost}:${(server.address() as AddressInfo).port}/mcp`;
}

/** Serves one session for as long as the client stays, and moves it to each new build. */
async function serveOnStdio(current: () => Promise<Agent>): Promise<string> {
  let agent = await current();
  let session = await sessionOf(agent);
  let served: ReturnType<typeof mcpServerFor> | undefined;
  async function beforeRequest(): Promise<void> {
    const newest = await current();
    if (newest === agent) return;
    [agent, session] = [newest, await sessionOf(newest, session.toJSON())];
    served?.switchTo(session);
  }
  function serverForClient() {
    served = mcpServerFor(session);
    return served.server;
  }
  const stdout = new Writable({ write: (chunk: Uint8Array, _, done) => writeOut(chunk, done) });
  const hooks = { beforeRequest: () => beforeRequest().catch(onError), onDropped: onError };
  serveStdio(serverForClient, { transport: boundedStdio(process.stdin, stdout, hooks) });
  // A timer in an author's module must not keep the server alive after its client has gone.
  process.stdin.on("end", () => setTimeout(exit, 2000, 0).unref());
  return "stdio";
}

export async function serveCommand(flags: ServeFlags): Promise<undefined> {
  if (flags.from && flags.agent) throw new UsageError("bad-call", "Give a folder or --from, and not both.");
  const open = flags.from ? fromOutput(flags.from) : fromSources(flags);
  const current = await keepCurrent((disk) => chosenAgent(() => open(disk), flags), onFailedRebuild);
  // This session has no `onError`, so that a resolver that cannot work at all stops the command.
  const session = await (await current()).session();
  const { skills } = await skillSource(
    () => session,
    ({ skill, reason }) => note(`warning: "${skill}" is not served by the skills extension: ${reason}.`),
  ).list();
  const { length } = instructionsOf(session);
  if (length > CLAUDE_CODE.mcpText)
    note(
      `warning: The instructions have ${length} characters, and ${CLAUDE_CODE.name} cuts them at ${CLAUDE_CODE.mcpText}. Move text into skills.`,
    );
  const where = await (flags.http === undefined ? serveOnStdio(current) : listen(current, flags));
  note(`Serving ${plural(skills.length, "skill")} over MCP on ${where}`);
}
