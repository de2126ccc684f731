import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Disk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isJunk } from "../../base/fs/junk.js";
import { realPath } from "../../base/fs/paths.js";
import { LOCK_FILE, type Project } from "./project.js";

/** Records the inputs that are not read through `disk`: config files, and what modules may read from lib/. */
export function recordIndirectInputs({ root, agent, globbed, configFiles }: Project, disk: Disk): void {
  for (const file of [...configFiles, ...globbed, path.join(root, LOCK_FILE)]) disk.stat(file);
  const settings = new Set(["package.json", "tsconfig.json"].map((name) => path.join(root, name)));
  for (const file of settings) {
    const bases = disk.stat(file) && /"extends"\s*:\s*(\[[^\]]*|"[^"]*")/.exec(fs.readFileSync(file, "utf8"))?.[1];
    for (const [, base] of (bases ?? "").matchAll(/"(\.[^"]*?)(\.json)?"/g))
      settings.add(path.join(file, "..", `${base}.json`));
  }
  const recordFolder = (folder: string): void => {
    for (const entry of attempt(() => disk.list(folder)) ?? []) {
      if (!isJunk(entry.name)) (entry.isDirectory() ? recordFolder : disk.stat)(path.join(folder, entry.name));
    }
  };
  recordFolder(path.join(realPath(agent.path), "lib"));
}
