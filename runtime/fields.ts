export const RISK_LEVELS = ["read", "write", "exec"] as const;
export type RiskLevel = (typeof RISK_LEVELS)[number];

/** What a skill may say about itself, besides its name and description. */
export interface SkillFields {
  license?: string;
  compatibility?: string;
  version?: string;
  category?: string;
  tags?: readonly string[];
  /** Sample requests, for search. */
  examples?: readonly string[];
  /** The tools that the skill may use. skillc records this, but does not enforce it. */
  allowedTools?: readonly string[];
  /** The host's tools that `session.activeTools` withholds until this skill is loaded. */
  unlocksTools?: readonly string[];
  /** Left out of the catalogue; the model finds it by search. */
  deferred?: boolean;
  /** Only the host can load it. */
  disableModelInvocation?: boolean;
  dependencies?: readonly string[];
  requiresEnv?: readonly string[];
  riskLevel?: RiskLevel;
  metadata?: Record<string, unknown>;
}

export type Field = keyof SkillFields;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

export const isText = (value: unknown): value is string => typeof value === "string";

export const isToolName = (name: unknown): boolean => isText(name) && /^[\w.:/-]{1,128}$/.test(name);

const isScalar = (value: unknown): boolean => isText(value) || typeof value === "boolean" || Number.isFinite(value);

const isData = (value: unknown, depth = 0): boolean =>
  value == null ||
  isScalar(value) ||
  (depth < 32 &&
    (Array.isArray(value) || isRecord(value)) &&
    Object.values(value).every((item) => isData(item, depth + 1)));

/** A copy of a map of JSON values. */
export const asData = (value: unknown): Record<string, unknown> | undefined =>
  isRecord(value) && isData(value) ? JSON.parse(JSON.stringify(value)) : undefined;

/** A description of what a field expects, and a parser that returns `undefined` for anything else. */
type Reader = [expected: string, read: (value: unknown) => unknown];

export const asText = (value: unknown): string | undefined => (isScalar(value) ? String(value).trim() : undefined);

/** Strips the brackets and item quotes from a list that was written as a string, such as "[a, b]". */
const unbracket = (text: string): string =>
  /^\s*\[([^[\]]*)\]\s*$/.exec(text)?.[1]?.replace(/(^|,)\s*(["'])(.*?)\2\s*(?=,|$)/g, "$1$3") ?? text;

function asList(value: unknown, item: RegExp, tidy: (text: string) => string = String): string[] | undefined {
  const items: unknown = isScalar(value) ? (tidy(String(value)).match(item) ?? []) : value;
  if (!Array.isArray(items) || !items.every(isScalar)) return undefined;
  return [...new Set(items.map((each) => String(each).trim()))].filter(Boolean);
}

const list = (item: RegExp, tidy = unbracket): Reader => ["a list of text", (value) => asList(value, item, tidy)];
const text: Reader = ["text", (value) => asText(value) ?? asList(value, /.+/gs)?.join(", ")];
const flag: Reader = [
  "true or false",
  (value) =>
    /^(true|yes|on)$/i.test(asText(value) ?? "")
      ? true
      : /^(false|no|off)$/i.test(asText(value) ?? "")
        ? false
        : undefined,
];

const READERS: Record<Field, Reader> = {
  license: text,
  compatibility: text,
  version: text,
  category: text,
  tags: list(/[^,]+/g),
  examples: list(/.+/g, String),
  // Spaces and commas inside parentheses belong to the tool: Bash(git add:*).
  allowedTools: list(/(?:\([^()]*(?:\([^()]*\)[^()]*)*\)|[^\s,])+/g),
  unlocksTools: list(/[^\s,]+/g),
  deferred: flag,
  disableModelInvocation: flag,
  dependencies: list(/[^,]+/g),
  requiresEnv: list(/[^\s,]+/g),
  riskLevel: ["read, write or exec", (value) => RISK_LEVELS.find((level) => level === asText(value)?.toLowerCase())],
  metadata: ["a map of JSON values", asData],
};

export const FIELDS = Object.keys(READERS) as Field[];

/** Fields that frontmatter holds under `metadata.echo`, with their keys there. */
export const ECHO_KEYS: Partial<Record<Field, string>> = {
  dependencies: "dependencies",
  requiresEnv: "requires_env",
  riskLevel: "risk_level",
};

/** Parses a skill's fields. Empty and false values are left out, so that equal skills compare equal. */
export function readFields(
  written: Partial<Record<Field, unknown>>,
  reject: (field: Field, expected: string, badTool?: string) => void,
): SkillFields {
  const read = (field: Field, value: unknown): unknown => {
    if (value == null) return undefined;
    const [expected, reader] = READERS[field];
    const result = reader(value);
    if (result === undefined) reject(field, expected);
    return Array.isArray(result) && result.length === 0 ? undefined : result;
  };
  let metadata = read("metadata", written.metadata) as SkillFields["metadata"];
  const echo = isRecord(metadata?.echo) ? metadata.echo : {};
  const fields: Record<string, unknown> = {};
  for (const field of FIELDS) {
    const echoKey = ECHO_KEYS[field];
    let value = field === "metadata" ? metadata : read(field, written[field]);
    if (field === "tags" && echo.tags) value = read(field, [value ?? [], read(field, echo.tags) ?? []].flat());
    if (echoKey && value) metadata = { ...metadata, echo: Object.assign(echo, { [echoKey]: value }) };
    else if (echoKey) value = read(field, echo[echoKey]);
    if (value) fields[field] = value;
  }
  // A lock on a name that no tool can have would leave the tool that was meant open.
  for (const name of (fields as SkillFields).unlocksTools ?? [])
    if (!isToolName(name)) reject("unlocksTools", `exact tool names, but it has ${JSON.stringify(name)}`, name);
  return fields;
}

export const frontmatterKey = (field: string): string => field.replace(/[A-Z]/g, (upper) => `-${upper.toLowerCase()}`);

/** Turns a header back into frontmatter data. */
export function toFrontmatter(
  header: SkillFields & { name: string; description: string; extra?: Record<string, unknown> },
): Record<string, unknown> {
  const data: Record<string, unknown> = { name: header.name, description: header.description };
  for (const field of FIELDS) if (header[field] && !ECHO_KEYS[field]) data[frontmatterKey(field)] = header[field];
  return header.extra ? { ...data, ...header.extra, ...data } : data;
}
