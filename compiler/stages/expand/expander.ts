/** Expands the Markdown of one build. It is loaded only once a text needs it, and reads each included file once. */

import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { stampOf } from "../../base/fs/stamp.js";
import type { GitFiles } from "../../base/git/gitignore.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { LIMITS } from "../../base/text/limits.js";
import { pathFor } from "../../base/text/markdown.js";
import { type Finding, type Place, reportTo } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { checkStandIn } from "../../core/model/damage.js";
import type { Expansion, HeldCopy, Lookup } from "../../core/model/expansion.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import { isPrivateKey } from "../../core/model/names.js";
import type { Located } from "../../core/model/plan.js";
import type { Project } from "../../core/project/project.js";
import type { Walker } from "../discover/walk.js";
import { mayLink } from "./needs.js";
import { type Owner, openReach, type Reached, type ReachSettings } from "./reach.js";
import { render, type Surroundings } from "./render.js";
import { type Document, readDocument } from "./syntax.js";
import { valuesOf } from "./variables.js";

export type Carried = Reached & { path: string };

/** Expands the files of one skill, or one part of the instructions. */
export interface Expanding {
  /**
   * Expands `text`, which is the end of `whole`, the text of a file. With a `path` in the skill, its links are followed.
   * Returns `undefined` if there is nothing to expand. Calls with one `key` share the reading of the directives.
   */
  text(
    text: string,
    whole: string,
    file: Located & { path?: string },
    key?: object,
  ): (Expansion & { text: string }) | undefined;
  /** Replaces the variables in a value of the frontmatter. */
  value(text: string, place: () => Place): { text: string; variables: string[] };
  /** The files that links have brought so far. */
  carried: Carried[];
  lookups: Lookup[];
}

export interface Expander {
  for(owner: Owner, findings: Finding[]): Expanding;
  /** Whether each lookup has the same answer as when it was recorded. */
  holds(lookups: Lookup[], owner: Owner): boolean;
  /** Every file that has been included or carried. */
  files: Set<string>;
}

function readIncluded(found: Reached): Document {
  const findings: Finding[] = [];
  const report = reportTo(findings);
  const { file, pinned, stats } = found;
  const whole =
    readText(found, report, stats.size, (bytes) => {
      if (pinned && pinned.digest !== sha256(bytes)) report("changed-cache", found, pinned.label, pinned.cache);
      if (isPrivateKey(file, Buffer.from(bytes)))
        report("invalid-include", found, "This is a private key, and cannot be included.", "Remove the include.");
    }) ?? "";
  checkStandIn(whole, found, report);
  checkConflict(whole, file, report);
  const block = splitFrontmatter(whole);
  const hasKeys = /^[\w-]+:/.test(block?.yaml.replace(/^[ \t]*(#.*)?\n/gm, "") ?? "");
  // A rule above a line such as "Note: …" is no frontmatter.
  if (block?.body === undefined && /^[a-z][\w-]*:/.test(block?.yaml ?? ""))
    report("invalid-frontmatter", { file, line: 1 }, "The frontmatter is never closed.", "End it with a line of ---.");
  const text = (hasKeys ? block?.body : undefined) ?? whole;
  const document = readDocument(text, found, firstLineOf(text, whole));
  return { ...document, findings: [...findings, ...document.findings] };
}

const documentsByKey = new WeakMap<object, Document>();

const firstLineOf = (end: string, whole: string): number =>
  whole.slice(0, whole.length - end.length).split("\n").length;

/** A file that has only just changed has no stamp, and so gets an answer that no later one equals. */
const answerOf = (found: Reached | unknown[] | undefined): string =>
  found && "real" in found ? `${found.real} ${stampOf(found.stats) ?? Math.random()}` : "";

export async function createExpander(
  project: ReachSettings & Pick<Project, "variables">,
  { walker, gitFiles, onCopy }: { walker: Walker; gitFiles: GitFiles; onCopy?(copy: HeldCopy): void },
): Promise<Expander> {
  const { variables } = project;
  const reach = await openReach(project, walker, gitFiles);
  const documents = new Map<string, Document>();
  const files = new Set<string>();
  const variablesDigest = sha256(JSON.stringify(variables)).slice(0, 16);

  function look<Kind extends "include" | "link">(kind: Kind, written: string, from: Located, owner: Owner) {
    const found = reach[kind](written, from, owner);
    if (found && "real" in found) files.add(found.file);
    return found as ReturnType<(typeof reach)[Kind]>;
  }

  function expanding(owner: Owner, findings: Finding[]): Expanding {
    const report = reportTo(findings);
    const carried: Carried[] = [];
    const lookups: Lookup[] = [];
    const recorded = new Set<string>();
    function record(kind: Lookup[0], written: string, { file, real }: Located, answer: string): void {
      const key = `${kind} ${real} ${written}`;
      if (!recorded.has(key)) lookups.push([kind, answer, written, file, ...(real === file ? [] : [real])] as Lookup);
      recorded.add(key);
    }
    const noteVariables = (): void => record("variables", "", { file: "", real: "" }, variablesDigest);

    const open: Surroundings["open"] = (written, from, place) => {
      const found = look("include", written, from, owner);
      record("include", written, from, answerOf(found));
      if (Array.isArray(found)) return void report("invalid-include", place, `${written} ${found[0]}.`, found[1]);
      if (!documents.has(found.real)) documents.set(found.real, readIncluded(found));
      return documents.get(found.real);
    };

    function renderFile(top: Document, path: string | undefined, mayCarry: boolean, problems: Finding[]) {
      const isCarried = carried.some((each) => each.path === path);
      const added: Carried[] = [];
      const mayLeave = (line: string): boolean => isCarried || mayLink(line, owner);
      const follow: Surroundings["follow"] = (link, from, isCode) => {
        const to = (target: string): string | undefined => pathFor(link, path as string, target);
        const own = reach.ownFile(link.target, from, owner);
        if (own) return (isCarried || from !== top) && !isCode() ? to(own) : undefined;
        const found = look("link", link.target, from, owner);
        record("link", link.target, from, answerOf(found));
        if (!found || isCode()) return undefined;
        const known = [...carried, ...added].find(({ real }) => real === found.real);
        if (!known && mayCarry) added.push(found);
        return known || mayCarry ? to((known ?? found).path) : undefined;
      };
      const result = render(top, { variables, findings: problems, open, onCopy, ...(path && { follow, mayLeave }) });
      const isIndex = added.length > LIMITS.linksFollowed || carried.length + added.length > LIMITS.filesFollowed;
      return { result, added, hasTooMany: isCarried && added.length > 0 && isIndex };
    }

    return {
      carried,
      lookups,
      text(text, whole, file, key = file) {
        const top = documentsByKey.get(key) ?? readDocument(text, file, firstLineOf(text, whole));
        if (key !== file) documentsByKey.set(key, top);
        const first = renderFile(top, file.path, true, findings);
        // A carried file that links to many others is an index. Taking them all would bury the skill's own files.
        const { result, added } = first.hasTooMany ? renderFile(top, file.path, false, []) : first;
        carried.push(...added);
        if (result.variables.length > 0) noteVariables();
        return result.text === text && result.variables.length === 0 ? undefined : result;
      },
      value(text, place) {
        const values = valuesOf(variables, report);
        noteVariables();
        return { text: values.fill(text, place), variables: [...values.used] };
      },
    };
  }

  return {
    files,
    for: expanding,
    holds: (lookups, owner) =>
      lookups.every(
        ([kind, answer, written, file, real = file]) =>
          answer === (kind === "variables" ? variablesDigest : answerOf(look(kind, written, { file, real }, owner))),
      ),
  };
}
