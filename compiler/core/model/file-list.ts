/** The list of generated files in a folder that users also edit. Its digests reveal hand edits. */

import { sha256 } from "../../../runtime/adapters/node-builtins.js";
import { byPath } from "../../../runtime/paths.js";
import { LIMITS } from "../../base/text/limits.js";
import { GENERATED_MARK } from "./output-files.js";
import { type OwnershipRecord, type PlannedFile, plannedContent, type Recorded, type Tree } from "./plan.js";

const HEADER = `# ${GENERATED_MARK}\n# It lists the files here that skillc may replace or remove. Commit it with them.\n`;

/** Hashes a text, ignoring line endings, which git may change in a checkout. */
export const textDigest = (text: string): string => sha256(text.replaceAll("\r\n", "\n")).slice(0, 16);

export const contentDigest = (file: Pick<PlannedFile, "size" | "sha256" | "read">): string =>
  file.size > LIMITS.textBytes
    ? file.sha256.slice(0, 16)
    : textDigest(
        Buffer.from(file.read())
          .toString("latin1")
          .replace(/^\xef\xbb\xbf/, ""),
      );

function read(text: string): Recorded {
  if (!text.includes(GENERATED_MARK)) throw new Error("not a list of generated files");
  const agent = /^agent (".*")/m.exec(text)?.[1];
  const lines = [...text.matchAll(/^([0-9a-f]{16}) (".*")/gm)];
  return {
    agent: agent && JSON.parse(agent),
    files: lines.map(([, digest = "", path = ""]) => ({ digest, path: JSON.parse(path) })),
  };
}

export const fileListAt = (path: string): OwnershipRecord => ({ path, marked: [], read, digestOf: contentDigest });

/** Adds the file list to the files. `agent` is the relative path from their folder to the agent folder. */
export function withFileList(files: readonly PlannedFile[], record: OwnershipRecord, agent?: string): Tree {
  // Entries are separated by blank lines, because git reports a conflict when two branches change adjacent lines.
  const lines = files.toSorted(byPath).map((file) => `\n${contentDigest(file)} ${JSON.stringify(file.path)}\n`);
  const text = `${HEADER}${agent ? `agent ${JSON.stringify(agent)}\n` : ""}${lines.join("")}`;
  return { files: [...files, plannedContent(record.path, text)], record };
}
