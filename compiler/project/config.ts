import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import * as z from "zod/mini";
import { CODES, type Report } from "../diagnostics/codes.js";
import { readText } from "../diagnostics/source-text.js";
import { validate } from "../util/schema-issues.js";
import { positionAt } from "../util/text.js";

const about = <Schema extends z.ZodMiniType>(description: string, schema: Schema): z.ZodMiniOptional<Schema> =>
  z.optional(schema.check(z.describe(description)));

const path = () => z.string().check(z.trim(), z.minLength(1));
const glob = path().check(z.regex(/^(?!!)/, 'a pattern cannot start with "!"; list what to leave out'));
const count = () => z.int().check(z.positive(), z.maximum(2 ** 31 - 1));

const level = z.optional(z.enum(["off", "warn", "error"]));
const fatalLevel = z.optional(z.literal("error", "cannot be lowered, since no correct manifest could be written"));
const rules = z.strictObject(
  Object.fromEntries(Object.entries(CODES).map(([code, { isFatal }]) => [code, isFatal ? fatalLevel : level])),
);

const budgets = z.strictObject({
  alwaysOn: about("For an agent's instructions and catalogue together.", count()),
  skill: about("For what loading one skill returns.", count()),
});

export const configSchema = z.strictObject({
  $schema: z.optional(z.string()),
  agent: about('The agent folder. Default: "agent".', path()),
  out: about('The output folder. Default: ".skillc".', path()),
  bundle: about("Make index.js self-contained.", z.boolean()),
  skillDirs: about("More skill folders, after the agent's own. The first match by name wins.", z.array(path())),
  exclude: about("Globs to leave out, relative to the project or to a skill folder.", z.array(glob)),
  allowRoots: about("Folders outside the repository that links may lead to.", z.array(path())),
  rules: about("The level of a diagnostic, by its code.", rules),
  budgets: about("Estimated tokens above which lint warns.", budgets),
  moduleTimeoutMs: about("How long one module may run. Default: 30000.", count()),
});

export type Config = z.infer<typeof configSchema>;

/** Comments and trailing commas are allowed, as in tsconfig.json. */
export function readConfig(file: string, report: Report): Config | undefined {
  const text = readText({ file, real: file }, report);
  if (text === undefined) return undefined;
  const problem = (offset: number, message: string): undefined => {
    report("invalid-config", { file, ...positionAt(text, offset) }, message);
  };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const what = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    return problem(errors[0].offset, `This is not valid JSON: ${what.toLowerCase()}.`);
  }
  if (!tree) return {};
  for (const node of [tree, ...(tree.children ?? []).map((property) => property.children?.[1])]) {
    const keys = node?.type === "object" ? (node.children ?? []).flatMap((each) => each.children?.[0] ?? []) : [];
    const repeat = keys.find((key, index) => keys.findIndex(({ value }) => value === key.value) < index);
    if (repeat) return problem(repeat.offset, `"${repeat.value}" is given twice.`);
  }
  const { value, problems } = validate(configSchema, getNodeValue(tree), ([key]) =>
    Object.keys((key === "rules" ? rules : key === "budgets" ? budgets : configSchema).shape),
  );
  for (const { path, message } of problems) {
    const node = findNodeAtLocation(tree, path);
    problem((node?.parent?.type === "property" ? node.parent : node)?.offset ?? 0, message);
  }
  return value;
}
