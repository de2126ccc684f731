/** Diagnostics in SARIF 2.1.0, the format of code scanning. */

import { visibleLine } from "../../base/text/visible.js";
import { CODES } from "./codes.js";
import { type Diagnostic, isFetched, messageWithProfiles } from "./diagnostic.js";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const LEVELS = { error: "error", warning: "warning", info: "note" };

/** SARIF reads brackets in a message as a link. */
const asMessage = (text: string): string => visibleLine(text).replace(/[\\[\]]/g, "\\$&");

const asUri = (file: string): string => file.toWellFormed().split("/").map(encodeURIComponent).join("/");

/** `lockOf` gives the lock that pins a file of a git source. All paths must be relative to the repository root. */
export function asSarif(diagnostics: Diagnostic[], lockOf: (file: string) => string): object {
  const codes = [...new Set(diagnostics.map(({ code }) => code))].sort();
  const results = diagnostics.map((diagnostic) => {
    const { code, severity, hint, file, source, line, column } = diagnostic;
    const message = messageWithProfiles(diagnostic);
    // A git source's files are not in the repository, so their findings go on the lock that pins them.
    const isInLock = isFetched({ file, source });
    const uri = asUri(isInLock ? lockOf(file) : file);
    const region = isInLock ? { startLine: 1 } : { startLine: line ?? 1, startColumn: line && column };
    const text = [isInLock && `${file}${line ? `:${line}` : ""}:`, message, hint].filter(Boolean).join(" ");
    return {
      ruleId: code,
      ruleIndex: codes.indexOf(code),
      level: LEVELS[severity],
      message: { text: asMessage(text) },
      locations: [{ physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region } }],
    };
  });
  const rules = codes.map((id) => ({
    id,
    shortDescription: { text: id.replaceAll("-", " ") },
    fullDescription: { text: `skillc reports this as ${id}. Each result says what is wrong, and how to mend it.` },
    help: { text: `See \`${id}\` in docs/diagnostics.md of the skillc package.` },
    defaultConfiguration: { level: LEVELS[CODES[id].severity] },
  }));
  const driver = { name: "skillc", version: SKILLC_VERSION, rules };
  return { $schema: SCHEMA, version: "2.1.0", runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results }] };
}
