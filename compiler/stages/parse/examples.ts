/** Reads examples.yaml: sample requests, by the name of their skill. */

import { asText, isRecord } from "../../../runtime/fields.js";
import { withPlainBlanks } from "../../base/text/plain-yaml.js";
import { offsetOfKey, positionAt } from "../../base/text/text.js";
import { parseYaml, yamlProblem } from "../../base/text/yaml.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { checkConflict } from "../../core/model/merge-conflict.js";

export type Examples = Map<string, { requests: string[]; place(): Place }>;

/** A request on a line of its own, without quotes, that YAML ends at a "#" as in "order #42". */
const CUT_REQUEST = /^[ \t]*-[ \t]+[^\s"'#|>][^\n]*?[ \t](#\S.*)/gm;

export function parseExamples(written: string, file: string, report: Report): Examples {
  const examples: Examples = new Map();
  const text = withPlainBlanks(written);
  const at = (offset = 0): Place => ({ file, ...positionAt(text, offset) });
  checkConflict(text, file, report);
  checkCredentials(text, file, report);
  let data: unknown;
  try {
    data = parseYaml(text) ?? {};
  } catch (error) {
    const { reason, offset } = yamlProblem(error);
    report("invalid-examples", at(offset), `This is not valid YAML: ${reason}.`);
    return examples;
  }
  for (const { 0: line, 1: cut = "", index } of text.matchAll(CUT_REQUEST))
    report("cut-by-comment", at(index + line.length - cut.length), cut.trimEnd());
  if (!isRecord(data)) report("invalid-examples", at(), "This must be a map from a skill's name to its requests.");
  for (const [name, value] of Object.entries(isRecord(data) ? data : {})) {
    const place = (): Place => at(offsetOfKey(text, name));
    const requests = [value].flat().flatMap((each) => (each === null ? [] : [asText(each)]));
    if (requests.includes(undefined))
      report("invalid-examples", place(), `A request of "${name}" is not text. One that holds a colon needs quotes.`);
    examples.set(name.normalize(), { requests: requests.flatMap((each) => each?.replace(/\s+/g, " ") || []), place });
  }
  return examples;
}
