import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { REBUILD, SkillcError } from "../../../runtime/errors.js";
import { checkManifest, everyAgent, MANIFEST_FILE, SKILL_FILE, storedPath } from "../../../runtime/manifest.js";
import { isSafePath } from "../../../runtime/paths.js";
import { hashFile, realDisk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { decodeText } from "../../base/text/text.js";
import { TOP_FILES } from "../../core/model/output-files.js";
import type { PlannedFile } from "../../core/model/plan.js";
import type { Side } from "./change.js";

/**
 * Reads a build from its folder or manifest. Digests are computed from the files, not taken from the manifest. `known`
 * has files of the build that need not be read, by their paths.
 */
export function readOutput(given: string, known?: ReadonlyMap<string, PlannedFile>): Side {
  const manifestFile = realDisk.stat(given)?.isFile() ? given : path.join(given, MANIFEST_FILE);
  const out = realPath(path.resolve(path.dirname(manifestFile)));
  const text = attempt(() => decodeText(fs.readFileSync(manifestFile)));
  if (text === undefined) {
    const message = `Cannot read ${manifestFile}. Name a folder that \`skillc build\` wrote.`;
    throw new SkillcError("manifest-missing", message);
  }
  const manifest = checkManifest(text, manifestFile);
  const files: PlannedFile[] = [];
  const add = (name: string, executable = false, file = path.join(out, name)): boolean => {
    // The output may come from a pull request, and its text is posted as a comment, so a symlink must not expose other
    // files.
    if (!isSafePath(name) || !(name === MANIFEST_FILE || isInside(realPath(file), out))) {
      throw new SkillcError("manifest-damaged", `${name} lies outside the build at ${given}. ${REBUILD}`);
    }
    const digest = attempt(() => hashFile(file));
    if (digest) files.push({ path: name, ...digest, executable, read: () => fs.readFileSync(file) });
    return digest !== undefined;
  };
  for (const name of TOP_FILES) add(name, false, name === MANIFEST_FILE ? manifestFile : undefined);
  for (const { agent, folder } of everyAgent(manifest)) {
    for (const skill of agent.skills) {
      for (const file of skill.files) {
        const name = storedPath(folder, skill.name, file.path);
        const same = known?.get(name);
        if (same) files.push(same.executable === file.executable ? same : { ...same, executable: file.executable });
        else if (!add(name, file.executable) && file.path === SKILL_FILE) {
          throw new SkillcError("file-unreadable", `Cannot read ${name} of the build at ${given}. ${REBUILD}`);
        }
      }
    }
  }
  return { manifest, files };
}
