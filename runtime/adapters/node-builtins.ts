// These avoid `import`, which loads all the lazy parts of a built-in module and takes longer than the rest of an
// agent's start-up.
export const fs = process.getBuiltinModule("node:fs");
export const path = process.getBuiltinModule("node:path");
export const url = process.getBuiltinModule("node:url");

let crypto: typeof import("node:crypto") | undefined;

export function sha256(data: Uint8Array | string): string {
  crypto ??= process.getBuiltinModule("node:crypto");
  return crypto.hash("sha256", data);
}
