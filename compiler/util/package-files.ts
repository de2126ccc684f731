import { url } from "../../runtime/adapters/node-builtins.js";

/** A file of the built package. Both this source and every bundle made from it sit one folder below the root. */
export const distFile = (name: string): string => url.fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
