import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { isRecord } from "../../../runtime/fields.js";
import type { AgentEntry } from "../../../runtime/manifest.js";
import { lstatOf } from "../../base/fs/disk.js";
import { someOf } from "../../base/text/text.js";
import { CLAUDE_CODE } from "../../core/model/clients.js";
import { contentDigest, withFileList } from "../../core/model/file-list.js";
import { isGitTemplate } from "../../core/model/names.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";
import type { Folder } from "../../core/project/project.js";
import { ownedFiles } from "../../stages/output/ownership.js";
import { flatSubagents } from "../../stages/targets/subagents.js";
import { EXPORT_RECORD, type ExportForm } from "./export-form.js";
import type { Refusal } from "./portable.js";

const SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json";

const textOf = (value: unknown): string | undefined => (typeof value === "string" && value.trim()) || undefined;

/** package.json has a person as an object, or as "Name <email> (url)". */
function authorOf(person: unknown): object | undefined {
  const [name, email, url] = isRecord(person)
    ? [person.name, person.email, person.url]
    : [/^([^<(]*)/, /<(.*?)>/, /\((.*?)\)/].map((part) => part.exec(textOf(person) ?? "")?.[1]);
  return textOf(name) ? { name: textOf(name), email: textOf(email), url: textOf(url) } : undefined;
}

/** Such a key may be a guard, so its loss is a warning and not a note. */
export const ignoredInPlugin = (agent: AgentEntry, sources: Folder): Refusal[] =>
  flatSubagents(agent, sources).flatMap(({ entry, route }) => {
    const keys = CLAUDE_CODE.notInPlugins.filter((key) => entry.extra?.[key] !== undefined);
    return keys.length > 0
      ? { skill: route, reason: `${CLAUDE_CODE.name} ignores ${someOf(keys)} in a plugin's subagent` }
      : [];
  });

const MARKETPLACE = ".claude-plugin/marketplace.json";

const hasOwnMarketplace = (folder: string): boolean =>
  !!lstatOf(`${folder}/${MARKETPLACE}`) && !ownedFiles(folder, withFileList([], EXPORT_RECORD).record).has(MARKETPLACE);

/**
 * Exports one folder that is a plugin for both Agent Plugins 1.0 and Claude Code, whose form `subagents` have, and a
 * marketplace of that one plugin, unless the user keeps their own in `folder`. `about` is a package.json or a plugin.json.
 */
export const plugin = (
  name: string,
  about: Record<string, unknown>,
  subagents: PlannedFile[],
  folder: string,
): ExportForm => ({
  hosts: [],
  plan(skills) {
    const files = [
      ...skills.flatMap((skill) =>
        skill.files
          .filter(({ path }) => !isGitTemplate(path))
          .map(({ path, bytes, executable }) => ({
            ...plannedContent(`skills/${skill.name}/${path}`, bytes),
            executable,
          })),
      ),
      ...subagents.map((file) => ({ ...file, path: `agents/${file.path}` })),
    ];
    const described = {
      description: textOf(about.description) ?? `Skills: ${someOf(skills.map((skill) => skill.name)) || "none"}`,
      author: authorOf(about.author) ?? { name },
      homepage: textOf(about.homepage),
      license: textOf(about.license),
    };
    // Clients update a plugin only when its version changes, so the version holds a digest of the content.
    const content = files.map((file) => [file.path, file.executable, contentDigest(file)]);
    const digest = `g${sha256(JSON.stringify([described, content])).slice(0, 12)}`;
    const given = textOf(about.version);
    const version = given ? `${given}${given.includes("+") ? "." : "+"}${digest}` : `0.0.0-${digest}`;
    const manifest = { name, version, ...described };
    const { description, author } = described;
    const marketplace = { name, owner: author, description, plugins: [{ name, source: "./", description }] };
    const json = (path: string, data: object): PlannedFile =>
      plannedContent(path, `${JSON.stringify(data, null, 2)}\n`);
    const manifests = [
      json("plugin.json", { $schema: SCHEMA, ...manifest }),
      json(".claude-plugin/plugin.json", manifest),
      ...(hasOwnMarketplace(folder) ? [] : [json(MARKETPLACE, marketplace)]),
    ];
    return withFileList([...files, ...manifests], EXPORT_RECORD);
  },
});
