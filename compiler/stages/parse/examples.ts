/** Reads examples.yaml: sample requests, by the name of their skill. */

import { asText, isRecord } from "../../../runtime/fields.js";
import { isMistypedList, withPlainBlanks } from "../../base/text/plain-yaml.js";
import { offsetOfKey, positionAt } from "../../base/text/text.js";
import { parseYaml, yamlProblem } from "../../base/text/yaml.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { checkConflict } from "../../core/model/merge-conflict.js";

export type Examples = Map<string, { requests: string[]; place(): Place }>;

/** A request on a line of its own, without quotes, that YAML ends at a "#" as in "order #42". */
const CUT_REQUEST = /^[ \t]*-[ \t]+(?:[^\s"'#|>][^\n]*?[ \t])?(#(?:\S| \d).*)/gm;
/** Lines that YAML joins into one request: several below a name with no hyphen, or an item that is indented too far. */
const JOINED =
  /^[^\s#].*:[ \t]*(?:[|>]-?[ \t]*)?\n[ \t]+(?![\s#"'[]|- |[^\n]*:\s*\n).*\n[ \t]+[^\s#]|^( *)- [^\s"'|>].*\n\1 +- /m;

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
  const joined = text.search(JOINED);
  if (joined >= 0) report("invalid-examples", at(joined), "YAML reads these lines as one request.");
  if (!isRecord(data)) report("invalid-examples", at(), "This must be a map from a skill's name to its requests.");
  for (const [name, value] of Object.entries(isRecord(data) ? data : {})) {
    const place = (): Place => at(offsetOfKey(text, name));
    const requests = [value].flat().flatMap((each) => (each === null ? [] : [asText(each)]));
    if (isRecord(value) && Object.values(value).every(Array.isArray))
      report("invalid-examples", place(), `"${name}" holds a map. The skills' names belong at the top level.`);
    else if (isMistypedList(value) && joined < 0)
      report("invalid-examples", place(), `The list of "${name}" has other bullets than "- ".`);
    else if (requests.includes(undefined))
      report("invalid-examples", place(), `A request of "${name}" is not text. One that holds a colon needs quotes.`);
    examples.set(name.normalize(), { requests: requests.flatMap((each) => each?.replace(/\s+/g, " ") || []), place });
  }
  return examples;
}
