// These avoid `import`, which loads all the lazy parts of a built-in module and takes longer than the rest of an
// agent's start-up.
export const fs = process.getBuiltinModule("node:fs");
export const path = process.getBuiltinModule("node:path");
export const url = process.getBuiltinModule("node:url");

export const sha256 = (data: Uint8Array | string): string =>
  process.getBuiltinModule("node:crypto").hash("sha256", data);
