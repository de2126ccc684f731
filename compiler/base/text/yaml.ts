/** All that needs the YAML library. It exports only functions, because the CLI loads this file when one is called. */

import * as jsYaml from "js-yaml";
import { formatBytes, LIMITS } from "./limits.js";

/** Resolves a scalar only if the value prints as it was written, so that 2.10, 007 and 1e3 stay strings. */
const lossless = <Value>(tag: jsYaml.ScalarTagDefinition<Value>): jsYaml.ScalarTagDefinition<Value> =>
  jsYaml.defineScalarTag(tag.tagName, {
    ...tag,
    resolve(source, isExplicit, tagName) {
      const value = tag.resolve(source, isExplicit, tagName);
      return value !== jsYaml.NOT_RESOLVED && String(value) === source.toLowerCase() ? value : jsYaml.NOT_RESOLVED;
    },
  });

const scalars = [lossless(jsYaml.intCoreTag), lossless(jsYaml.floatCoreTag), lossless(jsYaml.boolCoreTag)];
const schema = jsYaml.CORE_SCHEMA.withTags(...scalars, jsYaml.mergeTag);

/** Throws if aliases expand past `limit`. It stops there, so circular or exponential aliases cannot take long. */
function checkExpansion(data: unknown, limit: number): void {
  let size = 0;
  const visit = (value: unknown, depth: number): void => {
    size += typeof value === "string" ? value.length + 1 : 4;
    if (size > limit || depth > 100) {
      throw new jsYaml.YAMLException(`its aliases expand past the limit of ${formatBytes(limit)}`);
    }
    if (typeof value === "object" && value)
      for (const pair of Object.entries(value)) for (const each of pair) visit(each, depth + 1);
  };
  visit(data, 0);
}

/** Throws a YAMLException. Empty input gives `undefined`. */
export function parseYaml(text: string): unknown {
  const [data, ...more] = jsYaml.loadAll(text, { schema });
  if (more.length > 0) throw new jsYaml.YAMLException("it holds more than one document");
  if (text.includes("*")) checkExpansion(data, Math.max(LIMITS.expandedYamlBytes, 4 * text.length));
  return data;
}

export const writeYaml = (data: unknown): string => jsYaml.dump(data, { lineWidth: -1, noRefs: true });

/** Slips for which the parser's own reason does not name the cause. */
const SLIPS: [RegExp, string][] = [
  [/^\s*```/m, "it has a code fence"],
  [/^\s*\* /m, 'an item of a list starts with "- ", and not with "* "'],
  [/^[\w-]+:[^\s/]/m, "a key needs a space after its colon"],
  [/^\s*- (["']).*\1,\s*$/m, "an item of a list has no comma after it"],
  [/^\s*- '.*\w'\w/m, "an apostrophe ends the single quotes"],
];

/** The reason and offset of what `parseYaml` threw. */
export function yamlProblem(error: unknown): { reason: string; offset: number } {
  if (!(error instanceof jsYaml.YAMLException)) throw error;
  const { buffer = "", line = 0, position = 0 } = error.mark ?? {};
  const upToError = buffer.split("\n", line + 1);
  const near = [upToError[0], ...upToError.slice(-2)].map((each) => each?.slice(0, 500)).join("\n");
  return { reason: SLIPS.find(([slip]) => slip.test(near))?.[1] ?? error.reason, offset: position };
}

/** Finds comments that were probably meant as text: any after the value of `proseKey`, and any like `#42`. */
export function cutsByComment(yaml: string, proseKey: string): { offset: number; cut: string }[] {
  const cuts: { offset: number; cut: string }[] = [];
  const comment = /(:?[ \t]+)(#.*)/y;
  let previous = "";
  for (const event of jsYaml.parseEvents(yaml, {})) {
    if (event.type !== jsYaml.EVENT_ID.SCALAR || event.style !== jsYaml.SCALAR_STYLE.PLAIN || event.valueStart < 0)
      continue;
    comment.lastIndex = event.valueEnd;
    const [, gap = "", cut] = comment.exec(yaml) ?? [];
    if (cut && (/^#\S/.test(cut) || (previous === proseKey && !gap.startsWith(":")))) {
      cuts.push({ offset: event.valueEnd + gap.length, cut: cut.trimEnd() });
    }
    previous = yaml.slice(event.valueStart, event.valueEnd);
  }
  return cuts;
}
