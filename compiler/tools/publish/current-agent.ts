/** Gives a long-running server the agent as it is now. It looks when it is asked, so no file event can be missed. */

import { loadAgent } from "../../../runtime/adapters/node.js";
import { path } from "../../../runtime/adapters/node-builtins.js";
import type { Agent } from "../../../runtime/api.js";
import { MANIFEST_FILE } from "../../../runtime/manifest.js";
import { type Disk, realDisk, recordingDisk } from "../../base/fs/disk.js";
import { type Stamp, stampOf } from "../../base/fs/stamp.js";
import { type CompileOptions, compileToUse } from "../../build/compile.js";
import { agentOf } from "../../build/compile-agent.js";

/** Opens an agent, and asks `disk` about each file that it depends on. */
type Open = (disk: Disk) => Promise<Agent>;

export const fromSources =
  (options: CompileOptions): Open =>
  async (disk) =>
    agentOf(await compileToUse(options, { disk }));

export const fromOutput =
  (output: string): Open =>
  (disk) => {
    disk.stat(path.basename(output) === MANIFEST_FILE ? output : path.join(output, MANIFEST_FILE));
    return loadAgent(output, { reload: false });
  };

function stampAt(file: string): Stamp {
  const stats = realDisk.stat(file);
  return stats ? stampOf(stats) : 0;
}

/** Returns a function that opens the agent again if an input has changed. On a failure, the last good one stays. */
export async function keepCurrent(open: Open, onFailure: (error: unknown) => void): Promise<() => Promise<Agent>> {
  const stamps = new Map<string, Stamp>();
  const disk = recordingDisk({ add: (file) => stamps.has(file) || stamps.set(file, stampAt(file)) });
  let agent = await open(disk);
  async function refresh(): Promise<Agent> {
    if ([...stamps].every(([file, stamp]) => stamp !== undefined && stamp === stampAt(file))) return agent;
    stamps.clear();
    try {
      agent = await open(disk);
    } catch (error) {
      // With no inputs to look at, nothing would ever count as a change.
      if (stamps.size === 0) stamps.set("", undefined);
      onFailure(error);
    }
    return agent;
  }
  // Requests that arrive during one look share the next.
  let running = Promise.resolve(agent);
  let next: Promise<Agent> | undefined;
  return () => {
    next ??= running.then(() => {
      [running, next] = [refresh(), undefined];
      return running;
    });
    return next;
  };
}
