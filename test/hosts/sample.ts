import fs from "node:fs";
import path from "node:path";
import { MockLanguageModelV3 } from "ai/test";
import MarkdownIt from "markdown-it";
import { build } from "skillc/compiler";
import { loadAgent } from "skillc/node";
import { config, dynamicModule, project, REPOSITORY, read, skill, skillModule, write } from "../support.js";

export const MODULES = path.join(import.meta.dirname, "node_modules");
export const PACKED_CLI = path.join(MODULES, "skillc/dist/cli.cjs");
export const WITH_HOSTS = { node_modules: { link: MODULES } };
export const LOGO = Buffer.from([137, 80, 78, 71, 0, 255]);

export const sampleProject = () =>
  project(
    {
      "tea/SKILL.md": skill("Brew tea", "Read references/heat.md.\n", "metadata:\n  team:\n    name: drinks\n"),
      "tea/references/heat.md": "Use 75 degrees.",
      "tea/references/é #1.csv": "\ufeffa,b\r\n",
      "tea/scripts/run.sh": { executable: "echo hi\n" },
      "tea/logo.png": LOGO,
      "flat.md": "A flat skill\n",
      "module.ts": skillModule(),
      "live.ts": dynamicModule(
        '({ session }) => session.auth.current && { description: "Yours", markdown: "For " + session.auth.current.principalId }',
        'console.log("noise");',
      ),
    },
    WITH_HOSTS,
  );

export const sampleAgent = async () => loadAgent((await build({ cwd: sampleProject() })).out);

/** The steps of every mock model. It may take one only when it has been shown what leads to it. */
export function nextStep(everythingSeen) {
  const seen = JSON.stringify(everythingSeen);
  if (seen.includes("Use 75 degrees.")) return { answer: "75" };
  if (seen.includes("- references/heat.md"))
    return { id: "2", tool: "read_skill_file", input: { name: "tea", path: "references/heat.md" } };
  if (seen.includes("**tea**: Brew tea"))
    return { id: "1", tool: /call `(\w+)`/.exec(seen)[1], input: { name: "tea" } };
  throw new Error(`The model saw no catalogue: ${seen}`);
}

/** A model for the AI SDK. `step` gets the prompt and the tools, and gives an `answer` or a tool call. */
export const mockModel = (step) =>
  new MockLanguageModelV3({
    async doGenerate({ prompt, tools }) {
      const { answer, id, tool, input } = step(prompt, tools);
      const part = answer
        ? { type: "text", text: answer }
        : { type: "tool-call", toolCallId: id, toolName: tool, input: JSON.stringify(input) };
      return {
        content: [part],
        finishReason: { unified: answer ? "stop" : "tool-calls" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  });

export const DOCS = [".", "docs"].flatMap((folder) =>
  fs
    .readdirSync(path.join(REPOSITORY, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => path.posix.join(folder, name)),
);

/** Every fenced block, in page order. It has a `file` if its first line is a comment such as `// ask.mjs`. */
export const BLOCKS = DOCS.flatMap((page) =>
  new MarkdownIt()
    .parse(read(REPOSITORY, page), {})
    .filter(({ type }) => type === "fence")
    .map(({ info: language, content: code, map }) => {
      const file = /^\/\/ (\S+\.\w+)\n/.exec(code)?.[1];
      return { page, place: `${page}:${map[0] + 1}`, language, code, file };
    }),
);

/** The one block of a page that contains `marker`. Pass two literals: snippets.test.ts takes the call as coverage. */
export function snippet(page, marker) {
  const found = BLOCKS.filter((block) => block.page === page && block.code.includes(marker));
  if (found.length !== 1) throw new Error(`${found.length} blocks of ${page} contain ${marker}`);
  return found[0].code;
}

export const docsFile = (name) => BLOCKS.find(({ file }) => file === name).code;

export const importFromDocs = (name) =>
  import(path.join(write(import.meta.dirname, { [`.examples/${name}`]: docsFile(name) }), ".examples", name));

/** Copies the example agent into a project. A config that is there already gets the example's variables. */
export function withExample(cwd) {
  fs.cpSync(path.join(REPOSITORY, "agent"), path.join(cwd, "agent"), { recursive: true });
  return withExampleVariables(cwd);
}

export function withExampleVariables(cwd) {
  const [example, own] = [REPOSITORY, cwd].map((folder) => path.join(folder, "skillc.config.json"));
  const settings = fs.existsSync(own) ? JSON.parse(read(own)) : {};
  return write(
    cwd,
    config({ ...settings, variables: { ...JSON.parse(read(example)).variables, ...settings.variables } }),
  );
}
