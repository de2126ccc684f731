import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { timed } from "./measure.js";

/** A folder where eve and deepagents are installed. Without it, there are no peers. */
export const PEERS = process.env.SKILLC_BENCH_PEERS;

const env = { EVE_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1", LANGSMITH_TRACING: "false" };
const OFFLINE = 'globalThis.fetch = () => Promise.reject(new Error("offline"));';

/** eve's compile step, on a copy of the project. It needs Node 24. */
export function eveCompile(project, copy) {
  cpSync(path.join(project, "agent"), path.join(copy, "agent"), { recursive: true });
  cpSync(path.join(project, "package.json"), path.join(copy, "package.json"));
  symlinkSync(path.join(PEERS, "node_modules"), path.join(copy, "node_modules"));
  const settings = '{ model: "openai/offline", modelContextWindowTokens: 200000 }';
  writeFileSync(
    path.join(copy, "agent/agent.ts"),
    `import { defineAgent } from "eve";\nexport default defineAgent(${settings});\n`,
  );
  const compiler = pathToFileURL(path.join(PEERS, "node_modules/eve/dist/src/compiler/compile-agent.js"));
  const script = `${OFFLINE} await (await import("${compiler}")).compileAgent({ startPath: process.cwd() });`;
  return timed(["--input-type=module", "-e", script], { cwd: copy, env }).milliseconds;
}

/** deepagents scans the skill folder at every start. */
export function deepagentsStart(project) {
  const script = `${OFFLINE}
const { listSkills } = await import("deepagents");
const [first] = listSkills({ projectSkillsDir: ${JSON.stringify(path.join(project, "agent/skills"))} });
process.getBuiltinModule("fs").readFileSync(first.path);`;
  return timed(["--input-type=module", "-e", script], { cwd: PEERS, env }).milliseconds;
}
