/**
 * Runs Claude Code or Codex on one prompt, against a mock model that makes the given tool calls, one for each request.
 * Prints the model's requests. Start it in a network namespace of its own, so that loopback is all that it can reach.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";

const { client, prompt, calls = [], args = [] } = JSON.parse(process.argv[2]);
const requests = [];

function claudeEvents(call, id) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ];
  return [
    { type: "message_start", message: { id: `msg_${id}`, role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function codexEvents(call, id) {
  const item = call
    ? { call_id: `call_${id}`, ...call }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  return [
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `response_${id}` } },
  ];
}

execFileSync("ip", ["link", "set", "lo", "up"]);
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  const eventsFor = { "/v1/messages": claudeEvents, "/v1/responses": codexEvents }[request.url.split("?")[0]];
  if (!eventsFor) return response.writeHead(404).end();
  requests.push(JSON.parse(body));
  // A request without tools is one that the client makes for itself, as for a title.
  const events = eventsFor(requests.at(-1).tools?.length === 0 ? undefined : calls.shift(), requests.length);
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}).listen(0, "127.0.0.1");
await once(server, "listening");

const url = `http://127.0.0.1:${server.address().port}`;
// Claude Code has tool search on by default, but turns it off for an endpoint other than Anthropic's.
const env = { ...process.env, ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: url, ENABLE_TOOL_SEARCH: "true" };
const provider = `model_providers.mock={name="mock",base_url="${url}/v1",wire_api="responses"}`;
const command = client.includes("codex")
  ? ["exec", "--skip-git-repo-check", "-c", provider, "-c", "model_provider=mock", ...args, prompt]
  : ["--print", prompt, "--permission-mode", "default", ...args];
await once(spawn(process.execPath, [client, ...command], { env, stdio: ["ignore", 2, 2] }), "close");
process.stdout.write(JSON.stringify(requests), () => process.exit());
