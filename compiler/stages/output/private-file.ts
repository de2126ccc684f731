import { fs } from "../../../runtime/adapters/node-builtins.js";
import { reasonOf, UsageError, writingTo } from "../../base/fs/errors.js";

/** Creates a file that only its owner can read. It is not staged, since that would be a second copy of a secret. */
export const createPrivateFile = (file: string, text: string): Promise<void> =>
  writingTo(file, () => {
    try {
      fs.writeFileSync(file, text, { flag: "wx", mode: 0o600 });
    } catch (error) {
      throw reasonOf(error) === "EEXIST"
        ? new UsageError("unsafe-output", `${file} exists, and is left as it is.`)
        : error;
    }
  });
