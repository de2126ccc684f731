import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { build } from "../../../../compiler/index.js";
import { skillcJson } from "../../../cli.js";
import {
  commitAll,
  config,
  dynamicModule,
  emptyFolder,
  git,
  installed,
  node,
  project,
  prose,
  read,
  skill,
  skillModule,
  WITH_SKILLC,
  write,
} from "../../../support.js";

// In a process of its own, since Node would keep the first version of a package that a dynamic module imports.
const SESSION = `import { loadAgent } from "skillc/node";
const session = await (await loadAgent(process.argv[1])).session();
const seen = { prompt: session.systemPrompt() };
for (const { name } of session.skills) {
  seen[name] = await Promise.all(session.getSkill(name).files.map(async (file) => [file.path, await file.text()]));
}
console.log(JSON.stringify(seen));`;

function start(isCommitted) {
  const upstream = write(emptyFolder(), { "t0.md": skill("T0", prose(10)), "t1.md": skill("T1", prose(11)) });
  commitAll(upstream);
  const versions = { gives: 1, imported: 1, deployed: 1, unused: 1 };
  const cwd = project(
    {
      ...Object.fromEntries(
        [0, 1, 2].flatMap((n) => [
          [`own/s${n}/SKILL.md`, skill(`S${n}`, prose(n))],
          [`own/s${n}/a.md`, `File ${n}`],
        ]),
      ),
      "module.ts": skillModule(
        "markdown: text + rule,",
        'import { text } from "imported"; import { rule } from "../lib/rule.js";',
      ),
      "live.ts": dynamicModule('() => ({ description: "d", markdown: text })', 'import { text } from "deployed";'),
    },
    {
      "agent/lib/rule.ts": 'export const rule = "0";',
      ".gitignore": `node_modules\n${isCommitted ? "" : ".skillc\n"}`,
      ...config({ skillDirs: ["node_modules/gives/skills", "team"] }),
      ...installed(versions),
      ...WITH_SKILLC,
    },
  );
  commitAll(cwd);
  git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", upstream, "team");
  return { cwd, versions };
}

function pick(cwd, folder, n) {
  const names = fs.readdirSync(path.join(cwd, folder)).filter((name) => name !== ".git");
  return names.length > 1 ? path.join(folder, names[n % names.length]) : undefined;
}

const append = (cwd, file, n) => write(cwd, { [file]: `${read(cwd, file)}\nLine ${n}` });
const own =
  (change) =>
  ({ cwd }, n) => {
    const folder = pick(cwd, "agent/skills/own", n);
    if (folder) change(cwd, folder, n);
  };
const inSubmodule =
  (change) =>
  ({ cwd }, n) => {
    const file = pick(cwd, "team", n);
    if (file) change(cwd, file, n);
    commitAll(path.join(cwd, "team"));
  };
const update =
  (name) =>
  ({ cwd, versions }) =>
    write(cwd, installed(Object.assign(versions, { [name]: versions[name] + 1 })));

const STEPS = {
  edit: own((cwd, folder, n) => append(cwd, `${folder}/SKILL.md`, n)),
  editFile: own((cwd, folder, n) => append(cwd, `${folder}/a.md`, n)),
  rename: own((cwd, folder) => fs.renameSync(path.join(cwd, folder), path.join(cwd, `${folder}x`))),
  remove: own((cwd, folder) => write(cwd, { [folder]: null })),
  editPrompt: ({ cwd }, n) => append(cwd, "agent/instructions.md", n),
  editHelper: ({ cwd }, n) => write(cwd, { "agent/lib/rule.ts": `export const rule = "${n}";` }),
  editSubmodule: inSubmodule(append),
  removeInSubmodule: inSubmodule((cwd, file) => write(cwd, { [file]: null })),
  updateGives: update("gives"),
  updateImported: update("imported"),
  updateDeployed: update("deployed"),
  // These two touch no input of the build.
  updateUnused: update("unused"),
  editReadme: ({ cwd }, n) => write(cwd, { "README.md": String(n) }),
};
const HARMLESS = ["updateUnused", "editReadme"];

test.each([false, true])(
  "no history gives a false all-clear, or a false alarm (output committed: %s)",
  async (isCommitted) => {
    const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(99));
    const harmless = fc.tuple(fc.constantFrom(...HARMLESS), fc.nat(99));
    const commit = fc.array(fc.oneof({ arbitrary: step, weight: 4 }, harmless), { minLength: 1, maxLength: 2 });
    const outcomes = new Set();
    await fc.assert(
      fc.asyncProperty(
        fc.array(commit, { minLength: 5, maxLength: 5 }),
        fc.infiniteStream(fc.boolean()),
        async (commits, isFarBack) => {
          const repository = start(isCommitted);
          const { cwd } = repository;
          async function release() {
            const { out } = await build({ cwd });
            commitAll(cwd);
            return JSON.parse(node(cwd, ["--input-type=module", "-e", SESSION, out]).stdout);
          }
          const sessions = [await release()];
          for (const [index, steps] of commits.entries()) {
            for (const [name, n] of steps) STEPS[name](repository, n);
            sessions.push(await release());
            const back = index > 0 && isFarBack.next().value ? 2 : 1;
            const [before, after] = [sessions.at(-1 - back), sessions.at(-1)];
            const { changes } = await skillcJson(cwd, "diff", "--against", `HEAD~${back}`);
            const isUncertain = changes.some(({ kind }) => kind === "baseline-uncertain");
            const differing = Object.keys({ ...before, ...after }).filter(
              (key) => !isDeepStrictEqual(before[key], after[key]),
            );
            const named = changes.flatMap(({ skill, from, exposure }) => [
              skill,
              from,
              exposure === "always" && "prompt",
            ]);
            // An uncertainty excuses only what comes from a package.
            const excused = isUncertain ? ["p", "module", "live"] : [];
            expect(differing.filter((key) => !named.includes(key) && !excused.includes(key))).toEqual([]);
            const taken = commits.slice(index + 1 - back, index + 1).flat();
            if (taken.every(([name]) => HARMLESS.includes(name))) expect(changes).toEqual([]);
            outcomes.add(isUncertain ? "uncertain" : changes.length > 0 ? "changed" : "same");
          }
        },
      ),
      { seed: 11, numRuns: 6 },
    );
    expect([...outcomes].sort()).toEqual(["changed", "same", "uncertain"]);
  },
  240_000,
);
