import { choices, suggest } from "../../../runtime/nearest.js";
import { formatBytes } from "../../base/text/limits.js";
import { someOf } from "../../base/text/text.js";

export type Severity = "error" | "warning" | "info";
export type Wording = [message: string, hint?: string];

const withSeverity =
  (severity: Severity, isFatal = false) =>
  <Args extends unknown[]>(say: (...args: Args) => Wording) => ({ severity, isFatal, say });

/** A fatal error prevents a correct manifest, so the config's `rules` cannot lower it. */
const fatal = withSeverity("error", true);
const error = withSeverity("error");
const warning = withSeverity("warning");
const info = withSeverity("info");

/** Every diagnostic code, with its default severity and a function that words its message and hint. */
export const CODES = {
  "invalid-config": fatal((problem: string, fix?: string) => [
    problem,
    fix ?? "Correct skillc.config.json; docs/cli.md lists its keys.",
  ]),
  "missing-folder": error((folder: string) => [
    `The skill folder ${folder} does not exist.`,
    "Create it, or take it out of skillDirs, sources or SKILLC_SKILLS_DIR.",
  ]),
  "unused-exclude": warning((pattern: string) => [
    `The pattern "${pattern}" excludes no file.`,
    'Patterns are relative to the project folder and to each skill folder, with / between folders. Correct it. If it is a precaution, set this rule to "off".',
  ]),
  "unused-pattern": warning((key: string, pattern: string) => [
    `"${pattern}" in \`${key}\` matches no skill.`,
    "Correct it, or remove it.",
  ]),
  "wrong-folder": error((what: string) => [
    `Nothing to compile: this is ${what}, not an agent folder.`,
    "Name the folder that holds instructions.md and skills/, or list a skill folder in SKILLC_SKILLS_DIR.",
  ]),
  unreadable: fatal((reason: string) => [
    `This file or folder cannot be read (${reason}).`,
    "Check its permissions, and that its name is valid UTF-8.",
  ]),
  "too-large": fatal((what: string, limit: number) => [
    `${what} is over the limit of ${formatBytes(limit)}.`,
    "Split it, or list it under `exclude`.",
  ]),
  "too-deep": fatal((what: string, limit: number) => [
    `This exceeds the limit of ${limit} ${what}.`,
    "Flatten the tree, or list the folder under `exclude`.",
  ]),
  "not-utf8": fatal(() => ["This file is not UTF-8.", "Save it again with the encoding UTF-8."]),
  "unreadable-text": warning((path: string) => [
    `${path} is not UTF-8, so the model is told that it is binary and cannot read it.`,
    "Save it again with the encoding UTF-8.",
  ]),
  "merge-conflict": error(() => [
    "A merge conflict starts here, and the model would get both sides with their markers.",
    "Resolve it. If it is an example, put it in a code fence.",
  ]),
  "lfs-pointer": error(() => [
    "This file is a Git LFS pointer: its content has not been fetched.",
    "Run `git lfs pull`. In CI, turn on LFS in the checkout.",
  ]),
  "link-as-file": error((target: string) => [
    `This file holds only the path ${target}. It is a symlink that git wrote as a plain file, as it does with core.symlinks=false.`,
    "Run `git config core.symlinks true` and check it out again (Windows needs Developer Mode), or replace it with a copy of its target.",
  ]),

  "no-instructions": warning(() => ["This agent has no instructions.", "Add instructions.md."]),
  "instructions-conflict": fatal((other: string) => [
    `This and ${other} cannot both exist.`,
    "Keep one. Further parts of the prompt go in instructions/.",
  ]),
  "near-miss": warning((name: string, meant: string) => [`${name} is not read.`, `Did you mean ${meant}?`]),
  "host-subagent": info(() => [
    "A single-file subagent belongs to the host framework, and is not compiled.",
    "To compile it, make it a folder with instructions.md.",
  ]),
  "subagent-name": warning((written: string, name: string) => [
    `The folder names this subagent "${name}", so nothing can call it "${written}".`,
    "Change `name` to match the folder, or rename the folder.",
  ]),
  "host-setting": info((key: string, why: string) => [
    `"${key}" ${why}, so it is left out of the build.`,
    "That is right for a setting of your framework. Otherwise give it as plain data, with no secret.",
  ]),
  "not-compiled": warning((why: string, fix: string) => [`${why}, so it is not compiled.`, fix]),
  "skill-file-case": warning((name: string) => [`Other clients will not find ${name}.`, "Rename it to SKILL.md."]),
  "nested-skill": info((owner: string) => [
    `This is a file of the skill "${owner}", not a skill of its own.`,
    "To make it one, move its folder out of the package.",
  ]),
  "unlisted-skill": info(() => [
    "The library's plugin does not list this skill, so it is not checked, searched or exported.",
    "If it is no draft, add its folder to `skills` in plugin.json.",
  ]),
  "git-file": info((path: string) => [
    `${path} is left out: in committed output it would hide or alter files.`,
    "If it is a template, move it into a folder of the skill.",
  ]),
  "secret-file": warning((path: string) => [
    `${path} looks like a secret, and is left out.`,
    "Move it out of the skill. A template may be named .env.example.",
  ]),
  "test-file": info((path: string, skill: string) => [
    `${path} is left out, because your test runner would run it.`,
    `If the skill needs it, add ${JSON.stringify(skill)} to its source's "trust". List it under \`exclude\` to silence this.`,
  ]),
  "ignored-file": warning((path: string, rule: string, entry: string) => [
    `${path} is left out, because git ignores it (${rule}).`,
    `List ${JSON.stringify(entry)} under \`include\` to ship it, or under \`exclude\` to silence this.`,
  ]),
  "broken-link": warning((problem: string) => [`This symlink ${problem}, and is left out.`, "Repair it or remove it."]),
  "link-outside": fatal((target: string) => [
    `This symlink leads out of the repository, to ${target}.`,
    "Copy the target in, or list its folder under `allowRoots`.",
  ]),
  "invalid-name": fatal((name: string) => [
    `"${name}" cannot be a name.`,
    "Rename it, with letters, digits and hyphens.",
  ]),
  "unportable-name": warning((name: string, limit: number) => [
    `Other clients may refuse the name "${name}".`,
    `Use up to ${limit} of a-z, 0-9 and single hyphens between them. To keep a name in a non-Latin script, add such a \`name\` to the frontmatter; the skill is published under it.`,
  ]),
  "windows-name": warning((path: string) => [
    `Windows cannot hold a file named "${path}".`,
    'Avoid < > : " \\ | ? *, a final dot or space, and device names such as CON and AUX.',
  ]),
  "name-clash": fatal((one: string, other: string) => [
    `${one} and ${other} have the same name, ignoring letter case.`,
    "Rename or remove one of them.",
  ]),
  shadowed: info((name: string, winner: string) => [`The skill "${name}" is shadowed by ${winner}.`]),
  "linked-twice": info((name: string, other: string) => [`This is a symlink to ${other}, so "${name}" is built once.`]),

  "invalid-frontmatter": fatal((problem: string, fix: string) => [problem, fix]),
  "misplaced-frontmatter": fatal((cause: string) => [
    `The frontmatter is not read, because ${cause}.`,
    "Make --- the first line of the file.",
  ]),
  "unquoted-value": warning((quoted: string) => [
    "This line is not valid YAML. It is read as text here, but other clients may drop the file.",
    `Write: ${quoted}`,
  ]),
  "cut-by-comment": warning((cut: string) => [
    `YAML takes "${cut}" as a comment, so it is cut from the value.`,
    "Put the whole value in quotes.",
  ]),
  "misspelt-key": warning((key: string, meant: string) => [
    `The key "${key}" is not recognised here.`,
    `Did you mean ${meant}?`,
  ]),
  "misspelt-restriction": error((key: string, meant: string) => [
    `The key "${key}" has no effect here, so what it should restrict is open.`,
    `Write ${meant}, as a key at the top level.`,
  ]),
  "invalid-field": fatal((key: string, expected: string) => [
    `"${key}" must be ${expected}.`,
    expected === "text" ? "Put the value in quotes." : "Correct the value.",
  ]),
  "ignored-field": warning((key: string, expected: string) => [
    `"${key}" is not ${expected}. It is kept as written, and has no effect.`,
    `Make it ${expected}.`,
  ]),
  "mistyped-list": warning((key: string) => [
    `The bullets or curly quotes in "${key}" are read as a part of its text.`,
    "Start each item with a hyphen and a space, and use only straight quotes.",
  ]),
  "tool-pattern": error((tool: string) => [
    `"${tool}" locks nothing: unlocks-tools takes exact tool names, without patterns, arguments or curly quotes.`,
    "List each tool by its name. In a list, put a space after each hyphen.",
  ]),
  "missing-description": error(() => [
    "This skill has no description, so the model cannot tell when to load it.",
    "Add `description: Use when …` to the frontmatter, between two --- lines at the top.",
  ]),
  "long-description": warning((length: number, limit: number) => [
    `The description has ${length} characters; other clients stop at ${limit}.`,
    "Move the details into the body.",
  ]),
  "control-character": warning((key: string, char: string) => [
    `"${key}" holds the control character ${char}.`,
    "Delete it. Inside double quotes a backslash starts an escape, so write \\\\ for a backslash.",
  ]),
  "name-mismatch": warning((alias: string, name: string) => [
    `The path names this skill "${name}"; "${alias}" is only an alias.`,
    "Change `name` to match the path, or rename the file or folder.",
  ]),
  "instructions-frontmatter": warning(() => [
    "Frontmatter is not parsed in instructions, so the model gets these lines as text.",
    "Remove them. For a role, use a defineInstructions module. A subagent's settings go in its instructions.md.",
  ]),
  "empty-body": warning(() => ["There is no text for the model here.", "Write it, or remove the file."]),

  "invalid-examples": fatal((problem: string) => [
    problem,
    'Write a skill\'s name and a colon, then each request on a line of its own: - "Like this".',
  ]),
  "unused-examples": info((name: string, meant?: string) => [
    `This agent has no static skill "${name}", so these requests are not used.`,
    meant ? `Did you mean ${meant}?` : "Correct the name, or remove the entry.",
  ]),

  "invalid-directive": fatal((problem: string, fix: string) => [problem, fix]),
  "invalid-include": fatal((problem: string, fix: string) => [problem, fix]),
  "unknown-variable": fatal((name: string, known: string[]) => {
    const meant = suggest(name, known);
    return [
      `There is no variable "${name}". ${meant ? `Did you mean ${meant}?` : choices(name, known)}`,
      "Correct the name, or add it to the top-level `variables` of skillc.config.json. The default build needs a value, even if each profile has its own.",
    ];
  }),

  "module-syntax": fatal((problem: string, fix?: string) => [problem, fix ?? "Correct the code at this line."]),
  "module-not-found": fatal((problem: string) => [problem, "Correct the import, or install the package."]),
  "module-failed": fatal((problem: string, module: string) => [
    problem,
    `This was thrown while the build ran ${module}. Correct the code, or set the variables that it reads.`,
  ]),
  "module-stalled": fatal((what: string) => [
    `This module ${what}.`,
    "Its top level must finish by itself. `moduleTimeoutMs` sets the time allowed.",
  ]),
  "invalid-definition": fatal((problem: string) => [problem, "docs/authoring.md shows what a module may export."]),
  "dynamic-location": warning((what: string) => [
    `In a deployed agent this code is part of dynamic.js, where ${what} does not lead to this file.`,
    'Import what you need statically; text can come from "./file.md?raw".',
  ]),
  "dynamic-unchecked": info((module: string, problem: string) => [
    `${module} is dynamic and does not load in this environment, so it is deployed unchecked. ${problem}`,
    "If it only lacks environment variables or servers that production has, nothing is wrong.",
  ]),
  "dynamic-copy": info((files: string[]) => [
    `dynamic.js gets its own copy of ${someOf(files)}, which shares no state with the application's.`,
    "Pass a database or other shared object as the session's `context`, and read it from ctx.context.",
  ]),
  "unlisted-package": info((name: string) => [
    `dynamic.js imports "${name}" where it is deployed, and it is not among the project's dependencies.`,
    "Unless a bundler includes it, list it under `dependencies` in package.json.",
  ]),
  "undeployed-package": warning((name: string) => [
    `dynamic.js will not find this "${name}": the project does not depend on it, and it cannot be compiled in, since it loads native code or files beside itself.`,
    "Add it, in the same version, to the `dependencies` of the project's package.json.",
  ]),
  "module-not-run": info((fix: string) => ["This module is not run here.", fix]),

  "source-unavailable": fatal((label: string, problem: string, fix: string) => [`Source "${label}": ${problem}`, fix]),
  "no-such-skill": fatal((label: string, problem: string, fix?: string) => [
    `Source "${label}": ${problem}`,
    fix ??
      "Correct the name; `skillc add SOURCE --list` shows them all. If upstream has dropped the skill, take it out of `skills` and `rename` in skillc.config.json.",
  ]),
  "source-submodule": info((howToAdd: string) => ["This is a submodule, which is not fetched.", howToAdd]),
  "internal-skill": info((name: string) => [
    `The skill "${name}" is marked as internal, so it is not taken.`,
    "To take it, list its name in the source's `skills`.",
  ]),
  "fork-conflict": fatal((skill: string, hasMarkers: boolean) => [
    `The merge of upstream's changes into the fork "${skill}" has left a conflict here.`,
    hasMarkers
      ? "Keep the right text, and delete the markers."
      : "Keep the right version of the file beside this one, then delete this one.",
  ]),
  "source-clash": fatal((name: string, one: string, other: string) => [
    `${one} and ${other} are both named "${name}".`,
    `Give one another name, with "rename": { "${name}": "…" } in its source, or leave it out with \`skills\`.`,
  ]),
  "unsafe-source": fatal((why: string) => [
    `${why}.`,
    "Leave the skill out with `skills`, or the path with `exclude`.",
  ]),
  "invalid-lock": fatal((problem: string, fix?: string) => [
    `skillc.lock ${problem}.`,
    fix ?? "Run `skillc update --keep-pins`, which writes it again and keeps every pin that still applies.",
  ]),
  "changed-cache": fatal((label: string, folder: string) => [
    `The cached files of the source "${label}" differ from its pinned commit.`,
    `Delete ${folder}, and the next build fetches them again.`,
  ]),

  "invalid-target": fatal((target: string, problem: string, fix?: string) => [
    `The target ${target} ${problem}.`,
    fix ??
      (problem.includes("source")
        ? "Move the sources into the agent folder, as files and not symlinks, or take this out of `targets`."
        : "Choose another path, or take it out of `targets`."),
  ]),
  "target-clash": fatal((what: string, source?: string) => [
    `skillc did not write this, and needs ${what} for what it generates${source ? ` from ${source}` : ""}.`,
    "If this is a copy or a symlink that you no longer need, delete it. Otherwise rename one of the two.",
  ]),
  "target-edited": fatal((what: string, source: string | undefined, more: string) => [
    `${what} was generated, and has since been edited by hand.`,
    `${source ? `Make the edit in ${source}` : "Its source is gone. Keep the edit elsewhere"}, then run \`skillc build --force\`, which discards it here. ${more}`,
  ]),
  "target-markers": fatal((problem: string, fix?: string) => [
    `${problem}.`,
    fix ?? "Leave one `<!-- skillc:begin -->` line and, below it, one `<!-- skillc:end -->` line.",
  ]),
  "target-taken": fatal((agent: string) => [
    `This target was written from another agent folder, ${agent}.`,
    "Give each agent its own targets. To hand this one over, run `skillc build --force`.",
  ]),
  "target-grants": error((destination: string, skill: string, source: string, effect: string) => [
    `In ${destination}, the skill "${skill}" of the source "${source}" ${effect}.`,
    `If you trust it, add "trust": [${JSON.stringify(skill)}] to that source in skillc.config.json; \`skillc add --trust\` does that for the skills that it adds. Or leave it out, with "skills": [${JSON.stringify(`!${skill}`)}] (by its name before any \`rename\`), and delete its fork if it has one.`,
  ]),
  "target-removed": info((target: string) => [
    `${target} is no longer among the targets, so what skillc wrote there is removed.`,
  ]),
  "client-limit": warning((problem: string, fix: string) => [`${problem}.`, fix]),
  "hidden-command": warning((name: string, target: string) => [
    `Claude Code runs the skill in ${target} for /${name}, and not this command.`,
    "Rename one of them, or delete the command.",
  ]),
  "not-in-target": info((targets: string, what: string) => [`Left out of ${targets}: ${what}.`]),

  "stale-output": fatal((problem: string, fix?: string) => [problem, fix ?? "Run `skillc build`."]),
  "profile-removed": info((name: string) => [
    `The config no longer has the profile "${name}", so its output is removed.`,
  ]),
  "restored-output": info((files: string[]) => [`The output had lost ${someOf(files)}, which the build writes again.`]),
  "foreign-file": warning(() => ["skillc did not write this, and leaves it alone.", "Move it out of the output."]),
  "ignored-output": warning((rule: string, folder: string) => [
    `Git ignores this generated file, because of ${rule}, so a commit of ${folder} will lack it.`,
    `Narrow that rule, or add the line !${folder}/** below it.`,
  ]),
  "invalid-evals": fatal((problem: string) => [problem, "docs/evals.md shows the format."]),

  "spec-violation": warning((problem: string) => [
    `The Agent Skills specification ${problem}.`,
    "Correct it, or clients that follow the specification may drop the skill.",
  ]),
  "missing-reference": warning((target: string, meant?: string, isOutside?: boolean) =>
    isOutside
      ? [
          `${target} is not in the build, so the model cannot read it.`,
          "Copy or symlink it into the skill, or remove the reference.",
        ]
      : [
          `${target} is not among this skill's files.`,
          meant ? `Did you mean ${meant}?` : "Add the file to the skill, or remove the reference.",
        ],
  ),
  "link-leaves-skill": warning((target: string) => [
    `${target} is outside this skill, so an installer that copies only the skill leaves it behind.`,
    "Copy or symlink it into the skill, or link to its URL.",
  ]),
  "unknown-tool": warning((name: string, meant?: string) => [
    `The host has no tool "${name}".`,
    meant ? `Did you mean ${meant}?` : "Correct the name, or add it to `tools` in skillc.config.json.",
  ]),
  "unknown-skill": warning((name: string, meant?: string) => [
    `There is no skill "${name}" for the model to load.`,
    meant ? `Did you mean ${meant}?` : "Add that skill, or remove the reference.",
  ]),
  "unfilled-argument": info((placeholder: string) => [
    `A coding agent fills in ${placeholder} for a slash command. The runtime does not, so the model reads it as it is.`,
    'If a deployed agent uses this skill, write "the user\'s request" instead.',
  ]),
  "unused-ignore": info((code: string, pattern: string) => [
    `"${pattern}" in \`ignore\` matches no ${code} finding.`,
    "Correct it, or remove it.",
  ]),
  "stale-copy": warning((included: string, mayBeEdited: boolean) => [
    `This copy of ${included} ${mayBeEdited ? "has text that the file lacks, and which the build does not use" : "is out of date"}.`,
    mayBeEdited
      ? "Make any edit in the included file. Then delete the lines of the copy, and run `skillc lint --fix`."
      : "Run `skillc lint --fix`.",
  ]),
  "unclosed-fence": warning(() => [
    "This code fence is never closed, so the rest of the file reads as code.",
    "Close it. A block that holds fences needs a longer fence of its own.",
  ]),
  "hidden-unicode": warning((what: string) => [
    `The model reads ${what} here, which a reviewer cannot see.`,
    "Delete it.",
  ]),
  credential: error((kind: string) => [
    `This looks like ${kind}.`,
    "Revoke it, and have the host supply it through the environment.",
  ]),
  "crlf-script": warning(() => [
    "This script has Windows line endings, with which it fails on Linux and macOS.",
    "Save it with LF, and add `*.sh text eol=lf` to .gitattributes.",
  ]),
  "home-path": warning((path: string) => [
    `${path} exists on one person's machine only.`,
    "Use a path relative to the skill, or ~.",
  ]),
  "bad-interpolation": warning((text: string) => [
    `The generated text holds "${text}", which the module did not write.`,
    "Check the values in its template. A constant that is read before its definition is undefined.",
  ]),
  "unfilled-variable": warning((text: string, meant?: string) => [
    `The model reads ${text} as it is, because ${meant ? "it lacks skillc:" : "variables are not replaced in a module's text"}.`,
    meant ? `Write {{skillc:${meant}}}.` : 'Import the value from "skillc/variables".',
  ]),
  "derived-description": warning((description: string) => [
    `The description is taken from the body: "${description}".`,
    "Add a description that says when to use the skill.",
  ]),
  "similar-description": warning((other: string, isSame: boolean) => [
    `The description is ${isSame ? "the same as" : "nearly the same as"} that of "${other}", so the model must guess.`,
    "Say what sets each skill apart.",
  ]),
  "shared-trigger": warning((phrases: string[], other: string) => [
    `This description and that of "${other}" both quote ${someOf(phrases.map((each) => `"${each}"`))}, so the model must guess.`,
    "Keep the phrase in one of them, or say there when the other applies.",
  ]),
  "over-budget": warning((what: string, tokens: number, budget: number, fix: string) => [
    `${what} costs about ${tokens} tokens, over the budget of ${budget}.`,
    fix,
  ]),
};

export type Code = keyof typeof CODES;

/** These keep their severity in a source. Other non-fatal codes are `info` there, since the user cannot edit it. */
export const SAFETY_CODES: readonly Code[] = [
  "credential",
  "hidden-unicode",
  "secret-file",
  "ignored-file",
  "tool-pattern",
  "misspelt-restriction",
  "merge-conflict",
  "lfs-pointer",
  "link-as-file",
  "dynamic-location",
  "undeployed-package",
  "target-grants",
];
