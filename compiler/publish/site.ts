import type { Session } from "../../runtime/api.js";
import { GIT_ATTRIBUTES } from "../model/output-files.js";
import { type OwnershipRecord, plannedContent, type Tree } from "../model/plan.js";
import { type Refusal, toPortable } from "./portable.js";
import { splitForTar, tarball } from "./tar.js";

export const SITE_FOLDER = ".well-known/agent-skills";
const INDEX = "index.json";
const SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json";

const record: OwnershipRecord = {
  path: INDEX,
  marked: [".gitattributes"],
  list: (text) => [INDEX, ".gitattributes", ...JSON.parse(text).skills.map(({ url }: { url: unknown }) => String(url))],
};

/** The content of `.well-known/agent-skills`, by version 0.2 of the discovery RFC. */
export async function planSite(session: Session): Promise<Tree & { names: string[]; refusals: Refusal[] }> {
  const { skills, refusals } = toPortable(session);
  const files = [plannedContent(".gitattributes", GIT_ATTRIBUTES)];
  const index = [];
  for (const { name, info, files: filesOf } of skills) {
    const contents = [];
    for (const file of await filesOf()) contents.push({ ...file, bytes: await file.bytes() });
    const tooLong = contents.find((file) => !splitForTar(file.path));
    if (tooLong) {
      refusals.push({ skill: info.name, reason: `the path ${tooLong.path} is too long for a plain tar archive` });
      continue;
    }
    const only = contents.length === 1 ? contents[0] : undefined;
    const artifact = only
      ? plannedContent(`${name}/SKILL.md`, only.bytes)
      : plannedContent(`${name}.tar.gz`, tarball(contents));
    files.push(artifact);
    const type = only ? "skill-md" : "archive";
    index.push({ name, type, description: info.description, url: artifact.path, digest: `sha256:${artifact.sha256}` });
  }
  files.push(plannedContent(INDEX, `${JSON.stringify({ $schema: SCHEMA, skills: index }, null, 2)}\n`));
  return { files, record, names: index.map(({ name }) => name), refusals };
}
