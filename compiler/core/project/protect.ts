/** Matches the config's `protect`. */

import { everyAgent, type Manifest } from "../../../runtime/manifest.js";
import type { Glob } from "./project.js";

export const INSTRUCTIONS = "instructions";

/** Whether a pattern names a skill or `INSTRUCTIONS`, in any agent or as "billing/refunds" in one subagent. */
export const protects = ({ matches }: Glob, name: string, subagent = ""): boolean =>
  matches(name) || matches(`${subagent}/${name}`);

export const unusedProtection = (manifest: Manifest, globs: Glob[]): Glob[] =>
  globs.filter(
    (glob) =>
      !everyAgent(manifest).some(({ agent, names }) =>
        [{ name: INSTRUCTIONS }, ...agent.skills, ...agent.dynamic].some(({ name }) =>
          protects(glob, name, names.join("/")),
        ),
      ),
  );
