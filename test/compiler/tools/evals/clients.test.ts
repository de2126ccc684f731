import { expect, onTestFinished, test } from "vitest";
import { skillcJson } from "../../../cli.js";
import { dynamicModule, project, serveJson, skill, write } from "../../../support.js";

const cases = (...all) => ({
  "agent/evals.yaml": JSON.stringify(
    all.map(([input, ...expected_skills], id) => ({ id: `c${id}`, input, expected_skills })),
  ),
});

test("offline, the common words of a request's language match no skill", async () => {
  const skills = {
    "rueckgabe.md": skill("Wenn ich die Ware nicht will und das Geld zurück kann"),
    "retour.md": skill("Quand je ne veux pas de la marchandise"),
    "dice.md": skill("Roll a die"),
  };
  const all = cases(
    ["Kann ich das nicht und die"],
    ["Je ne sais pas"],
    ["Kann ich das Geld haben", "rueckgabe"],
    ["What is on the die", "dice"],
  );
  expect(await skillcJson(project(skills, all), "eval")).toMatchObject({ status: 0, ok: true });
});

test("a model that refuses tools in Chat Completions is asked through Responses, and gets its reasoning back", async () => {
  const requests = [];
  const reasoning = { type: "reasoning", id: "r1", summary: [], encrypted_content: "sealed" };
  const call = { type: "function_call", call_id: "c1", name: "load_skill", arguments: '{"name":"tea"}' };
  const server = await serveJson((request) => {
    requests.push(request);
    if (request.messages) return 400;
    const answer = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] };
    return { output: request.input.length > 2 ? [answer] : [reasoning, call] };
  });
  onTestFinished(server.close);
  const cwd = project({ "tea.md": skill() }, cases(["Make tea", "tea"]));
  expect(await skillcJson(cwd, "eval", "--model", "m", "--base-url", server.url)).toMatchObject({
    status: 0,
    ok: true,
  });
  expect(requests).toHaveLength(3);
  expect(requests[2]).toMatchObject({ store: false, tools: [{ type: "function", name: "load_skill" }] });
  expect(requests[2].input.slice(2)).toEqual([
    reasoning,
    call,
    { type: "function_call_output", call_id: "c1", output: "Boil water.\n" },
  ]);
});

test("a --caller file may have comments and trailing commas, and a mistake in it has its line", async () => {
  const cwd = project({
    "own.ts": dynamicModule('({ channel }) => ({ description: "In " + channel.kind, markdown: "m" })'),
  });
  const inspect = (text) => skillcJson(write(cwd, { "c.json": text }), "inspect", "--prompt", "--caller", "c.json");
  expect((await inspect('// A visitor\n{ "channel": { "kind": "chat", }, }')).text).toContain("In chat");
  expect((await inspect('{\n"channel": {}\n"auth": null }')).error.message).toBe(
    "--caller c.json: line 3: This is not valid JSON: comma expected.",
  );
});
