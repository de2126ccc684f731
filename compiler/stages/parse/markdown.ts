import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { trimLines } from "../../../runtime/definition.js";
import { type InstructionsEntry, SKILL_FILE, type SubagentSettings } from "../../../runtime/manifest.js";
import type { Disk } from "../../base/fs/disk.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { LIMITS } from "../../base/text/limits.js";
import { textsIn } from "../../base/text/text.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { withCodexPolicy } from "../../core/model/codex-settings.js";
import { checkStandIn } from "../../core/model/damage.js";
import type { Expansion } from "../../core/model/expansion.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import type { PlannedFile } from "../../core/model/plan.js";
import type { Skill, SkillSource, Source } from "../../core/model/skill.js";
import type { Pinned } from "../../core/model/source.js";
import { checkSkill } from "../../core/model/spec.js";
import { readSubagent } from "../../core/model/subagent.js";
import type { Expanding } from "../expand/expander.js";
import { mayHaveDirective, needsExpander } from "../expand/needs.js";
import { type Document, readDocument } from "./frontmatter.js";
import { readHeader } from "./header.js";
import { type ReadSibling, readCarried, readSiblings } from "./siblings.js";

/** Whether the files match the pinned commit. Also takes their executable bits from it, since some disks have none. */
function matchesCommit(markdown: Uint8Array, siblings: PlannedFile[], { files }: Pinned): boolean {
  for (const sibling of siblings) sibling.executable = files.get(sibling.path)?.executable === true;
  return [{ path: "", sha256: sha256(markdown) }, ...siblings].every(
    (file) => files.get(file.path)?.sha256 === file.sha256,
  );
}

/** Puts the variables into the description. Any other key would ship one as it is written, so there it is an error. */
function withVariables({ data, placeOf }: Document, expanding: Expanding, report: Report): string[] {
  const { description, ...others } = data;
  for (const [key, value] of Object.entries(others)) {
    if (!/(?<!\\)\{\{\s*skillc:/.test(textsIn(value).join("\n"))) continue;
    const fix = "In frontmatter, only the description can have variables. For more, write the skill as a module.";
    report("invalid-directive", placeOf(key), `Variables do not work in "${key}".`, fix);
  }
  if (typeof description !== "string" || !mayHaveDirective(description)) return [];
  const { text, variables } = expanding.value(description, () => placeOf("description"));
  data.description = text;
  return variables;
}

function expandDocument(
  { document, text: whole }: Written,
  source: SkillSource,
  expanding: Expanding,
  report: Report,
): [Document, Expansion?] {
  const { file, real } = source;
  const data = { ...document.data };
  const described = withVariables({ ...document, data }, expanding, report);
  const result = expanding.text(document.body, whole, { file, real, path: SKILL_FILE }, document);
  if (!result && described.length === 0) return [{ ...document, data }];
  const { text: body = document.body, spans, includes = [], variables = [] } = result ?? {};
  return [
    { data, body, placeOf: document.placeOf },
    { file, spans, includes, variables, described },
  ];
}

/** A skill as it is written, which is the same for every profile. */
export interface Written {
  own: ReadSibling[];
  text: string;
  document: Document;
  isPointer: boolean;
  needsExpander: boolean;
}

export function readWritten(source: SkillSource, disk: Disk, report: Report): Written | undefined {
  const own = readSiblings(source, disk, report);
  const { pinned } = source;
  let isChanged = false;
  const text = readText(source, report, disk.stat(source.real)?.size, (bytes) => {
    isChanged =
      pinned !== undefined &&
      !matchesCommit(
        bytes,
        own.map(({ file }) => file),
        pinned,
      );
  });
  if (pinned && isChanged) {
    report("changed-cache", source, pinned.label, pinned.cache);
    return undefined;
  }
  if (text === undefined) return undefined;
  // A pointer file's header is not checked, because those findings would only hide the cause.
  const isPointer = checkStandIn(text, source, report);
  const document = readDocument(text, source.file, report);
  return document && { own, text, document, isPointer, needsExpander: needsExpander(text, source) };
}

export const mustExpand = (written: Written): boolean =>
  written.needsExpander || written.own.some((each) => each.expand);

/** With `expanding`, `written` is left as it is, for the next profile. Without it, directives stay in the text. */
export function toSkill(
  source: SkillSource,
  written: Written,
  report: Report,
  expanding?: Expanding,
): Skill | undefined {
  const { own, isPointer } = written;
  const [document, expansion] =
    written.needsExpander && expanding ? expandDocument(written, source, expanding, report) : [written.document];
  const siblings = own.map(({ file, expand }) => (expanding ? (expand?.(expanding, report) ?? { ...file }) : file));
  if (expanding) siblings.push(...readCarried(source, expanding, report));
  const skill = withCodexPolicy({
    header: readHeader(source, document, isPointer ? () => {} : report),
    body: document.body,
    siblings,
    expansion,
  });
  if (Buffer.byteLength(skill.header.description) > LIMITS.frontmatterBytes) {
    const what = document.data.description ? "The description" : "The first line, which serves as the description,";
    report("too-large", document.placeOf(), what, LIMITS.frontmatterBytes);
    return undefined;
  }
  checkSkill(skill, source.file, document.placeOf, report);
  return skill;
}

export function parseSkill(source: SkillSource, disk: Disk, report: Report): Skill | undefined {
  const written = readWritten(source, disk, report);
  return written && toSkill(source, written, report);
}

/** `expander` is called only if the text may have a directive. With `subagent`, frontmatter is that subagent's settings. */
export async function parseInstructions(
  source: Source,
  disk: Disk,
  report: Report,
  expander: () => Promise<Expanding>,
  subagent?: string,
): Promise<{ entry: InstructionsEntry; expansion?: Expansion; settings?: SubagentSettings } | undefined> {
  const whole = readText(source, report, disk.stat(source.real)?.size);
  if (whole === undefined) return undefined;
  checkStandIn(whole, source, report);
  const yaml = splitFrontmatter(whole)?.yaml;
  const hasFrontmatter = (subagent ? /^[\s{]*["']?[\w-]+["']?\s*:/m : /^[\w-]+:/).test(yaml ?? "");
  if (hasFrontmatter && !subagent) report("instructions-frontmatter", { file: source.file, line: 1 });
  // Frontmatter that is misplaced would leave the subagent with every tool, so that is looked for too.
  const isDocument = subagent && (hasFrontmatter || yaml === undefined);
  if (!isDocument) checkConflict(whole, source.file, report);
  const document = isDocument ? readDocument(whole, source.file, report) : undefined;
  if (document?.data.name && document.data.name !== subagent)
    report("subagent-name", document.placeOf("name"), String(document.data.name), `${subagent}`);
  const body = document?.body ?? whole;
  const expanding = mayHaveDirective(whole) ? await expander() : undefined;
  if (document && expanding) withVariables(document, expanding, report);
  const result = expanding?.text(body.replace(/^\s*\n/, ""), whole, source);
  const text = result?.text ?? body;
  checkCredentials(text, source.file, report, result?.spans);
  // Conditions may leave a part empty in some profiles.
  if (!/\S/.test(body)) report("empty-body", source);
  return {
    entry: { source: source.source, role: "system", lines: trimLines(text).split("\n") },
    expansion: result,
    settings: document && readSubagent(document.data, document.placeOf, report),
  };
}
