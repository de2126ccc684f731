import { fs, path } from "../../runtime/adapters/node-builtins.js";
import type { PlannedFile } from "../model.js";

/** Writes files into a new folder. Copies run on Node's thread pool while this thread makes folders. */
export async function stage(files: readonly PlannedFile[], folder: string): Promise<void> {
  const made = new Set([""]);
  const makeFolderOf = (file: string): void => {
    const parent = file.slice(0, Math.max(0, file.lastIndexOf("/")));
    if (made.has(parent)) return;
    makeFolderOf(parent);
    fs.mkdirSync(folder + path.sep + parent);
    made.add(parent);
  };
  const copies: Promise<void>[] = [];
  try {
    for (const file of files) {
      makeFolderOf(file.path);
      const target = folder + path.sep + file.path;
      const mode = file.executable ? 0o755 : 0o644;
      if (!file.copy) {
        fs.writeFileSync(target, file.read(), { mode });
        continue;
      }
      const copy = fs.promises.copyFile(file.copy.from, target);
      // A copy takes its source's mode, which may be read-only or private.
      copies.push((file.copy.mode & 0o7777) === mode ? copy : copy.then(() => fs.promises.chmod(target, mode)));
    }
  } finally {
    await Promise.allSettled(copies);
  }
  await Promise.all(copies);
}
