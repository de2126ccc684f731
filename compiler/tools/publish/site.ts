import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { formatBytes } from "../../base/text/limits.js";
import { SKILLS_CLI } from "../../core/model/clients.js";
import { GIT_ATTRIBUTES } from "../../core/model/output-files.js";
import { type OwnershipRecord, plannedContent, type Tree } from "../../core/model/plan.js";
import { type ExportedSkill, type ExportForm, sizeOf } from "./export-form.js";
import { splitForTar, tarball } from "./tar.js";

export const SITE_FOLDER = ".well-known/agent-skills";
const INDEX = "index.json";
const SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

const record: OwnershipRecord = {
  path: INDEX,
  marked: [".gitattributes"],
  digestOf: (file) => `sha256:${file.sha256}`,
  read: (text) => ({
    files: [
      { path: ".gitattributes", digest: `sha256:${sha256(GIT_ATTRIBUTES)}` },
      ...JSON.parse(text).skills.map(({ url, digest }: Record<string, string>) => ({ path: String(url), digest })),
    ],
  }),
};

function problemWith(skill: ExportedSkill): string | undefined {
  if (skill.files.length > SKILLS_CLI.files) return `it has more than ${SKILLS_CLI.files.toLocaleString("en")} files`;
  if (sizeOf(skill) > SKILLS_CLI.bytes) return `it is over ${formatBytes(SKILLS_CLI.bytes)}`;
  const tooLong = skill.files.find((file) => !splitForTar(file.path));
  return tooLong && `the path ${tooLong.path} is too long for a plain tar archive`;
}

function plan(skills: ExportedSkill[]): Tree {
  const files = [plannedContent(".gitattributes", GIT_ATTRIBUTES)];
  const index = skills.map(({ name, info, files: contents }) => {
    const only = contents.length === 1 ? contents[0] : undefined;
    const artifact = only
      ? plannedContent(`${name}/SKILL.md`, only.bytes)
      : plannedContent(name + SKILLS_CLI.archive, tarball(contents));
    files.push(artifact);
    const type = only ? "skill-md" : "archive";
    return { name, type, description: info.description, url: artifact.path, digest: `sha256:${artifact.sha256}` };
  });
  files.push(plannedContent(INDEX, `${JSON.stringify({ $schema: SCHEMA, skills: index }, null, 2)}\n`));
  return { files, record };
}

/** The content of `.well-known/agent-skills`, by version 0.2 of the discovery RFC. */
export const site: ExportForm = { hosts: [{ name: SKILLS_CLI.name, problemWith }], plan };
