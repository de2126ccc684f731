import { path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, namesIn } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { realPath, relativeTo } from "../../base/fs/paths.js";
import { visibleLine } from "../../base/text/visible.js";
import { plannedContent } from "../../core/model/plan.js";
import { loadProject } from "../../core/project/load.js";
import { differenceOf } from "../../stages/output/compare.js";
import { WORK_FOLDER } from "../../stages/output/ownership.js";
import { withWriter } from "../../stages/output/writer.js";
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

async function writeStarter(folder: string): Promise<void> {
  const steps = Object.entries(STARTER).map(([name, text]) => plannedContent(name, text));
  const wasInterrupted = lstatOf(path.join(folder, WORK_FOLDER));
  await withWriter(folder, async ({ lock, commit }) => {
    // Taking the lock finishes the work of an `init` that was killed.
    await lock();
    if (wasInterrupted && !steps.some((file) => differenceOf(file, folder))) return;
    const taken = namesIn(folder).find((name) => /^(instructions|skills|evals)\b/.test(name));
    if (taken)
      throw new UsageError("bad-call", `${shown(path.join(folder, taken))} already exists. Nothing was written.`);
    await commit([{ folder: realPath(folder), steps, expected: new Map(steps.map((file) => [file.path, null])) }]);
  });
  for (const file of steps) print(`Created ${shown(path.join(folder, file.path))}`);
}

export async function initCommand(dir: string | undefined): Promise<number> {
  const project = await loadProject({}, () => {});
  // The agent goes in ./agent, unless a config in the current folder names another place.
  const folder = dir ? path.resolve(dir) : project.root === process.cwd() ? project.agent.path : path.resolve("agent");
  await writeStarter(folder);
  for (const line of adoptionAdvice(folder, SAMPLES, project)) print(visibleLine(line));
  print(`\nNext: npx --no skillc build${dir ? ` ${shown(folder)}` : ""}`);
  return 0;
}
