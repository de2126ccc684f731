import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { emptyFolder, git, node, project, read, skill, snapshot, under, upstream, write } from "../support.js";
import { MODULES, PACKED_CLI } from "./sample.js";

const schema = JSON.parse(read(MODULES, "@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json"));
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

function sarifOf(cwd) {
  const { status, stdout } = node(cwd, [PACKED_CLI, "lint", "--format", "sarif"]);
  const log = JSON.parse(stdout);
  validate(log);
  expect(validate.errors).toBeNull();
  return { status, ...log.runs[0] };
}

test("a clean project gives a valid log without results", () => {
  expect(sarifOf(project())).toMatchObject({ status: 0, results: [] });
});

test("findings are valid SARIF, at paths from the top of the repository, and text stays text", () => {
  const skills = { "é #1.md": skill("d", "[a](gone.md)", 'name: "[x](https://example.com)"\n'), "b/SKILL.md": "b" };
  const top = write(emptyFolder(), under("apps/bot", snapshot(project())));
  const cwd = write(`${top}/apps/bot`, under("agent/skills", skills));
  git(top, "init");
  node(cwd, [PACKED_CLI, "add", upstream({ "pdf/SKILL.md": skill("Read PDFs", "[a](gone.md)") }).url]);
  const { status, results, tool } = sarifOf(cwd);
  const placed = results.map(({ level, ruleIndex, locations: [{ physicalLocation: at }] }) =>
    [level, tool.driver.rules[ruleIndex].id, at.artifactLocation.uri, at.region.startLine].join(" "),
  );
  expect(status).toBe(1);
  expect(placed.sort()).toEqual([
    "error missing-description apps/bot/agent/skills/b/SKILL.md 1",
    "note missing-reference apps/bot/skillc.lock 1",
    "warning missing-reference apps/bot/agent/skills/%C3%A9%20%231.md 6",
    "warning name-mismatch apps/bot/agent/skills/%C3%A9%20%231.md 3",
    "warning unportable-name apps/bot/agent/skills/%C3%A9%20%231.md 1",
  ]);
  expect(results.find(({ ruleId }) => ruleId === "name-mismatch").message.text).toContain("\\[x\\](https");
});
