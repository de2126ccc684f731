/** Git LFS keeps its pointer files below this many bytes. */
export const LARGEST_POINTER = 1024;

/** If the text is a Git LFS pointer, returns the SHA-256 of the content that it points to. */
export const lfsIdIn = (text: string): string | undefined =>
  text.length < LARGEST_POINTER && text.startsWith("version https://")
    ? /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\s[\s\S]*?^oid sha256:([0-9a-f]{64})/m.exec(
        text,
      )?.[1]
    : undefined;
