import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { UsageError, writingTo } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { visibleLine } from "../../base/text/visible.js";
import { loadProject } from "../../core/project/project.js";
import { adoptionAdvice } from "../adoption.js";
import { print } from "../terminal.js";

const STARTER = {
  "instructions.md": `You are a helpful assistant for a small team. Answer briefly, and say so when you are not sure.
`,
  "skills/meeting-notes/SKILL.md": `---
name: meeting-notes
description: Turn a meeting transcript into notes with decisions and action items
---

# Meeting notes

1. List the decisions, one line each.
2. List the action items, each with an owner and a date.
3. Lay them out as in [the template](references/template.md).
`,
  "skills/meeting-notes/references/template.md": `## Decisions

## Action items

| Owner | Action | Due |
|---|---|---|
`,
  "skills/commit-message.ts": `import { defineSkill } from "skillc";

const SUBJECT_LIMIT = 60;

export default defineSkill({
  description: "Write a git commit message for a code change",
  markdown: \`Write the subject in the imperative, in at most \${SUBJECT_LIMIT} characters. Use the body to say why.\\n\`,
});
`,
  "evals.yaml": `- id: notes
  input: Summarise this meeting and list the action items
  expected_skills: [meeting-notes]
- id: commit
  input: Draft a commit message for my fix
  expected_skills: [commit-message]
- id: small-talk
  input: What is the capital of Portugal?
  expected_skills: []
`,
};

const SAMPLES = ["skills/meeting-notes", "skills/commit-message.ts", "evals.yaml"];

const shown = (file: string): string => visibleLine(relativeTo(process.cwd(), file));

function writeStarter(folder: string): void {
  const taken = fs.existsSync(folder)
    ? fs.readdirSync(folder).find((name) => /^(instructions|skills|evals)\b/.test(name))
    : undefined;
  if (taken)
    throw new UsageError("bad-call", `${shown(path.join(folder, taken))} already exists. Nothing was written.`);
  for (const [name, text] of Object.entries(STARTER)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { flag: "wx" });
    print(`Created ${shown(file)}`);
  }
}

export async function initCommand(dir: string | undefined): Promise<number> {
  const project = await loadProject({}, () => {});
  // The agent goes in ./agent, unless a config in the current folder names another place.
  const folder = dir ? path.resolve(dir) : project.root === process.cwd() ? project.agent.path : path.resolve("agent");
  await writingTo(shown(folder), () => writeStarter(folder));
  for (const line of adoptionAdvice(folder, SAMPLES, project)) print(visibleLine(line));
  print(`\nNext: npx --no skillc build${dir ? ` ${shown(folder)}` : ""}`);
  return 0;
}
