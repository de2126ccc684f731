import { fs, path, url } from "../../../runtime/adapters/node-builtins.js";
import { attempt, UsageError } from "./errors.js";
import { packageFolderOf } from "./paths.js";

let dist: string | undefined;

function findDist(): string {
  const root = packageFolderOf(url.fileURLToPath(import.meta.url));
  const isSkillc = root && JSON.parse(fs.readFileSync(path.join(root, "package.json"), "utf8")).name === "skillc";
  return isSkillc ? path.join(root, "dist") : "";
}

/** Returns the path of a file in skillc's dist/. Throws if this code was bundled into an application, without dist/. */
export function distFile(name: string): string {
  dist ??= attempt(findDist);
  if (dist) return path.join(dist, name);
  const message = 'skillc/compiler cannot run from a bundle. Tell your bundler to leave "skillc" external.';
  throw new UsageError("bad-call", message);
}
