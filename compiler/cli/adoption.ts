/** What `init` says to a project that already has files for coding agents. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../runtime/manifest.js";
import { TARGET_RECORD } from "../model/output-files.js";
import { CONFIG_FILE, type Project } from "../project/project.js";
import { hasMarker } from "../targets/block.js";
import { lookAt, namesIn, rawTextOf, relativeTo } from "../util/disk.js";
import { groupBy } from "../util/lists.js";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills", ".github/skills", ".cursor/skills", ".gemini/skills"];
const INSTRUCTIONS = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

const forShell = (file: string): string =>
  /^[\w./][\w./-]*$/.test(file) ? file : `'${file.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;

const here = (file: string): string => forShell(relativeTo(process.cwd(), path.resolve(file)));

/** A link would not survive the move, and goes on working where it is. */
const isRealSkill = (folder: string): boolean =>
  [path.dirname(folder), folder].every((each) => lookAt(each)?.isDirectory()) &&
  lookAt(path.join(folder, SKILL_FILE)) !== undefined;

function skillMoves(folders: string[], agentFolder: string): string[] {
  const skills = folders
    .flatMap((folder) =>
      namesIn(folder)
        .sort()
        .map((name) => path.join(folder, name)),
    )
    .filter(isRealSkill);
  const namesakes = [...groupBy(skills, (skill) => path.basename(skill)).values()] as [string, ...string[]][];
  const moved = namesakes.map(([first]) => here(first));
  return [
    ...(moved.length > 0 ? [`mv ${moved.join(" ")} ${here(path.join(agentFolder, "skills"))}/`] : []),
    ...namesakes
      .flatMap(([, ...others]) => others)
      .map((other) => `# Delete ${here(other)}, once the moved skill of that name has all that it says.`),
  ];
}

function instructionMoves(texts: string[], agentFolder: string): string[] {
  const prompt = here(path.join(agentFolder, "instructions.md"));
  const [first, ...others] = texts.filter((each) => lookAt(each)?.isFile());
  // A copy may stay: the build knows it by its text, and puts the markers around that.
  const differing = others.filter((each) => rawTextOf(each) !== rawTextOf(first as string));
  if (!first) return [`# Replace the sample text in ${prompt}.`];
  return [
    `mv ${first} ${prompt}`,
    ...differing.map((each) => `# ${each} keeps its own text, and gets the instructions at its end.`),
  ];
}

/** Lines to print, with paths from the working directory. None if there is nothing to take in. */
export function adoptionAdvice(agentFolder: string, samples: string[], { root }: Project): string[] {
  const folders = SKILL_FOLDERS.filter((each) => namesIn(each).length > 0 && !lookAt(path.join(each, TARGET_RECORD)));
  const texts = INSTRUCTIONS.filter((each) => {
    const text = rawTextOf(each);
    // A file that imports AGENTS.md would get the instructions twice.
    return text?.trim() && !hasMarker(text) && !/^@AGENTS\.md\s*$/m.test(text);
  });
  if (folders.length + texts.length === 0) return [];

  const removal = `rm -r ${samples.map((each) => here(path.join(agentFolder, each))).join(" ")}`;
  const steps = [removal, ...skillMoves(folders, agentFolder), ...instructionMoves(texts, agentFolder)];
  const targets = [...folders, ...texts].map((each) => JSON.stringify(relativeTo(root, path.resolve(each))));
  return [
    "",
    `Found ${[...folders, ...texts].join(", ")}, and changed nothing there. To keep one source for coding agents too:`,
    "",
    "1. Replace the samples with what you want to share:",
    ...steps.map((step) => `     ${step}`),
    `2. Add to ${here(path.join(root, CONFIG_FILE))}, so that each build writes them back:`,
    `     { "targets": [${targets.join(", ")}] }`,
    "",
    "What you leave where it is stays yours. docs/coding-agents.md has the details.",
  ];
}
