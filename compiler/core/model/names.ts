import { GIT_TEMPLATE, SKILL_FILE } from "../../../runtime/manifest.js";
import { isSafeName, isSafePath } from "../../../runtime/paths.js";
import type { Place, Report } from "../diagnostics/report.js";
import type { Source } from "./skill.js";
import { isPortableName, isRomanised, SPEC } from "./spec.js";
import { isTestFile } from "./test-files.js";

// biome-ignore lint/suspicious/noControlCharactersInRegex: Windows forbids them
const NOT_ON_WINDOWS = /[<>:"\\|?*\x00-\x1f]|[. ](\/|$)|(^|\/)(con|prn|aux|nul|com\d|lpt\d)(\.|\/|$)/i;
/** In lower case, as paths are before they are tested. */
const SECRET_NAMES = [
  String.raw`\.env(\.[^/\\]*)?|[^/\\]*\.env|\.envrc|\.dev\.vars`,
  String.raw`[._]netrc|\.(pgpass|pypirc|htpasswd|git-credentials)|\.aws[/\\]credentials`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)|[^/\\]*\.(p12|pfx)`,
];
const SECRET = new RegExp(String.raw`(^|[/\\])(${SECRET_NAMES.join("|")})$`);
const TEMPLATE = /(^|[/\\._-])(example|sample|template|dist)(\.env)?$/i;
const isSecretName = (path: string): boolean => SECRET.test(path.toLowerCase()) && !TEMPLATE.test(path);
/** At the top of a skill, git's settings are its author's own. In a folder they are templates. */
const GIT_FILE = /^\.git(ignore|attributes)$|\/\.git(ignore|attributes)\.skillc$|(^|\/)\.git(\/|$)/i;

/** Git acts on such a file in any folder that it tracks, so only the output, which renames it, and archives have it. */
export const isGitTemplate = (path: string): boolean => GIT_TEMPLATE.test(path);

/** A signature of the skill or its SKILL.md. It no longer verifies once the frontmatter has been written anew. */
export const isSkillSignature = (path: string): boolean =>
  /^(skill|model)(\.md|\.oms)?\.(sig|asc|minisig|sigstore(\.json)?)$/i.test(path);

/** Whether `admitSiblings` refuses this file for its name alone. */
export const isNeverShipped = (path: string): boolean => GIT_FILE.test(path) || isSecretName(path);

export function checkWindowsName(path: string, place: Place, report: Report): void {
  if (NOT_ON_WINDOWS.test(path)) report("windows-name", place, path);
}

export function checkSkillName(name: string, place: Place, report: Report, alias?: string): void {
  if (!isSafeName(name)) report("invalid-name", place, name);
  else if (!isPortableName(name) && !isRomanised(name, alias)) report("unportable-name", place, name, SPEC.name);
  checkWindowsName(name, place, report);
}

/** Reports names that are equal when case is ignored, because they would be one file on Windows and macOS. */
export function checkClashes(items: readonly (Place & { name: string; source: string })[], report: Report): void {
  const seen = new Map<string, string>();
  for (const item of items) {
    const other = seen.get(item.name.toLowerCase());
    if (other) report("name-clash", item, item.source, other);
    else seen.set(item.name.toLowerCase(), item.source);
  }
}

/** Returns the files of a skill that may be shipped, and reports the others. */
export function admitSiblings<Sibling extends Place & { path: string; real?: string }>(
  { name, isUntrusted }: Source,
  siblings: readonly Sibling[],
  report: Report,
): Sibling[] {
  // Folders end in a slash, so that a file and a folder of one name count as two spellings.
  const spellings = new Map([["skill.md", SKILL_FILE]]);
  function clashOf(path: string): string | undefined {
    for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) {
      const [key, folder] = [path.slice(0, end).toLowerCase(), path.slice(0, end + 1)];
      const other = spellings.get(key) ?? folder;
      if (other !== folder) return other;
      spellings.set(key, folder);
    }
    const other = spellings.get(path.toLowerCase());
    spellings.set(path.toLowerCase(), path);
    return other;
  }
  return siblings.filter((sibling) => {
    const { path, real = path } = sibling;
    const other = clashOf(path);
    if (GIT_FILE.test(path)) report("git-file", sibling, path);
    else if (isSecretName(path) || (real !== sibling.file && isSecretName(real))) report("secret-file", sibling, path);
    else if (isUntrusted && isTestFile(name, path)) report("test-file", sibling, path, name);
    else if (!isSafePath(path)) report("invalid-name", sibling, path);
    else if (other) report("name-clash", sibling, path, other);
    else {
      checkWindowsName(path, sibling, report);
      return true;
    }
    return false;
  });
}

/** Whether a file is a private key. The key must come first, but in a .pem or .key file certificates may precede it. */
export function isPrivateKey(path: string, head: Buffer): boolean {
  const isKeyName = /\.(pem|key)$/i.test(path);
  if (!isKeyName && head[0] !== 0x2d) return false;
  const start = head.toString("latin1", 0, isKeyName ? head.length : 64);
  return /^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----/m.test(start);
}
