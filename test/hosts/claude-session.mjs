/**
 * Runs Claude Code on one prompt, against a mock model that asks once for a shell command. Prints the model's requests.
 * Start it in a network namespace of its own, so that loopback is all that it can reach.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";

const [claude, prompt, command] = process.argv.slice(2);
const requests = [];

function eventsFor({ messages, tools = [] }) {
  const shouldCall = tools.some(({ name }) => name === "Bash") && !JSON.stringify(messages).includes("tool_result");
  const usage = { input_tokens: 1, output_tokens: 1 };
  const [block, delta] = shouldCall
    ? [
        { type: "tool_use", id: "toolu_1", name: "Bash", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ];
  return [
    { type: "message_start", message: { id: `msg_${requests.length}`, role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: shouldCall ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

execFileSync("ip", ["link", "set", "lo", "up"]);
const server = createServer(async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString();
  if (!/^\/v1\/messages(\?|$)/.test(request.url)) return response.writeHead(404).end();
  requests.push(JSON.parse(body));
  const events = eventsFor(requests.at(-1)).map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
}).listen(0, "127.0.0.1");
await once(server, "listening");

const env = {
  ...process.env,
  ANTHROPIC_API_KEY: "none",
  ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
};
const args = [claude, "--print", prompt, "--permission-mode", "default"];
await once(spawn(process.execPath, args, { env, stdio: ["ignore", 2, 2] }), "close");
process.stdout.write(JSON.stringify(requests), () => process.exit());
