/** Finds the hosts that a text links to. */

const NAME = String.raw`[\p{L}\p{N}._%-]{1,253}|\[[\da-f:]+\]`;
const DOTTED = String.raw`(?:[\p{L}\p{N}-]{1,63}\.){1,20}`;
/** A name with neither a scheme nor a path must end in one of these, to tell it from code such as //this.value. */
const ENDING = "com|net|org|edu|gov|io|dev|app|ai|co|me|info|biz|xyz|top|site|online|cloud|link|ru|cn|uk|de";
const BARE = String.raw`${DOTTED}(?:[\w-]+(?=\/|:\d)|(?:${ENDING})\b)`;
const USER = String.raw`([^\s/\\?#]{0,200}@)?`;

/** Each pattern captures a user name, which may look like a host, then the host. */
const LINKS = [
  String.raw`(?<=[a-z\d]):(?:\/\/|(?<=https?:)[/\\]{2})${USER}(${NAME})`,
  String.raw`(?<![\w:/])\/\/${USER}(${BARE})`,
  String.raw`(?<![\w./@-])()(www\.(?:${NAME}))`,
  String.raw`\bgit@()(${DOTTED}[\w-]+)(?=:)`,
  // These programs need no scheme.
  String.raw`\b(?:curl|wget|ssh|scp)\b(?:[^\n\x60]|\\\n){0,400}?[\s"']${USER}(${BARE})`,
].map((pattern) => new RegExp(pattern, "giu"));

/** RFC 2606 keeps these names for documentation, so nobody can receive data at one. */
const RESERVED = /(^|\.)(example\.(com|net|org)|example|test|invalid|localhost)$/;

/** Matches up to a character that is known to end a host's name. */
const REST = /^[^\s/:?#)\]>"'`,;*|<!]*/;

const withoutWww = (host: string): string => host.replace(/^www\.(?=.*\.)/, "");

export function hostsIn(written: string): Set<string> {
  // Markdown and JSON may put a backslash before any of these.
  const text = written.replace(/\\(?=[/:.-])/g, "");
  const hosts = new Set<string>();
  for (const link of LINKS.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const [whole, user = "", spelt = ""] = link;
    const end = link.index + whole.length;
    // A name that goes on, as in example.com${rest}, may lead anywhere. The rest stays, so that it equals no known host.
    const rest = REST.exec(text.slice(end, end + 100))?.[0].replace(/[._]+$/, "") ?? "";
    const name = spelt.toLowerCase();
    const host = withoutWww(rest ? name + rest : name.replace(/[._]+$/, ""));
    if (host && (rest || user.includes(".") || !RESERVED.test(host))) hosts.add(host);
  }
  return hosts;
}

/** `known` is the config's `knownHosts`, in which "*.acme.com" stands for every host below acme.com. */
export const isKnownHost = (host: string, known: string[]): boolean =>
  known
    .map((each) => withoutWww(each.toLowerCase()))
    .some((each) => (each.startsWith("*.") ? /^[\w.-]+$/.test(host) && host.endsWith(each.slice(1)) : host === each));
