/** Compares the generated files at the top of two builds, such as index.js and dynamic.js. */

import { DYNAMIC_FILE, everyAgent, MANIFEST_FILE } from "../../../runtime/manifest.js";
import { textIn } from "../../core/model/exposure.js";
import { DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON, TOP_FILES } from "../../core/model/output-files.js";
import { fileAt, textAt } from "../../core/model/plan.js";
import type { Fact, Hunk, Side } from "./change.js";
import { hunksOf, risksIn } from "./text.js";

/** These texts are the same for every agent, so a difference in one of them is always reported. */
const FIXED_TEXTS = [DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON];

/** Returns dynamic.js without its fingerprints, because those also change when only unused code does. */
export function dynamicCodeOf(side: Side): string | undefined {
  const known = new Set(
    everyAgent(side.manifest).flatMap(({ agent }) => agent.dynamic.map((each) => each.fingerprint)),
  );
  return textAt(side, DYNAMIC_FILE)?.replace(
    /^ *fingerprint: "([0-9a-f]{64})",\n(?= *definition: )/gm,
    (line, fingerprint) => (known.has(fingerprint) ? "" : line),
  );
}

function dynamicFileFacts(before: Side, after: Side): Fact[] {
  const [old, now] = [before, after].map(dynamicCodeOf);
  if (old === now) return [];
  const place = { exposure: "always", path: DYNAMIC_FILE } as const;
  if (now === undefined) return [{ kind: "dynamic-removed", ...place, content: null }];
  const hunks = hunksOf(old, now);
  const { hosts, reasons: ofText } = risksIn(old, now);
  const reasons = ["dynamic code", ...ofText];
  // All modules share this file. The id covers only the hunks, so that another branch's edit to another module leaves
  // it the same.
  const content = hunks.map(({ lines }) => lines);
  return [{ kind: old ? "dynamic-changed" : "dynamic-added", ...place, reasons, hosts, hunks, content }];
}

/** Diffs a bundled index.js against what skillc would generate. A hand edit or another version makes them differ. */
export function indexDeviation(side: Side): Hunk[] {
  const actual = side.expectedIndex && (textAt(side, "index.js") ?? "");
  return actual === side.expectedIndex ? [] : hunksOf(side.expectedIndex, actual);
}

const editedLines = (hunks: Hunk[]): string =>
  hunks.flatMap(({ lines }) => lines.filter((line) => /^[+-]/.test(line))).join("\n");

/** Compares the generated files. Most differences only mirror the changes in `found`, and are not reported again. */
export function outputFacts(before: Side, after: Side, found: Fact[]): Fact[] {
  return TOP_FILES.flatMap((path): Fact[] => {
    const pair = [fileAt(before, path), fileAt(after, path)];
    if (pair[0]?.sha256 === pair[1]?.sha256) return [];
    const ofCode = path === DYNAMIC_FILE ? dynamicFileFacts(before, after) : [];
    if (ofCode.length > 0) return ofCode;
    const fact = { kind: "output-changed", exposure: "none", path, content: pair.map((file) => file?.sha256) } as const;
    const reasons = path === "index.js" ? ["code that the host imports"] : [];
    const deviation = path === "index.js" ? indexDeviation(after) : [];
    if (deviation.length > 0 && editedLines(deviation) !== editedLines(indexDeviation(before))) {
      return [{ ...fact, reasons: [...reasons, "not what skillc generates from this build"], hunks: deviation }];
    }
    const [old, now] = pair.map(textIn);
    const isFixed = pair.every(Boolean) && FIXED_TEXTS.some((text) => text === old || text === now);
    // Node and git act on the other two fixed files.
    if (isFixed && path !== "index.js" && !FIXED_TEXTS.includes(now ?? "")) reasons.push("not what skillc generates");
    if (found.length > 0 && !isFixed) return [];
    const isShort = path === MANIFEST_FILE || (old?.length ?? 0) + (now?.length ?? 0) < 10_000;
    return [{ ...fact, reasons, ...(isShort && { hunks: hunksOf(old, now) }) }];
  });
}
