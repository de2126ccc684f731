/**
 * Fast paths for frontmatter that has only plain strings, as most does. A YAML library takes as long to parse it as the
 * disk takes to read the whole skill. Both functions handle only what means the same in every YAML parser, and return
 * `undefined` for anything else.
 */

const KEY = /^[a-z][a-z-]{3,63}$/;
const NOT_PLAIN =
  /^[^A-Za-z]|: | #|[: ]$|[^ -~\xa1-\u2027\u2030-\ud7ff\uff01-\uffef]|^(true|false|null|yes|no|on|off|y|n|e[-+]?\d+)$/i;

const isPlain = (key: string, value: unknown): boolean =>
  KEY.test(key) && !NOT_PLAIN.test(key) && typeof value === "string" && value !== "" && !NOT_PLAIN.test(value);

/** `yaml` ends with a line break. */
export function readPlainYaml(yaml: string): Record<string, string> | undefined {
  const data: Record<string, string> = {};
  for (const line of yaml.slice(0, -1).split("\n")) {
    const colon = line.indexOf(": ");
    const key = line.slice(0, Math.max(0, colon));
    const value = line.slice(colon + 2);
    if (!isPlain(key, value) || Object.hasOwn(data, key)) return undefined;
    // Copy the string, because a slice would keep the whole file in memory.
    data[key] = JSON.parse(JSON.stringify(value));
  }
  return data;
}

export function writePlainYaml(data: Record<string, unknown>): string | undefined {
  let yaml = "";
  for (const key of Object.keys(data)) {
    if (!isPlain(key, data[key])) return undefined;
    yaml += `${key}: ${data[key]}\n`;
  }
  return yaml;
}

/** Replaces no-break spaces in indentation and after keys. Web pages have them, and to YAML they are not blanks. */
export const withPlainBlanks = (yaml: string): string =>
  yaml.includes("\xa0")
    ? yaml.replace(/^[ \xa0]*(?:-[ \xa0]+)?(?:[\w-]+:[ \xa0]+)?/gm, (lead) => lead.replaceAll("\xa0", " "))
    : yaml;

export const mayHaveComment = (yaml: string): boolean => /[ \t]#/.test(yaml);

/** Whether YAML has read a list as one text, because its items do not start with a hyphen and a space. */
export const isMistypedList = (value: unknown): boolean =>
  typeof value === "string" && /^(-[^\s-]|[–—•] ?\S|1[.)] )/.test(value);
