// The I/O floor: one thread lists, reads, hashes and writes every file, and parses nothing.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const [from, to] = process.argv.slice(2);
const hashes = {};
const pending = [""];
while (pending.length > 0) {
  const folder = pending.pop();
  mkdirSync(to + folder, { recursive: true });
  for (const item of readdirSync(from + folder, { withFileTypes: true })) {
    const name = `${folder}/${item.name}`;
    if (item.isDirectory()) pending.push(name);
    else {
      const content = readFileSync(from + name);
      hashes[name] = createHash("sha256").update(content).digest("hex");
      writeFileSync(to + name, content);
    }
  }
}
writeFileSync(`${to}/hashes.json`, JSON.stringify(hashes));
