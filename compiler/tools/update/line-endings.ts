/** Git may have converted the line endings of a copy. They are set aside for a merge, and are no edit. */

import type { Content, FileSet } from "../../base/git/merge.js";

const isCrlf = (content: Content | undefined): boolean =>
  content?.bytes.includes("\r\n") === true && !content.bytes.includes(0);

const converted = (content: Content, from: RegExp, to: string): Content => ({
  ...content,
  bytes: Buffer.from(content.bytes.toString("latin1").replace(from, to), "latin1"),
});

const toLf = (content: Content): Content => (isCrlf(content) ? converted(content, /\r\n/g, "\n") : content);

export const withLf = (files: FileSet): FileSet => new Map([...files].map(([name, content]) => [name, toLf(content)]));

/** Gives each merged file the copy's line endings if those differed from the base's, and otherwise upstream's. */
export function withLineEndings(merged: FileSet, base: FileSet, fork: FileSet, upstream: FileSet): FileSet {
  const restored = (name: string, content: Content): Content => {
    const [ours, theirs] = [fork.get(name), upstream.get(name)];
    const model = ours && (!theirs || isCrlf(ours) !== isCrlf(base.get(name))) ? ours : theirs;
    if (!model || !isCrlf(model)) return content;
    if (toLf(model).bytes.equals(content.bytes)) return { ...content, bytes: model.bytes };
    return content.bytes.includes(0) ? content : converted(content, /\n/g, "\r\n");
  };
  return new Map([...merged].map(([name, content]) => [name, restored(name, content)]));
}
