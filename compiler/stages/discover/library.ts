/** Finds the skills of a library: those that a project would get from it as a source. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { AgentSources, SkillSource } from "../../core/model/skill.js";
import type { Folder } from "../../core/project/project.js";
import { withUniqueNames } from "./choose.js";
import { collectionIn } from "./collection.js";
import { skillsIn } from "./skills.js";
import type { Entry, Walker } from "./walk.js";

/** Notes, archives and scripts lie beside the skills of many libraries, and nobody takes them for skills. */
const withoutOtherFiles =
  (report: Report): Report =>
  (code, place, ...args) => {
    const { isFolder } = place as Partial<Entry>;
    const mayBeSkill = isFolder || /^(?![A-Z_-]{4,}\.md$).*\.md$|^SKILL\.md$/.test(path.basename(place.file));
    if (code !== "not-compiled" || mayBeSkill) report(code, place, ...args);
  };

/** Finds every packaged skill in the skills/ folders that are meant for users: at the top, and in each plugin. */
function skillsForUsers(top: Entry, walker: Walker): SkillSource[] {
  const plugins = walker.find(top, "plugins");
  return [top, ...(plugins?.isFolder ? walker.children(plugins) : [])].flatMap((parent) => {
    const folder = walker.find(parent, "skills");
    return folder?.isFolder ? skillsIn(walker, folder).filter(({ form }) => form === "package") : [];
  });
}

/** These are no part of a repository that is one skill. */
export const isOwnSetting = (name: string): boolean => /^skillc\.(accepted|config\.json)$/.test(name);

export function discoverLibrary(library: Folder, walker: Walker): AgentSources {
  const { report } = walker;
  const top = walker.root(library) as Entry;
  // A skill's own folder names it. The folder of a clone is named by whoever made it.
  const isRepository = walker.find(top, "package.json") || fs.existsSync(path.join(top.file, ".git"));
  const options = { name: isRepository ? top.name : undefined, isSkillFolder: top.name === "skills" };
  const { listed } = collectionIn(walker.reportingTo(withoutOtherFiles(report)), top, options);
  const names = new Set(listed.map(({ name }) => name));
  const silent = walker.reportingTo(() => {});
  for (const { name, file } of skillsForUsers(top, silent))
    if (!names.has(name)) report("unlisted-skill", { file, cause: "not listed in the plugin" });

  for (const module of listed.filter(({ form }) => form === "module"))
    report(
      "module-not-run",
      module,
      "Nothing of a library runs. To compile it, list its folder in an agent's skillDirs.",
    );
  const skills = withUniqueNames(listed.filter(({ form }) => form !== "module"));
  const prefix = library.label === "." ? "" : `${library.label}/`;
  const home = { prefix, folder: top.file, skills: new Set(listed.map(({ file }) => file)) };
  return {
    name: top.name,
    instructions: [],
    skills: skills.map((skill) => ({
      ...skill,
      home,
      siblings: skill.siblings.filter((each) => !isOwnSetting(each.path)),
    })),
    settings: undefined,
    subagents: [],
  };
}
