import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { formatBytes } from "../util/limits.js";

const CLIENT_BUFFER = 10 * 2 ** 20;
/** The client's buffer also holds whatever follows a message in the same read. */
const LONGEST_MESSAGE = CLIENT_BUFFER - 2 ** 16;
const INTERNAL_ERROR = -32603;

/** A stdio transport that sends an error in place of a response so large that the client would disconnect. */
export class BoundedStdio extends StdioServerTransport {
  override send(message: Parameters<StdioServerTransport["send"]>[0]): Promise<void> {
    const size = Buffer.byteLength(JSON.stringify(message));
    if (size <= LONGEST_MESSAGE || !("result" in message)) return super.send(message);
    const problem = `The response is ${formatBytes(size)}, but an MCP message on stdio must stay under ${formatBytes(CLIENT_BUFFER)}. Serve over HTTP, with --http.`;
    return super.send({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: problem } });
  }
}
