import { plural } from "../../base/text/text.js";
import type { ProjectOptions } from "../../core/project/project.js";
import { removeProperty } from "../../tools/update/edit-config.js";
import { openSettings } from "../../tools/update/settings.js";
import { print } from "../terminal.js";

/**
 * Removes a source from the config and the lock. It builds nothing, so it also works for a broken or unreachable
 * source.
 */
export async function removeCommand(label: string, flags: ProjectOptions): Promise<number> {
  const { configText, pins, sourceOf, save } = await openSettings(flags);
  sourceOf(label);
  const names = [...(pins.get(label)?.skills.keys() ?? [])];
  pins.delete(label);
  await save(pins, removeProperty(configText, ["sources", label]));
  print(
    `Removed the source ${label}${names.length > 0 ? `, with ${plural(names.length, "skill")}` : ""}. Next: skillc build`,
  );
  return 0;
}
