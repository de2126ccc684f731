/** Checks the git URLs and refs that users write. Git cannot mistake a value that passes for an option or a command. */

const GITHUB = /^(?:github:)?(\w[\w-]*\/[\w.-]+)$/;
const WITH_SCHEME = /^(https?|ssh|git\+ssh|file):\/\/(?!-|[^/]*@-)./i;
const LIKE_SCP = /^(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|\/\/)./;

export const isLocalPath = (written: string): boolean => /^(\.\.?([/\\]|$)|[/\\]|[a-z]:[/\\])/i.test(written);

export const isGitUrl = (written: string): boolean =>
  !/\p{Cc}/u.test(written) &&
  (isLocalPath(written) || [GITHUB, WITH_SCHEME, LIKE_SCP].some((form) => form.test(written)));

/** Expands the GitHub shorthand owner/repo. */
export const fullGitUrl = (written: string): string => written.replace(GITHUB, "https://github.com/$1");

/** Removes passwords and tokens from the URLs in a text. An SSH user name stays, since it is needed and not secret. */
export const withoutCredentials = (text: string): string =>
  text
    .replace(/\b(https?:\/\/)[^/\s"]*@/gi, "$1")
    .replace(/\b(https?:\/\/[^?\s"]*)\?[^\s'"]*/gi, "$1")
    .replace(/\b(ssh:\/\/[^/\s:@]*):[^/\s]*@/gi, "$1@");

/** Returns the last two segments of a URL or a path, such as a repository's owner and name. */
export function lastNamesOf(location: string): [owner: string | undefined, name: string] {
  const names = withoutCredentials(location)
    .replace(/[/\\]?\.git[/\\]*$/, "")
    .split(/[/\\:@]/)
    .filter((name) => /[^.]/.test(name));
  return [names.at(-2), names.at(-1) ?? "skills"];
}

export const isCommitId = (text: string): boolean => /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);

export const isRefName = (ref: string): boolean => !/^[-+/]|[\p{Cc}\s~^:?*[\\]|\.\.|@\{|^$/u.test(ref);
