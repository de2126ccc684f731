import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { emptyFolder, node, snapshot, write } from "../support.js";
import { eventually, run, start } from "./application.js";
import { docsFile, MODULES, PACKED_CLI, sampleProject } from "./sample.js";

const VITE = path.join(MODULES, "vite/bin/vite.js");

const SERVERS = {
  "vite preview"(cwd) {
    write(cwd, {
      "index.html": "<p>Shop</p>",
      "vite.config.js": 'export default { preview: { host: "127.0.0.1", port: process.env.PORT } };',
    });
    expect(run(cwd, VITE, "build").status).toBe(0);
    return start(cwd, VITE, "preview");
  },
  Express: (cwd) => start(write(cwd, { "site.js": docsFile("site.js") }), "site.js"),
};

test.each(Object.keys(SERVERS))("the skills CLI installs an exported site from behind %s", async (name) => {
  const cwd = write(sampleProject(), { [`agent/skills/tea/${"a-long-folder/".repeat(9)}file.md`]: "deep" });
  expect(node(cwd, [PACKED_CLI, "export", "public"]).status).toBe(0);
  const server = await SERVERS[name](cwd);
  await eventually(() => fetch(server.url));
  const target = emptyFolder();
  const env = { ...process.env, HOME: emptyFolder(), DO_NOT_TRACK: "1", DISABLE_TELEMETRY: "1" };
  const args = ["add", server.url, "--skill", "*", "--agent", "claude-code", "--yes", "--copy"];
  await promisify(execFile)(process.execPath, [path.join(MODULES, ".bin/skills"), ...args], { cwd: target, env });

  // The installer drops executable bits.
  const contents = (folder) =>
    Object.fromEntries(Object.entries(snapshot(folder)).map(([name, text]) => [name, text.replace(/^x:/, "")]));
  const siblings = Object.entries(contents(path.join(cwd, "agent/skills/tea"))).map(([name, text]) => [
    `tea/${name}`,
    text,
  ]);
  expect(contents(path.join(target, ".claude/skills"))).toEqual({
    ...Object.fromEntries(siblings),
    "tea/SKILL.md":
      '---\nname: "tea"\ndescription: "Brew tea"\nmetadata:\n  team.name: "drinks"\n---\n\nRead references/heat.md.\n',
    "flat/SKILL.md": '---\nname: "flat"\ndescription: "A flat skill"\n---\n\nA flat skill\n',
    "module/SKILL.md": '---\nname: "module"\ndescription: "A module"\n---\n\nBody',
  });
});
