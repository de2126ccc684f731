import fs from "node:fs";
import { freemem, tmpdir } from "node:os";
import path from "node:path";

const IN_MEMORY = "/dev/shm";

/** The tests mostly make and delete small files, which is quicker in memory. Containers give it little room, or `noexec`. */
function canWorkInMemory() {
  if (process.platform !== "linux" || process.env.TMPDIR) return false;
  const mounts = fs.readFileSync("/proc/mounts", "utf8").split("\n");
  const mount = mounts.findLast((line) => line.includes(` ${IN_MEMORY} tmpfs rw`));
  if (!mount || mount.includes("noexec")) return false;
  const { bavail, bsize } = fs.statfsSync(IN_MEMORY);
  return Math.min(bavail * bsize, freemem()) > 8 * 2 ** 30;
}

/** Gives the whole run one folder for its projects and caches. The hosts' tests stay on disk, to hard-link their packages. */
export default function setup({ name }) {
  const isInMemory = name !== "hosts" && canWorkInMemory();
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(isInMemory ? IN_MEMORY : tmpdir(), "skillc-test-")));
  // What a killed command leaves in the system's temporary folder then goes with the rest.
  if (isInMemory) process.env.TMPDIR = fs.mkdtempSync(path.join(folder, "tmp-"));
  Object.assign(process.env, { SKILLC_TEST_DIR: folder, SKILLC_CACHE_DIR: path.join(folder, "cache"), NO_COLOR: "1" });
  delete process.env.SKILLC_SKILLS_DIR;
  // Reading more certificates triples the time that Node takes to start, so only an install gets them.
  Object.assign(process.env, { SKILLC_TEST_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? "", NODE_EXTRA_CA_CERTS: "" });
  return () => fs.rmSync(folder, { recursive: true, force: true });
}
