import { type Zippable, zipSync } from "fflate";
import { ANTHROPIC_API, OPENAI_API } from "../../core/model/clients.js";
import { withFileList } from "../../core/model/file-list.js";
import { plannedContent } from "../../core/model/plan.js";
import { EXPORT_RECORD, type ExportedSkill, type ExportForm, sizeOf } from "./export-form.js";
import { selfContained } from "./self-contained.js";

const inMb = (bytes: number): string => `${bytes / 1e6} MB`;
const UNIX = 3;
const PLAIN_FILE = 0o100000;

const archives = new WeakMap<ExportedSkill, Uint8Array>();

/** Zips a skill inside a folder of its name. fflate, unlike Node's zlib, gives the same bytes on every machine. */
function archiveOf(skill: ExportedSkill): Uint8Array {
  const entries = skill.files.map(({ path, bytes, executable }): [string, Zippable[string]] => [
    `${skill.name}/${path}`,
    [bytes, { os: UNIX, attrs: (PLAIN_FILE | (executable ? 0o755 : 0o644)) * 2 ** 16 }],
  ]);
  // A zip holds local time, so this is the same date in every time zone.
  const archive = archives.get(skill) ?? zipSync(Object.fromEntries(entries), { mtime: new Date(2000, 0, 1, 12) });
  archives.set(skill, archive);
  return archive;
}

function problemAtAnthropic(skill: ExportedSkill): string | false {
  if (sizeOf(skill) > ANTHROPIC_API.bytes) return `it is over ${inMb(ANTHROPIC_API.bytes)}`;
  if (/anthropic|claude/.test(skill.name)) return 'its name has "anthropic" or "claude" in it';
  return /<\/?[a-z][^<>]*>/i.test(skill.info.description) && "its description has an XML tag";
}

function problemAtOpenAI(skill: ExportedSkill): string | false {
  const { files } = skill;
  if (files.length > OPENAI_API.files) return `it has more than ${OPENAI_API.files} files`;
  if (files.some(({ path }) => /\/skill\.md$/i.test(path))) return "it has a second SKILL.md";
  if (files.some(({ bytes }) => bytes.length > OPENAI_API.fileBytes))
    return `it has a file over ${inMb(OPENAI_API.fileBytes)}`;
  return archiveOf(skill).length > OPENAI_API.zipBytes && `its zip is over ${inMb(OPENAI_API.zipBytes)}`;
}

/** One zip for each skill, to upload to a hosted API. */
export const zips: ExportForm = {
  hosts: [
    { name: ANTHROPIC_API.name, problemWith: problemAtAnthropic },
    { name: OPENAI_API.name, problemWith: problemAtOpenAI },
  ],
  adapt: selfContained,
  plan: (skills) =>
    withFileList(
      skills.map((skill) => plannedContent(`${skill.name}.zip`, archiveOf(skill))),
      EXPORT_RECORD,
    ),
};
