import { expect, test } from "vitest";
import { lockEntries } from "../../../../compiler/base/text/lockfile.js";

/** Each writes a lockfile of these `[name, version]` pairs, in which every package also wishes for the first. */
const FORMATS = {
  npm: (all) =>
    JSON.stringify({
      packages: Object.fromEntries(
        all.map(([name, version]) => [
          `node_modules/a/node_modules/${name}`,
          { version, dependencies: { [all[0][0]]: "*" } },
        ]),
      ),
    }),
  pnpm: (all) =>
    `lockfileVersion: '9.0'\n\npackages:\n\n${all.map(([name, version]) => `  '${name}@${version}':\n    resolution: {integrity: x}\n`).join("\n")}`,
  "pnpm 8": (all) =>
    `packages:\n${all.map(([name, version]) => `  /${name}@${version}:\n    resolution: {integrity: x}\n`).join("")}`,
  yarn: (all) =>
    all
      .map(
        ([name, version]) =>
          `"${name}@^1", "${name}@*":\r\n  version "${version}"\r\n  dependencies:\r\n    "${all[0][0]}" "*"\r\n`,
      )
      .join("\r\n"),
  bun: (all) =>
    `{\n  "packages": {\n${all.map(([name, version]) => `    "a/${name}": ["${name}@${version}", "", {}, "x"],\n`).join("")}  }\n}`,
};

test.each(
  Object.keys(FORMATS).flatMap((format) => [
    [format, "ms"],
    [format, "@team/ms"],
  ]),
)("in a lockfile of %s, the entries for %s change with it alone", (format, name) => {
  const entries = (...all) => lockEntries(FORMATS[format](all), new Set([name]));
  const first = entries([name, "1.0.0"]);
  expect(first).toHaveLength(1);
  expect(entries([name, "1.0.1"])).not.toEqual(first);
  expect(entries([name, "1.0.0"], [`${name}-more`, "2.0.0"], ["@other/ms", "2.0.0"])).toEqual(first);
});
