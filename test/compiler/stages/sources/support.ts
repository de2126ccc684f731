import fs from "node:fs";
import path from "node:path";
import { skillcWithEnv } from "../../../cli.js";
import { emptyFolder, project, read, skill, snapshot, under, upstream } from "../../../support.js";

export const collection = (files = {}) =>
  upstream({
    "README.md": "# Skills",
    ...under("skills", {
      "a/SKILL.md": skill("Skill a", "Body a\n"),
      "a/scripts/run.sh": { executable: "echo a\r\n" },
      "b/SKILL.md": skill("Skill b", "Body b\n"),
      "c/SKILL.md": skill("Skill c", "Body c\n"),
    }),
    ...files,
  });

/** A project on a machine of its own: `run` is the CLI with a cache that starts empty. */
export function user(cwd = project(), env = {}) {
  const cache = emptyFolder();
  const runWith = (more, ...args) => skillcWithEnv({ SKILLC_CACHE_DIR: cache, ...env, ...more }, cwd, ...args);
  const run = (...args) => runWith({}, ...args);
  async function json(...args) {
    const { status, stdout } = await run(...args, "--format", "json");
    return { status, ...JSON.parse(stdout) };
  }
  const manifest = () => JSON.parse(read(cwd, ".skillc/manifest.json"));
  return {
    cwd,
    cache,
    run,
    runWith,
    json,
    manifest,
    lock: () => read(cwd, "skillc.lock"),
    /** All that a failed command must leave alone. */
    state: () => Object.entries(snapshot(cwd)).filter(([name]) => !name.startsWith(".git/")),
    /** Builds, and gives the names of the root agent's skills. */
    async built() {
      const { status, stderr } = await run("build");
      if (status !== 0) throw new Error(stderr);
      return manifest().skills.map(({ name }) => name);
    },
    forget: () => fs.rmSync(path.join(cache, "git"), { recursive: true }),
  };
}
