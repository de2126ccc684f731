/** MCP on stdio, where the SDK would hang up on a message that is too large, and ignore one that is malformed. */

import { Readable, type Writable } from "node:stream";
import { type JSONRPCMessage, parseJSONRPCMessage } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { attempt } from "../../base/fs/errors.js";
import { formatBytes } from "../../base/text/limits.js";

const CLIENT_BUFFER = 10 * 2 ** 20;
/** The client's buffer also holds whatever follows a message in the same read. */
const LONGEST_MESSAGE = CLIENT_BUFFER - 2 ** 16;
const LIMIT = `an MCP message on stdio must stay under ${formatBytes(CLIENT_BUFFER)}`;
/** Of a longer line, this much is kept from each end. */
const KEPT_BYTES = 4096;
const ERRORS = { parse: -32700, invalidRequest: -32600, internal: -32603 };

/** Splits a stream into lines, in bounded memory. Of a line that is too long, `text` is only the start and the end. */
async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<{ text: string; size: number }> {
  let [parts, size] = [[] as Buffer[], 0];
  for await (let rest of input) {
    while (rest.length > 0) {
      const part = rest.subarray(0, rest.indexOf("\n") + 1 || rest.length);
      rest = rest.subarray(part.length);
      parts.push(part);
      size += part.length;
      if (size > LONGEST_MESSAGE) {
        const all = Buffer.concat(parts);
        parts = [all.subarray(0, KEPT_BYTES), all.subarray(KEPT_BYTES).subarray(-KEPT_BYTES)];
      }
      if (part.at(-1) !== 0x0a) continue;
      yield { text: Buffer.concat(parts).toString(), size };
      [parts, size] = [[], 0];
    }
  }
}

const ID = String.raw`"id"\s*:\s*(-?\d+|"[^"\\]*")`;
/** Finds the id in text that is not whole JSON. It must be before or after all that is nested, which may have ids too. */
const OUTER_ID = new RegExp(String.raw`^\s*\{[^{]*?${ID}|${ID}[^{}]{0,200}\}\s*$`);

function idIn(text: string, data: unknown): string | number | undefined {
  const id =
    data === undefined ? attempt(() => JSON.parse(OUTER_ID.exec(text)?.slice(1).join("") ?? "")) : Object(data).id;
  return typeof id === "string" || typeof id === "number" ? id : undefined;
}

interface Hooks {
  /** Runs before the server sees each request. */
  beforeRequest(): Promise<void>;
  /** Told of a bad message that has no id to answer. */
  onDropped(problem: string): void;
}

export function boundedStdio(stdin: Readable, stdout: Writable, hooks: Hooks): StdioServerTransport {
  const unanswered = new Set<unknown>();
  let onAnswered = (): void => {};

  async function* validLines(): AsyncGenerator<Buffer> {
    for await (const { text, size } of linesOf(stdin)) {
      if (size <= LONGEST_MESSAGE && !text.trim()) continue;
      const data: unknown = size > LONGEST_MESSAGE ? undefined : attempt(() => JSON.parse(text));
      const message = attempt(() => parseJSONRPCMessage(data));
      if (message && "method" in message && "id" in message) {
        unanswered.add(message.id);
        await hooks.beforeRequest();
      }
      if (message) yield Buffer.from(text);
      else if (size > LONGEST_MESSAGE)
        await refuse(idIn(text, data), ERRORS.invalidRequest, `The request is ${formatBytes(size)}, but ${LIMIT}.`);
      else if (data === undefined) await refuse(idIn(text, data), ERRORS.parse, "The message is not valid JSON.");
      else await refuse(idIn(text, data), ERRORS.invalidRequest, "The message is not valid JSON-RPC 2.0.");
    }
    // The SDK drops its pending answers as soon as its input ends.
    while (unanswered.size > 0)
      await new Promise<void>((resolve) => {
        onAnswered = resolve;
      });
  }

  const transport = new StdioServerTransport(Readable.from(validLines()), stdout);
  const send = transport.send.bind(transport);
  const refuse = async (id: string | number | undefined, code: number, message: string): Promise<void> =>
    id === undefined ? hooks.onDropped(message) : send({ jsonrpc: "2.0", id, error: { code, message } });

  transport.send = async (message: JSONRPCMessage): Promise<void> => {
    const size = Buffer.byteLength(JSON.stringify(message));
    const tooLarge = `The response is ${formatBytes(size)}, but ${LIMIT}. Serve over HTTP, with --http.`;
    await (size > LONGEST_MESSAGE && "result" in message
      ? refuse(message.id, ERRORS.internal, tooLarge)
      : send(message));
    if (!("method" in message) && unanswered.delete(message.id)) onAnswered();
  };
  return transport;
}
