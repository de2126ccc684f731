import type { SkillHeader } from "../../runtime/manifest.js";
import { lengthOf, SPEC } from "../util/limits.js";

/** Breaches of the Agent Skills specification that a build does not already warn of. */
export function specProblems({ compatibility = "", metadata = {} }: SkillHeader): { key: string; problem: string }[] {
  // `echo` is skillc's own nesting, and `serve` and `export` flatten it.
  const nested = Object.keys(metadata).filter(
    (key) => key !== "echo" && metadata[key] && typeof metadata[key] === "object",
  );
  return [
    lengthOf(compatibility) > SPEC.compatibility && {
      key: "compatibility",
      problem: `limits "compatibility" to ${SPEC.compatibility} characters`,
    },
    nested.length > 0 && { key: "metadata", problem: `allows only text in "metadata", and "${nested[0]}" is nested` },
  ].filter((each) => each !== false);
}
