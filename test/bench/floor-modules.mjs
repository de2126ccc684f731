// The least work of a build with modules: bundle them without plugins, run them in a child process, then hash and write
// what they return. It validates nothing, and has no CLI to load.
const { mkdirSync, readdirSync, writeFileSync } = process.getBuiltinModule("node:fs");
const path = process.getBuiltinModule("node:path");

const CHILD = `process.once("message", async (code) => {
  const bundle = await import("data:text/javascript;base64," + Buffer.from(code).toString("base64"));
  process.send(bundle.default, () => process.exit());
});`;
const stdio = ["ignore", "inherit", "inherit", "ipc"];
const child = process
  .getBuiltinModule("node:child_process")
  .spawn(process.execPath, ["-e", CHILD], { stdio, serialization: "advanced" });

const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);
const files = readdirSync("agent/skills");
const imports = files.map((file, index) => `import m${index} from "./agent/skills/${file}";`).join("");
const { outputFiles } = await require("esbuild").build({
  stdin: { contents: `${imports} export default [${files.map((_, index) => `m${index}`)}];`, resolveDir: "." },
  alias: { "eve/skills": path.join(import.meta.dirname, "node_modules/skillc/dist/helpers.js") },
  bundle: true,
  format: "esm",
  write: false,
});
child.send(outputFiles[0].text);
const skills = await new Promise((resolve) => child.once("message", resolve));

const hashes = {};
for (const [index, skill] of skills.entries()) {
  for (const [name, content] of Object.entries({ "SKILL.md": skill.content, ...skill.files })) {
    const file = path.join(process.argv[2], `${index}`, name);
    hashes[file] = process.getBuiltinModule("node:crypto").hash("sha256", content);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
}
writeFileSync(path.join(process.argv[2], "hashes.json"), JSON.stringify(hashes));
