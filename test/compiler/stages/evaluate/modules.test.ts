import path from "node:path";
import { expect, test } from "vitest";
import { build, compile } from "../../../../compiler/index.js";
import { loadAgent } from "../../../../runtime/adapters/node.js";
import { skillc, skillcJson } from "../../../cli.js";
import { brief, config, dynamicModule, project, read, skill, skillModule, snapshot, write } from "../../../support.js";

const bodies = async (cwd) => {
  const result = await build({ cwd });
  expect(brief(result)).toEqual([]);
  const session = await (await loadAgent(result.out)).session();
  return Promise.all(session.skills.map(({ name }) => session.loadSkill(name)));
};
const using = (imports, text = "text") => `${imports}\nexport default { description: "d", markdown: ${text} };\n`;

test("each module and their shared helper run once per build, and never in the runtime", async () => {
  const log = (name) => `import { appendFileSync } from "node:fs"; appendFileSync("runs.log", "${name} ");`;
  const cwd = project(
    {
      "a.ts": skillModule("", `import "../lib/shared.js"; ${log("a")}`),
      "b.ts": skillModule("", `import "../lib/shared"; ${log("b")}`),
    },
    { "agent/lib/shared.ts": log("shared"), "package.json": '{ "sideEffects": false }' },
  );
  expect(await bodies(cwd)).toEqual(["Body", "Body"]);
  expect(read(cwd, "runs.log")).toBe("shared a b ");
  await bodies(cwd);
  expect(read(cwd, "runs.log")).toBe("shared a b shared a b ");
  expect(JSON.stringify(snapshot(path.join(cwd, ".skillc")))).not.toContain("runs.log");
});

test.each(["module", "commonjs"])("every way to import works in a %s project", async (type) => {
  const modules = {
    "alias.ts": using('import { text } from "@/text";'),
    "await.mts": using('const text = await Promise.resolve("ok");'),
    "cjs.cjs":
      'const { defineSkill } = require("eve/skills");\nmodule.exports = defineSkill({ description: "d", content: require("old") });',
    "computed.ts": using(
      'const é = "é", name = ["..", "lib", "late.ts"].join("/"); const { text } = await import(name);',
    ),
    "computed-url.ts": using('\nconst { text } = await import(new URL("../lib/late.ts", import.meta.url).href);'),
    "cts.cts": using('import { text } from "../lib/text";'),
    "dirname.cjs":
      'module.exports = { description: "d", markdown: require("fs").readFileSync(__dirname + "/../lib/a.md", "utf8") };',
    "imports.js": using('import { text } from "#lib/text.js";'),
    "imports-bare.ts": using('import { text } from "#lib/text";'),
    "json.ts": using('import data from "../lib/a.json" with { type: "json" };', "data.text"),
    "meta.mjs": `#!/usr/bin/env node\n${using('import { readFileSync } from "node:fs";', 'readFileSync(new URL("../lib/a.md", import.meta.url), "utf8")')}`,
    "npm.ts": using('import { text } from "modern";'),
    "quoted.ts": using('const text = "import.meta.url".length === 15 ? "ok" : "rewritten";'),
    "raw.ts": using('import text from "../lib/a.md?raw";'),
    "workspace.ts": using('import { text } from "@team/words";'),
  };
  const TEXT = 'export const text: string = "ok";';
  const cwd = project(modules, {
    "package.json": JSON.stringify({ type, imports: { "#*": "./agent/*" } }),
    "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./agent/lib/*"] } } }',
    "agent/lib/text.ts": TEXT,
    "agent/lib/late.ts": TEXT,
    "agent/lib/a.md": "ok",
    "agent/lib/a.json": '{ "text": "ok" }',
    "node_modules/old/index.js": 'module.exports = require("path").basename("/ok");',
    "node_modules/modern/package.json": '{ "type": "module", "exports": { "module": "./no.js", "import": "./i.js" } }',
    "node_modules/modern/i.js": 'export const text = import.meta.url.endsWith("modern/i.js") && "ok";',
    "packages/words/package.json": '{ "exports": "./i.ts" }',
    "packages/words/i.ts": TEXT,
    "node_modules/@team/words": { link: "../../packages/words" },
  });
  expect(await bodies(cwd)).toEqual(Object.keys(modules).map(() => "ok"));
});

test("eve's helpers are ours, and its other exports come from the installed eve", async () => {
  const cwd = project({ "a.ts": using('import { defineSkill, extra } from "eve/skills"; defineSkill;', "extra") });
  expect((await compile({ cwd })).diagnostics).toMatchObject([
    { code: "module-not-found", line: 1, message: expect.stringContaining('"extra"') },
  ]);
  write(cwd, {
    "node_modules/eve/package.json": '{ "type": "module", "exports": { ".": "./no.js", "./skills": "./skills.js" } }',
    "node_modules/eve/skills.js": 'export const extra = "from eve";',
    "node_modules/eve/no.js": 'throw new Error("loaded for nothing");',
    "agent/skills/b.ts": skillModule().replace('"skillc"', '"eve"'),
  });
  expect(await bodies(cwd)).toEqual(["from eve", "Body"]);
});

test("every faulty module is reported in one run, at the author's line", async () => {
  const cwd = project(
    {
      "a-syntax.ts": "\nconst é = ;",
      "b-throws.ts": '\n\nthrow new Error("boom");',
      "c-import.ts": '\nimport "./missing.js";',
      "d-no-default.ts": "export const a = 1;",
      "e-shape.ts": '\nexport default "text";',
      "f-key.ts": skillModule("tgas: [],"),
      "g-helper.ts":
        'import { defineInstructions } from "skillc";\nexport default defineInstructions({ markdown: "x" });',
      "h-hang.ts": "for (;;);",
      "i-await.ts": "await new Promise(() => {}); export {};",
      "j-exit.ts": "process.exit(0);",
      "k-deep.ts": 'import { fail } from "../lib/fail.js";\nfail();',
      "l-function.ts": skillModule("license: () => 1,"),
      "m-event.ts": dynamicModule('{ events: {\n"turn.start": () => null } }'),
      "n-rejects.ts": skillModule("", 'Promise.reject(new Error("late"));'),
      "o-fine.ts": skillModule(),
    },
    { "agent/lib/fail.ts": "export function fail(): void {\n  missing();\n}", ...config({ moduleTimeoutMs: 1500 }) },
  );
  const result = await compile({ cwd });
  expect(brief(result)).toEqual([
    "error module-failed agent/lib/fail.ts:2",
    "error module-syntax a-syntax.ts:2",
    "error module-failed b-throws.ts:3",
    "error module-not-found c-import.ts:2",
    "error invalid-definition d-no-default.ts:1",
    "error invalid-definition e-shape.ts:2",
    "error invalid-definition f-key.ts:6",
    "error invalid-definition g-helper.ts:2",
    "error module-stalled h-hang.ts",
    "error module-stalled i-await.ts",
    "error module-stalled j-exit.ts",
    "error invalid-definition l-function.ts:6",
    "error invalid-definition m-event.ts:4",
    "error module-failed n-rejects.ts:2",
  ]);
  expect(result.diagnostics[1].column).toBe(11);
  expect(result.diagnostics[6].message).toBe('Unknown key "tgas". Did you mean "tags"?');
});

test.each([
  '"/a": ""',
  '"../a": ""',
  '"a/../../b": ""',
  '"C:/a": ""',
  '"a\\\\b": ""',
  '"SKILL.md": ""',
  '"skill.md": ""',
  'a: "", "a/b": ""',
  "a: 1",
  'a: { content: "", exec: true }',
])("files: { %s } is refused", async (files) => {
  const { diagnostics } = await compile({ cwd: project({ "a.ts": skillModule(`files: { ${files} },`) }) });
  expect(diagnostics.map(({ code }) => code)).toEqual(["invalid-definition"]);
});

test("a timer and printing neither hold up the build nor spoil its JSON", async () => {
  const cwd = project({
    "a.ts": skillModule("", 'setInterval(() => {}, 100); console.log("hello"); process.send?.("x");'),
  });
  expect(await skillcJson(cwd, "build")).toMatchObject({ status: 0, ok: true, skills: 1 });
});

test("Markdown and TypeScript errors come in one run, and the output stays", async () => {
  const cwd = project({ "good.md": skill() });
  await skillc(cwd, "build");
  const before = snapshot(path.join(cwd, ".skillc"));
  write(path.join(cwd, "agent/skills"), {
    "good.md": skill("Changed"),
    "a/SKILL.md": "---\nname: a\n---\nBody",
    "b/SKILL.md": "---\ndescription: d\ntags: [a\n---\nBody",
    "c.ts": "const a = 1;\nexport default defineSkil({});",
  });
  const { status, stderr } = await skillc(cwd, "build");
  expect(status).toBe(1);
  expect(stderr).toMatchInlineSnapshot(`
    "agent/skills/a/SKILL.md:1:1: error: This skill has no description, so the model cannot tell when to load it. [missing-description]
         1 | ---
           | ^
      fix: Add \`description: Use when …\` to the frontmatter, between two --- lines at the top.

    agent/skills/b/SKILL.md:3:7: error: The frontmatter is not valid YAML: unexpected end of the stream within a flow collection. [invalid-frontmatter]
         3 | tags: [a
           |       ^
      fix: Indent with spaces, close every quote and bracket, and put a value that holds a colon in quotes.

    agent/skills/c.ts:2:8: error: ReferenceError: defineSkil is not defined [module-failed]
         2 | export default defineSkil({});
           |        ^
      fix: This was thrown while the build ran agent/skills/c.ts. Correct the code, or set the variables that it reads.

    Errors: 1 missing-description, 1 invalid-frontmatter, 1 module-failed.

    Build failed: 3 errors. .skillc is untouched.
    "
  `);
  expect(snapshot(path.join(cwd, ".skillc"))).toEqual(before);
});

test("dynamic.js holds only dynamic modules, no absolute path, and packages by name", async () => {
  const cwd = project(
    {
      "static.ts": skillModule('license: "STATIC-ONLY",'),
      "live.ts": dynamicModule(
        '() => ({ description: "d", markdown: text + old })',
        'import { text } from "pkg"; import old from "../lib/old.cjs"; console.assert(import.meta.url);',
      ),
      "quotes.ts": dynamicModule('() => ({ description: "d", markdown: "import.meta.url" })'),
    },
    {
      "node_modules/pkg/index.js": 'exports.text = "from pkg";',
      "agent/lib/old.cjs": 'module.exports = require("node:path").sep;',
    },
  );
  const result = await build({ cwd });
  expect(brief(result)).toEqual(["warning dynamic-location live.ts:2"]);
  expect(read(result.out, "dynamic.js")).not.toMatch(new RegExp(`STATIC-ONLY|${cwd}|from pkg`));
  const load = ["inspect", "live"];
  expect((await skillc(cwd, ...load)).stdout).toBe("from pkg/\n");
  write(cwd, { "node_modules/pkg": null });
  expect(await skillc(cwd, "serve", "--from", ".skillc")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("'pkg'"),
  });
});

test.each([
  ["its own place", "export const text = import.meta.url.endsWith('/lib/text.ts') ? 'ok' : 'moved';", {}],
  [
    "a package",
    'export { text } from "pkg";',
    { "node_modules/pkg/index.js": "exports.text = __filename.endsWith('index.js') ? 'ok' : 'bundled';" },
  ],
  [
    "a package by the paths of tsconfig.json",
    'export { text } from "pkg";',
    {
      "tsconfig.json": '{ "compilerOptions": { "paths": { "*": ["./node_modules/*"] } } }',
      "node_modules/pkg/index.js": "exports.text = module.paths ? 'ok' : 'bundled';",
    },
  ],
  ["top-level await", 'export const text = await Promise.resolve("ok");', {}],
  ["strict mode", 'export const text = (function () { return this; })() === undefined ? "ok" : "sloppy";', {}],
  [
    "an import that it builds at run time",
    `export const text = (await new Function("name", "return imp" + "ort(name)")("node:path")).basename("a/ok");`,
    {},
  ],
  ["code as text", 'import raw from "./ok.ts?raw"; export const text = raw;', { "agent/lib/ok.ts": "ok" }],
  [
    "a variable",
    'import all from "skillc/variables"; export const { text } = all;',
    config({ variables: { text: "ok" } }),
  ],
])("a plain module works with a helper that needs %s", async (_, helper, others) => {
  const cwd = project(
    { "a.ts": using('import { text } from "../lib/text.js";') },
    { "agent/lib/text.ts": helper, ...others },
  );
  expect(await bodies(cwd)).toEqual(["ok"]);
});
