/** A zip is uploaded alone, so it carries the files that its skill links to in other skills. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { skillsAndFiles } from "../../../runtime/paths.js";
import { bodyOf, textOf } from "../../../runtime/skill-file.js";
import { codeTestFor, pathFor, redirectLinks } from "../../base/text/markdown.js";
import { LINKED_FOLDER } from "../../core/model/expansion.js";
import { isMarkdown } from "../../stages/discover/kinds.js";
import type { ExportedSkill } from "./export-form.js";

type File = ExportedSkill["files"][number];

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Finds the file as `read_skill_file` would. OpenAI refuses a second SKILL.md, so that one gets its skill's name. */
function linkedFile(place: string, byName: ReadonlyMap<string, ExportedSkill>): File | undefined {
  for (const [name, inner] of skillsAndFiles(place.replace(/\/$/, ""))) {
    const other = byName.get(name) ?? (inner ? undefined : byName.get(name.replace(/\.md$/i, "")));
    const file = other?.files.find((each) => each.path === (inner || SKILL_FILE));
    if (!other || !file) continue;
    const folder = `${LINKED_FOLDER}/${other.name}`;
    if (file.path !== SKILL_FILE) return { ...file, path: `${folder}/${file.path}` };
    return { ...file, path: `${folder}/${other.name}.skill.md`, bytes: encode(bodyOf(textOf(file.bytes) ?? "")) };
  }
  return undefined;
}

/** `byName` has only the skills that are exported, so a link cannot publish one that is not. */
function withLinkedFiles(skill: ExportedSkill, byName: ReadonlyMap<string, ExportedSkill>): ExportedSkill {
  const carried = new Map<string, File>();
  function withLinksRedirected(file: File): File {
    const text = isMarkdown(file.path) ? textOf(file.bytes) : undefined;
    if (!text?.includes("../")) return file;
    const lines = text.split("\n");
    const isCode = codeTestFor(lines);
    const start = file.path === SKILL_FILE ? lines.indexOf("---", 1) : 0;
    const redirected = lines.map((line, index) =>
      redirectLinks(line, (link) => {
        const place = path.posix.join(file.path, "..", link.target);
        const found =
          index >= start && place.startsWith("../") && !isCode(index) ? linkedFile(place, byName) : undefined;
        if (!found || skill.files.some((own) => own.path === found.path)) return undefined;
        carried.set(found.path, found);
        return pathFor(link, file.path, found.path);
      }),
    );
    return redirected.join("\n") === text ? file : { ...file, bytes: encode(redirected.join("\n")) };
  }
  const own = skill.files.map(withLinksRedirected);
  return { ...skill, files: [...own, ...carried.values()] };
}

export function selfContained(skills: ExportedSkill[]): ExportedSkill[] {
  const byName = new Map(
    skills.flatMap((skill) => [skill.info.name, skill.name].map((name) => [name, skill] as const)),
  );
  return skills.map((skill) => withLinkedFiles(skill, byName));
}
