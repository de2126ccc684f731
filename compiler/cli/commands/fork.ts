import { path } from "../../../runtime/adapters/node-builtins.js";
import { relativeTo } from "../../base/fs/paths.js";
import { someOf } from "../../base/text/text.js";
import { visible, visibleLine } from "../../base/text/visible.js";
import { diffFork, type ForkOptions, forkSkill } from "../../tools/update/fork.js";
import type { ForkUpdate } from "../../tools/update/merge.js";
import { note, print, printJson } from "../terminal.js";

export const notesOnFiles = ({
  skill,
  leftOut,
  ignored,
}: Pick<ForkUpdate, "skill" | "leftOut" | "ignored">): string[] =>
  [
    leftOut.length > 0 &&
      `Left out of the fork "${skill}", since git or a test runner would act on it, or it may be a secret: ${someOf(leftOut)}.`,
    ignored.length > 0 &&
      `warning: Git ignores ${someOf(ignored)}, so builds and clones lack it until you run \`git add --force\` on it.`,
  ].filter((line) => line !== false);

export async function forkCommand(
  name: string,
  flags: ForkOptions & { diff?: boolean; format: "text" | "json" },
): Promise<number> {
  if (flags.diff) {
    const patch = await diffFork(name, flags);
    if (flags.format === "json") printJson({ ok: true, patch });
    else print(patch ? visible(patch).replace(/\n$/, "") : "The fork is the same as its base.");
    return 0;
  }
  const { root, ...fork } = await forkSkill(name, flags);
  const place = relativeTo(process.cwd(), path.join(root, fork.path));
  const what = {
    copied: `Copied "${fork.skill}" to ${place}. It is`,
    adopted: `Adopted ${place}, as it is. It is now`,
    kept: `${place} is`,
  };
  if (flags.format === "json") printJson({ ok: true, ...fork });
  else
    print(
      visibleLine(
        `${what[fork.status]} a fork, based on ${fork.source} at ${fork.commit.slice(0, 12)}. \`skillc update\` merges upstream's changes into it, and \`skillc lint\` treats it as your own.`,
      ),
    );
  for (const line of notesOnFiles(fork)) note(line);
  return 0;
}
