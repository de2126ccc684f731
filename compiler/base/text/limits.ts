const KIB = 1024;
const MIB = 1024 * KIB;

export const LIMITS = {
  textBytes: 4 * MIB,
  frontmatterBytes: 64 * KIB,
  siblingBytes: 100 * MIB,
  /** Frontmatter with its YAML aliases written out. */
  expandedYamlBytes: 256 * KIB,
  folderDepth: 32,
  includeDepth: 16,
  /** The includes of one file, with those that they have in turn. */
  includes: 1000,
  includedLines: 100_000,
  /** A carried file brings the files that it links to, up to this many, and up to `filesFollowed` for the whole skill. */
  linksFollowed: 10,
  filesFollowed: 50,
  /** Symlinks inside symlinked folders. They multiply, so a few dozen can expand to billions of paths. */
  nestedLinks: 5000,
  /** One commit of a git source, both as downloaded and with its symlinks replaced by copies. */
  sourceBytes: 512 * MIB,
  sourceEntries: 50_000,
  /** What git prints to list a commit's files, or a remote's refs. */
  listingBytes: 16 * MIB,
};

/** Whether the text has more than `limit` bytes in UTF-8. One UTF-16 code unit takes at most three bytes. */
export const exceeds = (text: string, limit: number): boolean =>
  text.length > limit || (3 * text.length > limit && new TextEncoder().encode(text).length > limit);

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return `${bytes} B`;
  const [unit, name] = bytes < MIB ? [KIB, "KiB"] : [MIB, "MiB"];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
