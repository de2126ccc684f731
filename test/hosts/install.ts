import { execFileSync } from "node:child_process";
import path from "node:path";
import { REPOSITORY } from "../support.js";

export const npm = (cwd, ...args) =>
  execFileSync("npm", [...args, "--silent", "--no-audit", "--no-fund"], { cwd, encoding: "utf8" });

/** These tests use skillc as its users do: packed, and installed beside the real hosts. */
export default function setup() {
  const folder = process.env.SKILLC_TEST_DIR;
  process.env.SKILLC_TARBALL = path.join(
    folder,
    npm(REPOSITORY, "pack", "--pack-destination", folder).trim().split("\n").at(-1),
  );
  npm(import.meta.dirname, "install", "--no-save", process.env.SKILLC_TARBALL);
}
