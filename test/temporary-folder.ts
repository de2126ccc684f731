import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

/** Gives the whole run one folder for its projects and caches. */
export default function setup() {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "skillc-test-")));
  Object.assign(process.env, { SKILLC_TEST_DIR: folder, SKILLC_CACHE_DIR: path.join(folder, "cache"), NO_COLOR: "1" });
  delete process.env.SKILLC_SKILLS_DIR;
  // Reading more certificates triples the time that Node takes to start, so only an install gets them.
  Object.assign(process.env, { SKILLC_TEST_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "", NODE_EXTRA_CA_CERTS: "" });
  return () => rmSync(folder, { recursive: true, force: true });
}
