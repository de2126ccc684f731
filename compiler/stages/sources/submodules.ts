/** A source's submodules are not fetched. Each can be added as a source of its own. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { isGitUrl, withoutCredentials } from "../../base/git/git-url.js";
import { quoteForShell } from "../../base/text/text.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { CachedCommit } from "./commit-cache.js";
import type { Row } from "./extract.js";

export interface Submodule {
  path: string;
  url?: string;
}

/** Resolves a URL such as ../other.git, which is relative to the URL of the repository that has the submodule. */
function resolved(url: string, parent: string): string {
  const [, step, rest = ""] = /^(\.\.?)\/(.*)$/.exec(url) ?? [];
  if (!step) return url;
  const base = step === "." ? parent.replace(/\/?$/, "/") : parent.replace(/[^/:]+\/?$/, "");
  return /^\.\.?\//.test(rest) ? resolved(rest, base) : base + rest;
}

export function submodulesIn(rows: Row[], { files }: CachedCommit, parentUrl: string): Submodule[] {
  const paths = rows.flatMap(([name, mark]) => (mark === "submodule" ? name : []));
  const sections = paths.length > 0 ? sourceText(path.join(files, ".gitmodules")).split(/^\s*\[/m) : [];
  const valueIn = (section: string, key: string): string | undefined =>
    new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*"?([^"\\n]*)`, "m").exec(section)?.[1]?.trim().normalize();
  const urls = new Map(sections.map((section) => [valueIn(section, "path"), valueIn(section, "url")]));
  return paths.map((name) => {
    const url = withoutCredentials(resolved(urls.get(name) ?? "", parentUrl));
    return { path: name, url: isGitUrl(url) ? url : undefined };
  });
}

export const howToAdd = ({ path: name, url }: Submodule): string =>
  url
    ? `To take skills from the submodule ${name}, run \`skillc add ${quoteForShell(url)}\`.`
    : `The submodule ${name} has no URL that can be added.`;
