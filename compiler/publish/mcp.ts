import { createMcpHandler, hostHeaderValidationResponse, originValidationResponse } from "@modelcontextprotocol/server";
import type { Session } from "../../runtime/api.js";
import { mcpServerFor } from "./mcp-server.js";

interface HandlerOptions {
  /** Names that the Host and Origin headers may carry, without ports. Leave it out if your server checks them. */
  allowedHosts?: string[];
  /** Hears of each skill that a listing leaves out, since it has no portable form. The tools still serve it. */
  onRefusal?(refusal: { skill: string; reason: string }): void;
}

/** An MCP endpoint as a web-standard handler. `sessionFor` runs for each request, and decides what its caller sees. */
export function mcpHandler(
  sessionFor: (request: Request) => Session | Promise<Session>,
  { allowedHosts, onRefusal }: HandlerOptions = {},
): { fetch(request: Request): Promise<Response>; close(): Promise<void> } {
  const handler = createMcpHandler(async ({ requestInfo }) =>
    mcpServerFor(await sessionFor(requestInfo as Request), onRefusal),
  );
  return {
    fetch: async (request) =>
      (allowedHosts &&
        (hostHeaderValidationResponse(request, allowedHosts) ?? originValidationResponse(request, allowedHosts))) ??
      handler.fetch(request),
    close: () => handler.close(),
  };
}
