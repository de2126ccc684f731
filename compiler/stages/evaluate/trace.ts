/** Records what modules read besides their imports, for a baseline. Runs in the child process, and blocks nothing. */

import { fs, path, url } from "../../../runtime/adapters/node-builtins.js";
import { BUNDLE_NAME, type Reads } from "./protocol.js";

const reads = { files: new Set<string>(), others: new Set<string>() };

export const noteFile = (file: string): void => void reads.files.add(file);

/** Returns the reads recorded since the last call. */
export function takeReads(): Reads {
  const taken = { files: [...reads.files], others: [...reads.others] };
  reads.files.clear();
  reads.others.clear();
  return taken;
}

/** Calls `observe` with the arguments of each call to these methods, and to their `Sync` variants. */
function spyOn(owner: object, names: string[], observe: (...args: unknown[]) => void): void {
  const methods = owner as Record<string, ((...args: unknown[]) => unknown) | undefined>;
  for (const name of names.flatMap((each) => [each, `${each}Sync`])) {
    const real = methods[name];
    if (!real) continue;
    methods[name] = new Proxy(real, {
      apply(target, self, args) {
        observe(...args);
        return Reflect.apply(target, self, args);
      },
    });
  }
}

function notePath(file: unknown): void {
  if (file instanceof URL) noteFile(url.fileURLToPath(file));
  else if (typeof file === "string" || Buffer.isBuffer(file)) noteFile(path.resolve(String(file)));
}

/** Records a variable only if a module's code is among the `callers`, since libraries read many for their own use. */
export function noteVariable(name: string, callers: string[]): void {
  if (callers.some((frame) => frame.includes(BUNDLE_NAME) && !frame.includes("at async ")))
    reads.others.add(`$${name}`);
}

export function startTracing(): void {
  const { existsSync } = fs;
  for (const owner of [fs, fs.promises]) {
    // Record a file that a module did not find, because it may be missing only because git does not have it.
    spyOn(owner, ["exists", "access", "stat", "lstat"], (file) => existsSync(file as string) || notePath(file));
    spyOn(owner, ["readFile", "readdir", "opendir", "createReadStream"], notePath);
    spyOn(owner, ["open"], (file, flags) => (typeof flags !== "string" || flags.startsWith("r")) && notePath(file));
  }
  const programs = process.getBuiltinModule("node:child_process");
  const noteProgram = (): unknown => reads.others.add("another program");
  spyOn(programs.ChildProcess.prototype, ["spawn"], noteProgram);
  spyOn(programs, ["spawnSync", "execSync", "execFileSync"], noteProgram);
  spyOn(process.getBuiltinModule("node:net").Socket.prototype, ["connect"], (...args) => {
    // tsx looks for its parent process through a pipe, which has a path and no port.
    if (!(args.flat()[0] as { path?: string } | undefined)?.path) reads.others.add("the network");
  });
  process.getBuiltinModule("node:module").syncBuiltinESMExports();
}
