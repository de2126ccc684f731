/** Finds the hosts that a text links to. */

const NAME = String.raw`[\p{L}\p{N}._%-]+|\[[\da-f:]+\]`;
const DOTTED = String.raw`(?:[\p{L}\p{N}-]{1,63}\.){1,20}`;
/** Without a scheme, a name with a path is a host only if it ends in one of these. Next.js/React is not. */
const ENDING = "com|net|org|edu|gov|io|dev|app|ai|co|me|info|biz|xyz|top|site|online|cloud|link|ru|cn|uk|de";

/** Each pattern captures a user name, which may look like a host, then the host. */
const LINKS = [
  new RegExp(String.raw`(?<=[a-z\d]):(?:\/\/|(?<=https?:)[/\\]{2})([^\s/\\?#]{0,200}@)?(${NAME})`, "giu"),
  new RegExp(String.raw`(?<![\w:/])\/\/([^\s/\\?#]{0,200}@)?(${DOTTED}(?:[\w-]+(?=\/|:\d)|(?:${ENDING})\b))`, "giu"),
  new RegExp(String.raw`(?<![\w./@-])()(www\.(?:${NAME}))`, "giu"),
  new RegExp(String.raw`(?<![\p{L}\p{N}_./\\@-])()(${DOTTED}(?:${ENDING}))(?=\/|:\d)`, "gu"),
  new RegExp(String.raw`\bgit@()(${DOTTED}[\w-]+)(?=:)`, "giu"),
];

/** RFC 2606 keeps these names for documentation, so nobody can receive data at one. */
const RESERVED = /(^|\.)(example\.(com|net|org)|example|test|invalid|localhost)$/;

export function hostsIn(text: string): Set<string> {
  const hosts = new Set<string>();
  for (const link of LINKS.flatMap((pattern) => [...text.matchAll(pattern)])) {
    const [whole, user = "", written = ""] = link;
    const end = link.index + whole.length;
    // A name that goes on, as in example.com${rest}, may lead anywhere. The rest stays, so that it equals no known host.
    const rest = /^(?:[${。．｡]|\\?\.)[\w${}%。．｡.-]*[\w}]/.exec(text.slice(end, end + 100))?.[0] ?? "";
    const name = written.toLowerCase();
    const host = (rest ? name + rest : name.replace(/\.+$/, "")).replace(/^www\.(?=.*\.)/, "");
    if (host && (rest || user.includes(".") || !RESERVED.test(host))) hosts.add(host);
  }
  return hosts;
}

/** `known` is the config's `knownHosts`, in which "*.acme.com" stands for every host below acme.com. */
export const isKnownHost = (host: string, known: string[]): boolean =>
  known
    .map((each) => each.toLowerCase().replace(/^www\.(?=.*\.)/, ""))
    .some((each) => (each.startsWith("*.") ? /^[\w.-]+$/.test(host) && host.endsWith(each.slice(1)) : host === each));
