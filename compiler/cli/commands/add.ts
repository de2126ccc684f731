import { path } from "../../../runtime/adapters/node-builtins.js";
import { oneLine } from "../../../runtime/catalogue.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, repositoryOf } from "../../base/fs/paths.js";
import { fullGitUrl, isLocalPath, withoutCredentials } from "../../base/git/git-url.js";
import { largest } from "../../base/text/lists.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import type { DeclaredSource } from "../../core/model/source.js";
import type { SourceConfig } from "../../core/project/config.js";
import { CONFIG_FILE, type ProjectOptions } from "../../core/project/project.js";
import { setProperty } from "../../tools/update/edit-config.js";
import { chooseCommits, planSources, reviewSources } from "../../tools/update/review.js";
import { openSettings, type Settings } from "../../tools/update/settings.js";
import { labelFor, sourceNamedBy } from "../../tools/update/specifier.js";
import { showBriefly } from "../findings.js";
import { showDiff } from "../show-diff.js";
import { note, print, printJson } from "../terminal.js";

interface AddFlags extends ProjectOptions {
  skill?: string[];
  ref?: string;
  dir?: string;
  name?: string;
  list?: boolean;
  format: "text" | "json";
}

const locationOf = (source: SourceConfig): string => (source.git ?? source.package ?? source.path) as string;
const normalizeLocation = (location: string): string =>
  withoutCredentials(fullGitUrl(location)).replace(/(\.git)?\/?$/, "");

/** Prints one line for each skill. */
function showSkills(skills: { name: string; description: string }[]): void {
  const width = Math.min(
    40,
    largest(skills, ({ name }) => name.length),
  );
  for (const { name, description } of skills) {
    const line = visibleLine(`  ${name.padEnd(width)}  ${oneLine(description)}`);
    print(process.stdout.isTTY ? line.slice(0, process.stdout.columns || undefined) : line);
  }
}

/** Implements `--list`: prints the skills that a source offers, even if some of them would not build. */
async function list(source: SourceConfig, label: string, settings: Settings, flags: AddFlags): Promise<number> {
  const withOnlySource = await settings.projectWith(JSON.stringify({ sources: { [label]: source } }));
  // Point the agent folder at a file, so that none of the project's own skills can shadow the source's.
  const project = {
    ...withOnlySource,
    agent: { ...withOnlySource.agent, path: path.join(withOnlySource.root, CONFIG_FILE) },
    skillDirs: [],
  };
  const { plan, errors } = await planSources(project, await chooseCommits(project, new Map(), () => true));
  const skills = plan.manifest.skills.map(({ name, description, source }) => ({ name, description, source }));
  if (skills.length === 0) throw new CompileError(errors, project.root);
  if (flags.format === "json") printJson({ ok: true, skills, diagnostics: errors });
  else {
    showBriefly({ diagnostics: errors, root: project.root });
    showSkills(skills);
    note(`${plural(skills.length, "skill")}. Choose with --skill NAME, or add them all.`);
  }
  return 0;
}

/** Returns the config's text with the source added. If the source is there already, its `skills` list is extended. */
function configWith(source: SourceConfig, label: string, existing: DeclaredSource | undefined, text: string): string {
  if (!existing) return setProperty(text, ["sources", label], source);
  const wanted = existing.skills?.filter((pattern) => !pattern.startsWith("!")) ?? [];
  const kept = existing.skills?.filter(
    (pattern) => !source.skills?.includes(pattern.slice(1)) || wanted.includes(pattern),
  );
  if (!source.skills || !kept) {
    throw new UsageError(
      "bad-call",
      `This is already the source "${label}". To get its latest commit, run \`skillc update ${label}\`.`,
    );
  }
  const skills = wanted.length > 0 ? [...new Set([...kept, ...source.skills])] : kept;
  return setProperty(text, ["sources", label, "skills"], skills.length > 0 ? skills : ["*"]);
}

export async function addCommand(specifier: string, flags: AddFlags): Promise<number> {
  const settings = await openSettings(flags);
  const { project, configText, pins: old } = settings;
  const named = sourceNamedBy(specifier, project.root);
  const source = { ...named, ref: flags.ref ?? named.ref, dir: flags.dir ?? named.dir, skills: flags.skill };
  const location = locationOf(source);
  const isSameSource = (other: DeclaredSource): boolean =>
    normalizeLocation(other.location) === normalizeLocation(location) &&
    other.ref === (source.ref ?? other.ref) &&
    other.dir === (source.dir ?? other.dir);
  const isFolder = source.path !== undefined || isLocalPath(location);
  const label =
    flags.name ??
    project.sources.find(isSameSource)?.label ??
    labelFor(isFolder ? path.resolve(project.root, location) : location);
  if (flags.list) return list(source, label, settings, flags);

  const existing = project.sources.find((each) => each.label === label);
  if (existing && !isSameSource(existing)) {
    throw new UsageError(
      "bad-call",
      `The label "${label}" is already used by another source. Choose a different one with --name.`,
    );
  }
  const edited = await settings.projectWith(configWith(source, label, existing, configText));
  const { report, skills, pins, diagnostics: all } = await reviewSources([project, edited], old, () => false);
  const saved = { ...source, git: source.git && withoutCredentials(source.git) };
  await settings.save(pins, configWith(saved, label, existing, configText));

  const diagnostics = all.filter((each) => each.source === label);
  if (flags.format === "text") {
    const addedSkills = skills.filter(({ name }) =>
      report.changes.some((each) => each.kind === "skill-added" && each.skill === name),
    );
    showBriefly({ diagnostics, root: project.root });
    print(
      `The model gains ${plural(addedSkills.length, "skill")}, for about ${plural(report.tokens.always, "token")} a request:`,
    );
    showSkills(addedSkills);
    print("");
  }
  showDiff(report, { ...flags, stat: true }, { label, diagnostics });
  if (saved.git !== source.git)
    note("The URL's credentials were not saved. Give them to git through a credential helper.");
  if (isFolder && !isInside(path.resolve(project.root, location), repositoryOf(project.root) ?? project.root))
    note(`${location} is outside this repository, so CI and other clones will lack it. A git URL works everywhere.`);
  const commit = pins.get(label)?.commit;
  note(
    `Added ${withoutCredentials(location)} as the source ${label}${commit ? `, pinned at ${commit.slice(0, 12)}` : ""}. Next: skillc build`,
  );
  return 0;
}
