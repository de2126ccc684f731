import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

const VOCABULARY =
  "refund order customer verify policy escalate ticket invoice account check the a before after confirm record shipping warranty review when";

const DIRECTIVES = `<!-- skillc:include ../../lib/tone.md -->
<!-- skillc:if region == "eu" -->
Mention the right of withdrawal.
<!-- skillc:endif -->
Refund up to {{skillc:limit}}.

`;

/**
 * Writes a synthetic project, the same every time. Each skill has a 5 KB body and three small siblings, each in a
 * folder of its own. Modules have the same content, and share one helper. `renamed` gives each packaged skill another
 * name, and edits its description and body. `profiles` adds three profiles to the default, and gives every packaged
 * skill an include, a condition and a variable, so that no two profiles share a SKILL.md. One leaves a skill out.
 */
export function writeWorkload(root, { packaged = 0, modules = 0, renamed = false, profiles = false }) {
  const words = VOCABULARY.split(" ");
  let seed = 1;
  const prose = (length) => {
    const parts = [];
    for (let size = 0; size < length; size += parts.at(-1).length) {
      seed = (seed * 48271) % 2147483647;
      parts.push(words[seed % words.length] + ((parts.length + 1) % 14 === 0 ? ".\n" : " "));
    }
    return `${parts.join("").trim()}\n`;
  };
  const put = (name, text) => {
    const file = path.join(root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
  };
  const skill = (index) => ({
    body: prose(5000),
    description: `Use when handling case ${index}, ${prose(100).trim().replaceAll("\n", " ")}`,
    files: {
      "references/guide.md": prose(600),
      "scripts/run.py": `print(${index})\n`,
      "assets/data.json": JSON.stringify({ i: index, text: prose(200) }),
    },
  });

  put("package.json", JSON.stringify({ name: "workload", private: true, type: "module" }));
  put("agent/instructions.md", "You are a support agent.\n");
  const directives = profiles ? DIRECTIVES : "";
  if (profiles) {
    const variant = (region, limit) => ({ variables: { region, limit } });
    const others = {
      us: variant("us", 60),
      uk: variant("uk", 70),
      jp: { ...variant("jp", 80), exclude: ["skill-1/**"] },
    };
    put("skillc.config.json", JSON.stringify({ ...variant("eu", 50), profiles: others }));
    put("agent/lib/tone.md", prose(300));
  }
  for (let index = 0; index < packaged; index++) {
    const { body, description, files } = skill(index);
    const [name, edit] = renamed ? [`moved-${index}`, " again"] : [`skill-${index}`, ""];
    const head = `---\nname: ${name}\ndescription: ${description}${edit}\n---\n\n# Case ${index}${edit}\n\n`;
    const all = { "SKILL.md": `${head}Read [the guide](references/guide.md).\n\n${directives}${body}`, ...files };
    for (const [file, text] of Object.entries(all)) put(`agent/skills/${name}/${file}`, text);
  }
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is source code
  if (modules > 0) put("agent/lib/policy.ts", "export const limit = (n: number): string => `Limit ${n}: 200.\\n`;\n");
  for (let index = 0; index < modules; index++) {
    const [body, description, files] = Object.values(skill(index)).map((value) => JSON.stringify(value));
    const imports = 'import { defineSkill } from "eve/skills";\nimport { limit } from "../lib/policy.js";\n';
    const definition = `{ description: ${description}, content: limit(${index}) + ${body}, files: ${files} }`;
    put(`agent/skills/module-${index}.ts`, `${imports}export default defineSkill(${definition});\n`);
  }
}

export function commitAll(cwd) {
  const settings = ["user.name=Bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((each) => ["-c", each]);
  // A clone has its objects in a pack.
  for (const command of ["init -q", "add -A", "commit -qm Skills", "repack -adq"])
    execFileSync("git", [...settings, ...command.split(" ")], { cwd });
}
