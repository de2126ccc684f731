/** Advice on keeping formatters and linters away from what a build writes. */

import { relativeTo } from "../../base/fs/paths.js";
import type { Project } from "./project.js";

type Settings = Pick<Project, "root" | "outs" | "targets">;

/** The lines for an ignore file in the project folder. */
export const generatedPaths = ({ root, outs, targets }: Settings): string[] =>
  [...outs, ...targets.map((target) => target.path)].map((place) => relativeTo(root, place));

export const asEslintIgnores = (paths: string[]): string =>
  `{ ignores: [${paths.flatMap((each) => (/\.md$/i.test(each) ? [] : JSON.stringify(`${each}/**`))).join(", ")}] }`;

export function formatterAdvice(project: Settings): string {
  const paths = generatedPaths(project);
  return `If a formatter did this, list ${paths.join(", ")} in .prettierignore, one a line; for ESLint, add ${asEslintIgnores(paths)}.`;
}
