import { execFileSync } from "node:child_process";
import path from "node:path";
import { REPOSITORY } from "../support.js";

/** The variables for a command that installs from the registry. */
export const online = () => ({
  NODE_EXTRA_CA_CERTS: process.env.SKILLC_TEST_CERTS,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
});

export const npm = (cwd, ...args) =>
  execFileSync("npm", [...args, "--silent", "--no-fund"], {
    cwd,
    env: { ...process.env, ...online() },
    encoding: "utf8",
  });

/** These tests use skillc as its users do: packed, and installed beside the real hosts. */
export default function setup() {
  const folder = process.env.SKILLC_TEST_DIR;
  process.env.SKILLC_TARBALL = path.join(
    folder,
    npm(REPOSITORY, "pack", "--pack-destination", folder).trim().split("\n").at(-1),
  );
  npm(import.meta.dirname, "install", "--no-save", process.env.SKILLC_TARBALL);
}
