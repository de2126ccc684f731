const BLOCK = 512;

/** ustar holds a path as up to 155 bytes of folders and 100 of the rest. */
export function splitForTar(path: string): [prefix: string, name: string] | undefined {
  const cuts = [-1, ...[...path.matchAll(/\//g)].map(({ index }) => index)];
  return cuts
    .map((cut): [string, string] => [path.slice(0, Math.max(0, cut)), path.slice(cut + 1)])
    .find(([prefix, name]) => Buffer.byteLength(prefix) <= 155 && Buffer.byteLength(name) <= 100);
}

/** Writes a reproducible ustar archive. Libraries add PAX headers, whose names the `skills` installer cuts short. */
export function tarball(files: { path: string; bytes: Uint8Array; executable: boolean }[]): Buffer {
  const blocks = files.flatMap(({ path, bytes, executable }) => {
    const header = Buffer.alloc(BLOCK);
    const octal = (value: number, offset: number, digits: number): number =>
      header.write(value.toString(8).padStart(digits, "0"), offset);
    const [prefix, name] = splitForTar(path) as [string, string];
    header.write(name, 0);
    octal(executable ? 0o755 : 0o644, 100, 7);
    octal(0, 108, 7);
    octal(0, 116, 7);
    octal(bytes.length, 124, 11);
    octal(0, 136, 11);
    // The checksum is computed with its own field as spaces. "0" is the type of a regular file.
    header.write("        0", 148);
    header.write("ustar\u000000", 257);
    header.write(prefix, 345);
    const checksum = header.reduce((sum, byte) => sum + byte, 0);
    octal(checksum, 148, 6);
    header[154] = 0;
    return [header, bytes, Buffer.alloc(-bytes.length & (BLOCK - 1))];
  });
  const zipped = process.getBuiltinModule("node:zlib").gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]));
  // Set the gzip header's operating system to 255, "unknown", so that the bytes are the same everywhere.
  return zipped.fill(255, 9, 10);
}
