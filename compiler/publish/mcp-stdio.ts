import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { formatBytes } from "../util/limits.js";

const CLIENT_BUFFER = 10 * 2 ** 20;
/** The client's buffer also holds whatever follows a message in the same read. */
const LONGEST_MESSAGE = CLIENT_BUFFER - 2 ** 16;
const INTERNAL_ERROR = -32603;

/** Answers with an error where the real answer would make the client drop the connection. */
export class BoundedStdio extends StdioServerTransport {
  override send(message: Parameters<StdioServerTransport["send"]>[0]): Promise<void> {
    const size = Buffer.byteLength(JSON.stringify(message));
    if (size <= LONGEST_MESSAGE || !("result" in message)) return super.send(message);
    const problem = `The answer takes ${formatBytes(size)}, and an MCP message on stdio must stay under ${formatBytes(CLIENT_BUFFER)}. Serve over HTTP, with --http.`;
    return super.send({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: problem } });
  }
}
