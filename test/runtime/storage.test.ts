import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { build, readSkill } from "../../compiler/index.js";
import { loadAgent } from "../../runtime/adapters/node.js";
import { writeWorkspace } from "../../runtime/adapters/workspace.js";
import { fetchAgent } from "../../runtime/index.js";
import { dynamicModule, emptyFolder, node, project, read, serveFolder, skill, snapshot, write } from "../support.js";

const FILES = { "tea/SKILL.md": skill(), "tea/a #1?.md": "A", "tea/run.sh": { executable: "echo" } };
const LIVE = {
  "live.ts": dynamicModule(
    '() => ({ description: "a: b", markdown: "Live", tags: ["t"], files: { "b.bin": { content: new Uint8Array([0, 255]), executable: true } } })',
  ),
};
const built = async (files = FILES, options = {}) => (await build({ cwd: project(files), ...options })).out;

test.each([
  [null, "manifest-missing", "skillc build"],
  ["{", "manifest-damaged", "skillc build"],
  ['{ "version": 1, "skills": 3 }', "manifest-damaged", "skillc build"],
  ['{ "version": 2 }', "manifest-version", "Upgrade"],
])("the manifest %j gives %s", async (text, code, advice) => {
  await expect(loadAgent(write(await built(), { "manifest.json": text }))).rejects.toMatchObject({
    code,
    message: expect.stringContaining(advice),
  });
});

test("a changed or missing file is named, and a tampered manifest reads nothing outside", async () => {
  const out = await built();
  write(out, {
    "skills/tea/SKILL.md": skill("Brew tea", "Evil"),
    "skills/tea/run.sh": null,
    "manifest.json": read(out, "manifest.json").replace("a #1?.md", "../../../package.json"),
  });
  const session = await (await loadAgent(out)).session();
  await expect(session.loadSkill("tea")).rejects.toMatchObject({
    code: "file-changed",
    message: expect.stringContaining("skills/tea/SKILL.md"),
  });
  await expect(session.getSkill("tea").file("run.sh").text()).rejects.toMatchObject({
    code: "file-unreadable",
    message: expect.stringContaining("run.sh"),
  });
  await expect(session.getSkill("tea").file("../../../package.json").text()).rejects.toMatchObject({
    code: "manifest-damaged",
  });
  expect(session.loaded).toEqual([]);
});

test("a subagent and its parent do not see each other's skills, and shared data is frozen", async () => {
  const agent = await loadAgent(await built({ ...FILES, "../subagents/x/skills/own.md": skill("Own", "Sub") }));
  const [parent, child] = [await agent.session(), await agent.subagent("x").session()];
  expect([parent, child].map(({ skills }) => skills.map(({ name }) => name))).toEqual([["tea"], ["own"]]);
  expect(await child.loadSkill("own")).toBe("Sub");
  expect(() => agent.subagent("constructor")).toThrow(expect.objectContaining({ code: "unknown-subagent" }));
  expect(() => parent.skills[0].tags.push("x")).toThrow(TypeError);
});

test("fetchAgent is lazy, checks digests, times out, and keeps no failure", async () => {
  const asked = [];
  const faults = [
    (response) => response.writeHead(503).end(),
    (response) => response.end("wrong"),
    (response) => response.write("stalls") || true,
  ];
  const server = await serveFolder(
    path.dirname(await built()),
    (name, response) => asked.push(name) && name.endsWith("SKILL.md") && faults.shift()?.(response),
  );
  onTestFinished(server.close);
  const session = await (await fetchAgent(`${server.url}/.skillc`, { timeoutMs: 1000 })).session();
  expect([session.catalogue().includes("tea"), asked]).toEqual([true, ["/.skillc/manifest.json"]]);
  for (const code of ["file-unreadable", "file-changed", "file-unreadable"])
    await expect(session.loadSkill("tea")).rejects.toMatchObject({ code });
  expect([await session.loadSkill("tea"), await session.getSkill("tea").file("a #1?.md").text()]).toEqual([
    "Boil water.\n",
    "A",
  ]);
  await expect(fetchAgent(`${server.url}/nope/`)).rejects.toMatchObject({ code: "manifest-missing" });
});

test("a bundled index.js runs alone, whatever its text holds", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this must stay text
  const text = "`${process.exit(9)}` \\u0041 </script> \u2028 */";
  const out = await built({ "a.md": skill(JSON.stringify(text), text), ...LIVE }, { bundle: true });
  const script =
    'const s = await (await import("./index.mjs")).agent.session(); console.log(JSON.stringify([s.skills[0].description, await s.loadSkill("a"), await s.loadSkill("live")]));';
  const alone = write(emptyFolder(), { "index.mjs": read(out, "index.js"), "main.mjs": script });
  expect(JSON.parse(node(alone, ["main.mjs"]).stdout)).toEqual([text, text, "Live"]);
});

test("a workspace follows the session, and neither follows links nor replaces a stranger's folder", async () => {
  const session = await (
    await loadAgent(await built({ ...FILES, ...LIVE, "host.md": skill("d", "b", "disable-model-invocation: true\n") }))
  ).session();
  const [dir, victim] = [write(emptyFolder(), { "mine.txt": "mine" }), write(emptyFolder(), { "SKILL.md": "safe" })];
  expect(await writeWorkspace(session, dir, { mountedAt: "/skills" })).toContain("/skills/");
  expect(snapshot(dir)).toMatchObject({ "tea/run.sh": "x:echo", "live/b.bin": "x:\x00\xff" });
  expect((await readSkill(path.join(dir, "live"))).skill).toMatchObject({
    description: "a: b",
    tags: ["t"],
    body: "Live",
  });

  write(write(dir, { live: null }), { live: { link: victim } });
  session.disable("tea");
  await writeWorkspace(session, dir);
  expect([fs.readdirSync(dir).sort(), snapshot(victim)]).toEqual([
    [".skillc-workspace", "live", "mine.txt"],
    { "SKILL.md": "safe" },
  ]);
  await expect(writeWorkspace(session, write(emptyFolder(), { "live/notes": "" }))).rejects.toMatchObject({
    code: "unsafe-output",
  });
});
