import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import {
  brief,
  CLI,
  dynamicModule,
  emptyFolder,
  node,
  outputIn,
  project,
  read,
  skillModule,
  under,
  WITH_SKILLC,
  write,
} from "../../../support.js";

const saying = (expression, before) => dynamicModule(`() => ({ description: "d", markdown: ${expression} })`, before);
const NEEDS_URL = 'if (!process.env.DB_URL) throw new Error("DB_URL is not set");';
const MAIN = `import { agent } from "./.skillc/index.js";
console.log(await (await agent.session()).loadSkill("live"));`;

test.each([
  ["throws", { "live.ts": saying('"ok"', NEEDS_URL) }, "live.ts:2"],
  ["has a helper that throws", { "live.ts": saying('"ok"', 'import "../lib/env.js";') }, "agent/lib/env.ts:1"],
  ["imports a package that throws", { "live.ts": saying('"ok"', 'import "strict-env";') }, "live.ts:2"],
  ["exits", { "live.ts": saying('"ok"', "if (!process.env.DB_URL) process.exit(1);") }, "live.ts"],
  ["checks a copy", { "live.ts": saying('"ok"', "({ ...process.env }).DB_URL.length;") }, "live.ts:2"],
  ["is passed on", { "live.ts": 'export { default } from "../lib/live.js";' }, "agent/lib/live.ts:2"],
  [
    "is named first",
    {
      "live.ts": `import { defineDynamic as dynamic } from "eve/skills";\n${NEEDS_URL}
const live = dynamic(() => ({ description: "d", markdown: "ok" }));\nexport default live satisfies object;`,
    },
    "live.ts:2",
  ],
])("a dynamic module that %s without its secret builds, to the same bytes", async (_, modules, place) => {
  const cwd = project(
    { ...modules, "static.ts": skillModule("", 'import fs from "node:fs"; fs.appendFileSync("runs.log", "x");') },
    {
      "agent/lib/env.ts": NEEDS_URL,
      "agent/lib/live.ts": saying('"ok"', NEEDS_URL),
      "node_modules/strict-env/index.js": NEEDS_URL,
      "main.js": MAIN,
      ...WITH_SKILLC,
    },
  );
  const result = await build({ cwd, strict: true });
  expect(brief(result)).toEqual([`info dynamic-unchecked ${place}`]);
  expect(read(cwd, "runs.log")).toBe("x");
  expect(node(cwd, [CLI, "build", "--check"], { DB_URL: "set" })).toMatchObject({ status: 0, stderr: "" });
  expect(node(cwd, ["main.js"], { DB_URL: "set" }).stdout).toBe("ok\n");
});

test("a dynamic module builds without its file of secrets, and its late failure is not a static module's", async () => {
  const cwd = project({
    "a.ts": saying('"ok"', 'import fs from "node:fs"; setTimeout(() => fs.readFileSync("secrets/late"), 50);'),
    "b.ts": skillModule("", "await new Promise((go) => setTimeout(go, 200));"),
    "c.ts": saying('"ok"', 'import fs from "node:fs"; fs.readFileSync("secrets/key");'),
  });
  expect(brief(await compile({ cwd }))).toEqual(["info dynamic-unchecked c.ts:2"]);
});

test.each([
  ["a dynamic module that throws in any environment", saying('"ok"', 'throw new Error("boom");')],
  ["a dynamic module with a typo", saying('"ok"', "process.env.DB_URL ?? defualtUrl;")],
  ["a static module", skillModule("", NEEDS_URL)],
  [
    "a static module that quotes a dynamic one",
    `\n${NEEDS_URL}\nexport default { description: "d", markdown: \`\nvar a_default = defineDynamic(\n\` };`,
  ],
  ["a static module that also makes a dynamic one", skillModule("", `import "../lib/live.js"; ${NEEDS_URL}`)],
])("%s still fails the build", async (_, code) => {
  const cwd = project({ "a.ts": code }, { "agent/lib/live.ts": saying('"ok"') });
  expect(brief(await compile({ cwd }))).toEqual(["error module-failed a.ts:2"]);
});

test("a helper that fails for a static module fails the build, though a dynamic module shares it", async () => {
  const imports = 'import "../lib/env.js";';
  const cwd = project(
    { "a.ts": saying('"ok"', imports), "b.ts": skillModule("", imports) },
    { "agent/lib/env.ts": NEEDS_URL },
  );
  expect(brief(await compile({ cwd }))).toContain("error module-failed agent/lib/env.ts:1");
});

test("a package that throws is reported at the import, and for no other module", async () => {
  const cwd = project(
    { "a.ts": skillModule("", 'import "@acme/broken";'), "b.ts": skillModule("", 'import "fine";') },
    { "node_modules/@acme/broken/index.js": 'throw new Error("no licence");', "node_modules/fine/index.js": "" },
  );
  expect((await compile({ cwd })).diagnostics).toMatchObject([
    { code: "module-failed", file: "agent/skills/a.ts", line: 2, message: "Error: no licence" },
  ]);
});

test("a copy of the application's code is noted, and the agent's own helpers and data are not", async () => {
  const imports = 'import "../../src/db.js"; import "../lib/own.js"; import "../../src/data.json";';
  const cwd = project(
    { "live.ts": saying('"ok"', imports), "static.ts": skillModule("", imports) },
    { "src/db.ts": 'import "./pool.js";', "src/pool.ts": "", "src/data.json": "{}", "agent/lib/own.ts": "" },
  );
  expect((await compile({ cwd })).diagnostics).toMatchObject([
    {
      code: "dynamic-copy",
      file: "agent/skills/live.ts",
      message: expect.stringContaining("copy of src/db.ts, src/pool.ts,"),
      hint: expect.stringContaining("context"),
    },
  ]);
});

/** An application whose dynamic skill comes from a workspace package, which imports `units`. */
function workspace(files, manifest = {}) {
  const top = write(emptyFolder(), {
    ".git/HEAD": "",
    "shared/package.json": '{ "name": "shared", "exports": "./live.ts" }',
    "shared/live.ts": saying("units.text", 'import units from "units"; import "./own.js";'),
    "shared/own.ts": "",
    "app/package.json": JSON.stringify({ type: "module", ...manifest }),
    "app/agent/instructions.md": "Be brief.",
    "app/agent/skills/live.ts": 'export { default } from "shared";',
    "app/node_modules/shared": { link: "../../shared" },
    ...files,
  });
  return path.join(top, "app");
}

const units = (folder, text, code = "") =>
  under(`${folder}/node_modules`, {
    "units/index.js": `${code}\nexports.text = require("node:path").basename(require("words"));`,
    "words/index.js": `module.exports = "/${text}";`,
  });

/** Runs the output in another folder, with only these packages beside it. */
function deployed(cwd, packages = {}) {
  const target = write(emptyFolder(), { "main.mjs": MAIN, ...WITH_SKILLC, ...packages });
  fs.cpSync(path.join(cwd, ".skillc"), path.join(target, ".skillc"), { recursive: true });
  return node(target, ["main.mjs"]).stdout;
}

test.each([
  ["installed beside it", units("shared", "theirs"), {}],
  ["hoisted to the workspace's root", units(".", "theirs"), {}],
  [
    "in another version than the application's",
    { ...units("shared", "theirs"), ...units("app", "ours") },
    { units: "2" },
  ],
])("a workspace package's dependency, %s, is compiled in", async (_, files, dependencies) => {
  const cwd = workspace(files, { dependencies });
  expect(brief(await build({ cwd }))).toEqual([]);
  expect(deployed(cwd)).toBe("theirs\n");
  expect(JSON.stringify(outputIn(cwd))).not.toMatch(/node_modules|\.\.\//);
});

test("one that the application depends on too is shared with it", async () => {
  const cwd = workspace(units(".", "at build"), { dependencies: { units: "1" } });
  expect(brief(await build({ cwd }))).toEqual([]);
  expect(deployed(cwd, units(".", "deployed"))).toBe("deployed\n");
});

test.each([
  'if (process.env.NATIVE) require("./addon.node");',
  'require("node:fs").existsSync(__dirname + "/data");',
  "if (process.env.PLUGIN) require(process.env.PLUGIN);",
])("one that cannot be moved, with %s, is left out with a warning", async (code) => {
  const files = { ...units("shared", "theirs", code), "shared/node_modules/units/addon.node": "" };
  const cwd = workspace(files);
  expect(brief(await build({ cwd }))).toEqual(["warning undeployed-package ../shared/live.ts:2"]);
  expect(deployed(cwd, units(".", "added"))).toBe("added\n");
});

test.each([
  ["devDependencies", ["info unlisted-package live.ts:2"]],
  ["dependencies", []],
])("a dynamic module's package in %s gives %j", async (key, expected) => {
  const cwd = project(
    { "live.ts": saying("units.text", 'import units from "units";'), "static.ts": skillModule("", 'import "units";') },
    { "package.json": JSON.stringify({ [key]: { units: "1" } }), ...units(".", "ours") },
  );
  expect(brief(await compile({ cwd }))).toEqual(expected);
});
