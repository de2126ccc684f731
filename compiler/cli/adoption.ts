/** The advice that `init` prints for a project that already has skills or instructions for coding agents. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../runtime/manifest.js";
import { lstatOf, namesIn, rawTextOf } from "../base/fs/disk.js";
import { relativeTo } from "../base/fs/paths.js";
import { groupBy } from "../base/text/lists.js";
import { quoteForShell } from "../base/text/text.js";
import { INSTRUCTION_FILES, SKILL_FOLDERS } from "../core/model/clients.js";
import { TARGET_RECORD } from "../core/model/output-files.js";
import { asEslintIgnores, generatedPaths } from "../core/project/generated-paths.js";
import { CONFIG_FILE, type Project, toTarget } from "../core/project/project.js";
import { hasMarker } from "../stages/targets/block.js";

/** What stays where it is, and how to share it all the same. */
const LEFT_ALONE = {
  ".claude/commands":
    "To share a command, make it a skill. Claude Code runs a skill in place of a command of the same name.",
  ".claude/agents":
    'To share a subagent, move it to subagents/<name>/instructions.md in the agent folder, and add this to "targets".',
};

/** Formats a path for a shell command that runs in the working directory. */
const shellPath = (file: string): string => quoteForShell(relativeTo(process.cwd(), path.resolve(file)));

/** A symlinked skill is not moved, because moving it would break the symlink. */
const isMovableSkill = (folder: string): boolean =>
  [path.dirname(folder), folder].every((each) => lstatOf(each)?.isDirectory()) &&
  lstatOf(path.join(folder, SKILL_FILE)) !== undefined;

function skillMoves(folders: string[], agentFolder: string): string[] {
  const skills = folders
    .flatMap((folder) =>
      namesIn(folder)
        .sort()
        .map((name) => path.join(folder, name)),
    )
    .filter(isMovableSkill);
  const skillsByName = [...groupBy(skills, (skill) => path.basename(skill)).values()] as [string, ...string[]][];
  const moved = skillsByName.map(([first]) => shellPath(first));
  return [
    ...(moved.length > 0 ? [`mv ${moved.join(" ")} ${shellPath(path.join(agentFolder, "skills"))}/`] : []),
    ...skillsByName
      .flatMap(([, ...others]) => others)
      .map((other) => `# Delete ${shellPath(other)}, after merging its content into the moved skill of the same name.`),
  ];
}

function instructionMoves(instructionFiles: string[], agentFolder: string): string[] {
  const prompt = shellPath(path.join(agentFolder, "instructions.md"));
  const [first, ...others] = instructionFiles.filter((each) => lstatOf(each)?.isFile());
  // An identical copy needs no advice: the build recognises its text and puts the markers around it.
  const differing = others.filter((each) => rawTextOf(each) !== rawTextOf(first as string));
  if (!first) return [`# Replace the sample text in ${prompt}.`];
  return [
    `mv ${first} ${prompt}`,
    ...differing.map((each) => `# ${each} keeps its own text, and gets the instructions at its end.`),
  ];
}

function ignoreSteps(project: Project): string[] {
  const paths = generatedPaths(project);
  return [
    `     printf '%s\\n' '' ${paths.map(quoteForShell).join(" ")} >> ${shellPath(path.join(project.root, ".prettierignore"))}`,
    `     # In eslint.config.js: ${asEslintIgnores(paths)}`,
    "     # Any other such tool needs the same paths.",
  ];
}

/** Returns the lines to print. Paths are relative to the working directory. */
export function adoptionAdvice(agentFolder: string, samples: string[], project: Project): string[] {
  const { root } = project;
  const folders = SKILL_FOLDERS.filter((each) => namesIn(each).length > 0 && !lstatOf(path.join(each, TARGET_RECORD)));
  const instructionFiles = INSTRUCTION_FILES.filter((each) => {
    const text = rawTextOf(each);
    // A file that imports AGENTS.md would get the instructions twice.
    return text?.trim() && !hasMarker(text) && !/(^|\s)@[./]*AGENTS\.md\b/.test(text);
  });
  const others = Object.entries(LEFT_ALONE).flatMap(([folder, how]) =>
    namesIn(folder).length > 0 && !lstatOf(path.join(folder, TARGET_RECORD)) ? `${folder} stays as it is. ${how}` : [],
  );
  if (folders.length + instructionFiles.length === 0)
    return [
      "",
      ...others,
      "If you run a formatter or a linter over everything, keep it out of generated files:",
      ...ignoreSteps(project),
    ];

  const removal = `rm -r ${samples.map((each) => shellPath(path.join(agentFolder, each))).join(" ")}`;
  const steps = [removal, ...skillMoves(folders, agentFolder), ...instructionMoves(instructionFiles, agentFolder)];
  const targets = [...folders, ...instructionFiles].map((each) => JSON.stringify(relativeTo(root, path.resolve(each))));
  return [
    "",
    `Found ${[...folders, ...instructionFiles].join(", ")}, and changed nothing there.`,
    "Skip the steps below unless your coding agents should get the same instructions and skills as this agent.",
    "",
    "1. Replace the samples with what you want to share:",
    ...steps.map((step) => `     ${step}`),
    `2. Add to ${shellPath(path.join(root, CONFIG_FILE))}, so that each build writes them back:`,
    `     { "targets": [${targets.join(", ")}] }`,
    "3. If you run a formatter or a linter over everything, keep it out of generated files:",
    ...ignoreSteps({
      ...project,
      targets: [...folders, ...instructionFiles].map((each) => toTarget(path.resolve(each), root)),
    }),
    "",
    ...others,
    "skillc does not touch the skills that you leave in place. docs/coding-agents.md has the details.",
  ];
}
