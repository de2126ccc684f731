import { fs, path, url } from "../../runtime/adapters/node-builtins.js";
import { attempt } from "./attempt.js";
import { UsageError } from "./errors.js";
import { findUp } from "./paths.js";

let dist: string | undefined;

function findDist(): string {
  const manifestIn = (folder: string): string => path.join(folder, "package.json");
  const root = findUp(url.fileURLToPath(import.meta.url), (folder) => fs.existsSync(manifestIn(folder)));
  return root && JSON.parse(fs.readFileSync(manifestIn(root), "utf8")).name === "skillc" ? path.join(root, "dist") : "";
}

/** Returns the path of a file in skillc's dist/. Throws if this code was bundled into an application, without dist/. */
export function distFile(name: string): string {
  dist ??= attempt(findDist);
  if (dist) return path.join(dist, name);
  const message = 'skillc/compiler cannot run from a bundle. Tell your bundler to leave "skillc" external.';
  throw new UsageError("bad-call", message);
}
