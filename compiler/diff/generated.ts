import { DYNAMIC_FILE, everyAgent, MANIFEST_FILE } from "../../runtime/manifest.js";
import { textIn } from "../model/exposure.js";
import { DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON, TOP_FILES } from "../model/output-files.js";
import type { Fact, Side } from "./change.js";
import { hunksOf, reasonsIn } from "./text.js";

/** The same for every agent, so no other change can account for a difference in one. */
const FIXED_TEXTS = [DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON];

/** dynamic.js without its fingerprints, which also change with comments and types that never reach it. */
export function dynamicCodeOf({ manifest, files }: Side): string | undefined {
  const known = new Set(everyAgent(manifest).flatMap(({ agent }) => agent.dynamic.map((each) => each.fingerprint)));
  return textIn(files.find((file) => file.path === DYNAMIC_FILE))?.replace(
    /^ *fingerprint: "([0-9a-f]{64})",\n(?= *definition: )/gm,
    (line, fingerprint) => (known.has(fingerprint) ? "" : line),
  );
}

/** The generated files. Most only mirror what is reported already, and then need no mention. */
export function outputFacts(before: Side, after: Side, found: Fact[]): Fact[] {
  return TOP_FILES.flatMap((path): Fact[] => {
    const pair = [before, after].map((side) => side.files.find((file) => file.path === path));
    if (pair[0]?.sha256 === pair[1]?.sha256) return [];
    const [old, now] = pair.map(textIn);
    if (path === DYNAMIC_FILE) {
      const [oldCode, newCode] = [before, after].map(dynamicCodeOf);
      if (now !== undefined && oldCode !== newCode) {
        const reasons = ["dynamic code", ...reasonsIn(old, now)];
        return [
          {
            kind: old ? "dynamic-changed" : "dynamic-added",
            exposure: "always",
            path,
            reasons,
            hunks: hunksOf(oldCode, newCode),
          },
        ];
      }
      if (now === undefined) return [{ kind: "dynamic-removed", exposure: "always", path }];
    }
    const isFixed = pair.every(Boolean) && FIXED_TEXTS.some((text) => text === old || text === now);
    if (found.length > 0 && !isFixed) return [];
    const detail = path === "index.js" ? { reasons: ["code that the host imports"] } : {};
    const isShort = path === MANIFEST_FILE || (old?.length ?? 0) + (now?.length ?? 0) < 10_000;
    return [
      { kind: "output-changed", exposure: "none", path, ...detail, ...(isShort && { hunks: hunksOf(old, now) }) },
    ];
  });
}
