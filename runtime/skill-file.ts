/** Joins the frontmatter and body of a generated SKILL.md. `yaml` must end with a line break. */
export const joinSkillFile = (yaml: string, body: string): string => `---\n${yaml}---\n\n${body}`;

export const bodyOf = (generated: string): string => generated.slice(generated.indexOf("\n---\n") + 6);

/** Writes a value as JSON that is also valid YAML, by escaping the characters that YAML forbids. */
export const jsonAsYaml = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** Writes frontmatter without a YAML library. */
export const jsonFrontmatter = (data: Record<string, unknown>): string =>
  Object.entries(data)
    .map(([key, value]) => `${/^[a-z][\w-]*$/.test(key) ? key : jsonAsYaml(key)}: ${jsonAsYaml(value)}\n`)
    .join("");

/** The text of a file, or `undefined` for a binary one. */
export function textOf(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
