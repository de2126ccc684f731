import { AsyncLocalStorage } from "node:async_hooks";
import { createMcpHandler, hostHeaderValidationResponse, originValidationResponse } from "@modelcontextprotocol/server";
import type { Session } from "../../../runtime/api.js";
import { mcpServerFor } from "./mcp-server.js";

interface HandlerOptions {
  /** Names that the Host and Origin headers may carry, without ports. Leave it out if your server checks them. */
  allowedHosts?: string[];
  /** Called for each skill that a listing leaves out because it has no portable form. The tools still serve it. */
  onRefusal?(refusal: { skill: string; reason: string }): void;
}

// This carries a thrown `Response` past the SDK, which turns any throw into a 500 and may pass on a copy of the
// request. All handlers share it, because on Node 20 each such store slows down every promise of the process.
const exchange = new AsyncLocalStorage<{ thrown?: Response }>();

/**
 * Creates an MCP endpoint as a web-standard handler. `sessionFor` runs for each request, and decides what the caller
 * sees. If it throws a `Response`, that response is sent.
 */
export function mcpHandler(
  sessionFor: (request: Request) => Session | Promise<Session>,
  { allowedHosts, onRefusal }: HandlerOptions = {},
): { fetch(request: Request): Promise<Response>; close(): Promise<void> } {
  const handler = createMcpHandler(async ({ requestInfo }) => {
    try {
      return mcpServerFor(await sessionFor(requestInfo as Request), onRefusal).server;
    } catch (error) {
      if (error instanceof Response) Object.assign(exchange.getStore() ?? {}, { thrown: error });
      throw error;
    }
  });
  return {
    async fetch(request) {
      const refusal =
        allowedHosts &&
        (hostHeaderValidationResponse(request, allowedHosts) ?? originValidationResponse(request, allowedHosts));
      const store: { thrown?: Response } = {};
      const response = refusal ?? (await exchange.run(store, () => handler.fetch(request)));
      return store.thrown ?? response;
    },
    close: () => handler.close(),
  };
}
