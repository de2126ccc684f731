/** Three quarters of a manifest lists files, which a start does not need. This parses each list when it is first used. */

import { checkManifest, everyAgent, type FileEntry, type Manifest, type SkillEntry } from "../manifest.js";

/**
 * A skill's files, exactly as a build writes them. JSON has no raw line break in a string, so no text can look like
 * this. What matches is valid, and what does not is parsed and checked with the rest.
 */
const FILE = String.raw` +\{ "path": "[^"\\\0-\x1f]*", "size": (?:0|[1-9]\d*), "sha256": "\w*", "executable": (?:true|false) \}`;
const FILES = new RegExp(String.raw`"files": \[(\n${FILE}(?:,\n${FILE}){0,999}\n) +\]`);

/** For a list that holds its items as one piece of JSON. */
const parseOnUse: ProxyHandler<unknown[]> = {
  get(list, key) {
    if (typeof list[0] === "string") Object.assign(list, JSON.parse(`[${list[0]}]`));
    return Reflect.get(list, key);
  },
};

/** Gives the same result as `checkManifest`. It has plain loops, because a start is over before V8 optimises a callback. */
export function readLazily(text: string, where: string): Manifest {
  const parts = text.split(FILES);
  const lists: string[] = [];
  for (let index = 1; index < parts.length; index += 2) {
    lists.push(parts[index] as string);
    parts[index] = '"files":[]';
  }
  const manifest = checkManifest(parts.join(""), where);
  let count = 0;
  for (const { skills } of everyAgent(manifest).map(({ agent }) => agent)) {
    for (let index = 0; index < skills.length; index++) {
      const skill = skills[index] as SkillEntry;
      if (skill.files.length === 0) skill.files = new Proxy([lists[count++]], parseOnUse) as FileEntry[];
    }
  }
  // In a manifest that was formatted by hand, such a list may belong to something else.
  return count === lists.length ? manifest : checkManifest(text, where);
}
