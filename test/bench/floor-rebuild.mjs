// The least work of a rebuild: list the sources, stat each source and its output, and rewrite the manifest. It keeps no
// cache, and compares nothing.
const { lstatSync, readdirSync, readFileSync, statSync, writeFileSync } = process.getBuiltinModule("node:fs");

const pending = ["skills"];
while (pending.length > 0) {
  const folder = pending.pop();
  for (const item of readdirSync(`agent/${folder}`, { withFileTypes: true })) {
    const name = `${folder}/${item.name}`;
    if (item.isDirectory()) pending.push(name);
    else {
      statSync(`agent/${name}`);
      lstatSync(`.skillc/${name}`);
    }
  }
}
const manifest = JSON.stringify(JSON.parse(readFileSync(".skillc/manifest.json", "utf8")));
process.getBuiltinModule("node:crypto").hash("sha256", manifest);
writeFileSync(process.argv[2], manifest);
