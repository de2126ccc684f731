/** What `init` says to a project that already has files for coding agents. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../runtime/manifest.js";
import { TARGET_RECORD } from "../model/output-files.js";
import { CONFIG_FILE, type Project } from "../project/project.js";
import { hasMarker } from "../targets/block.js";
import { lookAt, namesIn, rawTextOf, relativeTo } from "../util/disk.js";

const SKILL_FOLDERS = [".agents/skills", ".claude/skills", ".github/skills", ".cursor/skills", ".gemini/skills"];
const INSTRUCTIONS = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

const forShell = (file: string): string =>
  /^[\w./][\w./-]*$/.test(file) ? file : `'${file.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;

/** Lines to print, with paths from the working directory. None if there is nothing to take in. */
export function adoptionAdvice(agentFolder: string, { root }: Project): string[] {
  const here = (file: string): string => forShell(relativeTo(process.cwd(), file));
  const folders = SKILL_FOLDERS.filter((each) => namesIn(each).length > 0 && !lookAt(path.join(each, TARGET_RECORD)));
  const texts = INSTRUCTIONS.filter((each) => {
    const text = rawTextOf(each);
    // A file that imports AGENTS.md would get the instructions twice.
    return text?.trim() && !hasMarker(text) && !/^@AGENTS\.md\s*$/m.test(text);
  });
  if (folders.length + texts.length === 0) return [];

  // A link would not survive the move, and goes on working where it is.
  const holdsOwnSkills = (folder: string): boolean =>
    lookAt(folder)?.isDirectory() === true &&
    namesIn(folder).some(
      (name) => lookAt(path.join(folder, name))?.isDirectory() && lookAt(path.join(folder, name, SKILL_FILE)),
    );
  const prompt = texts.find((each) => lookAt(each)?.isFile());
  const targets = [...folders, ...texts].map((each) => JSON.stringify(relativeTo(root, path.resolve(each))));
  return [
    "",
    `Found ${[...folders, ...texts].join(", ")}, and changed nothing there. To keep one source for coding agents too:`,
    "",
    "1. Delete the sample skills, and move in what you want to share:",
    ...folders.filter(holdsOwnSkills).map((each) => `     mv -n ${each}/* ${here(path.join(agentFolder, "skills"))}/`),
    ...(prompt ? [`     mv ${prompt} ${here(path.join(agentFolder, "instructions.md"))}`] : []),
    `2. Add to ${here(path.join(root, CONFIG_FILE))}, so that each build writes them back:`,
    `     { "targets": [${targets.join(", ")}] }`,
    "",
    "What you leave where it is stays yours. docs/coding-agents.md has the details.",
  ];
}
