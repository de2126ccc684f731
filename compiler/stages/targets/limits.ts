/** Reports what a coding agent would cut from a target, or would not read there. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { fullDescription, isForModel } from "../../../runtime/catalogue.js";
import type { Manifest } from "../../../runtime/manifest.js";
import { realDisk } from "../../base/fs/disk.js";
import { foldersUpTo, repositoryOf, toPosix } from "../../base/fs/paths.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfText, sourceText } from "../../core/diagnostics/source-text.js";
import { CLAUDE_CODE, CODEX, OTHER_FORMS } from "../../core/model/clients.js";
import { withPortableNames } from "../../core/model/portable.js";
import { CONFIG_FILE, type Target } from "../../core/project/project.js";

/** How much of a coding agent's list of skills a target fills, in characters. */
export interface Listing {
  target: string;
  client: string;
  used: number;
  limit: number;
}

export function listingsOf({ skills }: Manifest, targets: Target[]): Listing[] {
  return targets.flatMap((target) => {
    const client = [CLAUDE_CODE, CODEX].find(({ skillFolder }) => skillFolder.test(toPosix(target.path)));
    if (!client) return [];
    const costs = skills
      .filter(isForModel)
      .map((skill) => client.lineCost(skill.name) + Math.min(client.description, fullDescription(skill).length));
    const used = costs.reduce((sum, cost) => sum + cost, 0);
    return { target: target.label, client: client.name, used, limit: client.skillList };
  });
}

export function checkListings(manifest: Manifest, targets: Target[], root: string, report: Report): void {
  for (const { target, client, used, limit } of listingsOf(manifest, targets)) {
    if (used <= limit) continue;
    const problem = `The skills of ${target} take ${used} characters to list. ${client} has room for about ${limit}, and then drops descriptions`;
    const fix =
      "Shorten the descriptions, leave skills out, or mark those that people call by name `disable-model-invocation`.";
    report("client-limit", placeOfText(path.join(root, CONFIG_FILE), JSON.stringify(target)), problem, fix);
  }
  for (const { path: folder, label } of targets.filter((each) => CLAUDE_CODE.skillFolder.test(toPosix(each.path)))) {
    const commands = path.join(folder, CLAUDE_CODE.commandFolder);
    for (const { item, name = item.name } of realDisk.stat(commands) ? withPortableNames(manifest.skills) : []) {
      const file = path.join(commands, `${name}.md`);
      if (realDisk.stat(file)) report("hidden-command", { file }, name, label);
    }
  }
}

/** `text` is what the Markdown target `file` will hold. */
export function checkInstructions(file: string, text: string, report: Report): void {
  const { name, instructionFile, overrideFile, instructionBytes: limit } = CODEX;
  if (path.basename(file) !== instructionFile) return;
  const folder = path.dirname(file);
  const sizeOf = (place: string, each: string): number | undefined => realDisk.stat(path.join(place, each))?.size;
  if (sizeOf(folder, overrideFile)) {
    report(
      "client-limit",
      { file },
      `${name} reads the ${overrideFile} beside this file instead`,
      "List that file in `targets` in place of this one, or remove it.",
    );
    return;
  }
  const above = foldersUpTo(folder, repositoryOf(folder) ?? folder)
    .slice(1)
    .reduce((sum, place) => sum + (sizeOf(place, overrideFile) || sizeOf(place, instructionFile) || 0), 0);
  const bytes = Buffer.byteLength(text);
  if (above + bytes <= limit) return;
  const problem = `This file has ${bytes} bytes${above ? `, and those above it ${above}` : ""}. ${name} reads only the first ${limit}`;
  report("client-limit", { file }, problem, "Move text into skills, which are read only when they are needed.");
}

/** Says why no coding agent would read what skillc writes at a target, and what to list instead. */
export function otherFormOf({ path: place, label, kind }: Target): { reads: string; instead: string } | undefined {
  const name = path.posix.normalize(label.replaceAll("\\", "/")).replace(/\/$/, "");
  const form = OTHER_FORMS.find((each) => !!each.isFile === (kind === "instructions") && each.place.test(name));
  return form?.needsFrontmatter && splitFrontmatter(sourceText(place)) ? undefined : form;
}
