import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { config, dynamicModule, emptyFolder, skill, under, write } from "../support.js";
import { application, eventually, run, start } from "./application.js";
import { docsFile, PACKED_CLI, snippet } from "./sample.js";

const { sources, profiles } = JSON.parse(snippet("docs/variants.md", "sales-tax"));
const REGION = 'import variables from "skillc/variables";';

const FILES = {
  ...config({
    sources,
    variables: { limit: "€50" },
    profiles: {
      us: { ...profiles.us, variables: { limit: "$60" } },
      de: profiles.de,
      bare: { sources: { house: { skills: [] } }, variables: { limit: "nothing" } },
    },
  }),
  "agent/skills": null,
  "agent/skills/cookies/SKILL.md": skill("Cookies", "Ask first."),
  "agent/skills/offer.ts": dynamicModule('() => ({ description: "d", markdown: variables.limit })', REGION),
  "agent-de/instructions.md": "Sei knapp.",
};
const HOUSE = under("node_modules/@acme/skills", {
  "package.json": '{ "name": "@acme/skills" }',
  "skills/refunds/SKILL.md": skill("Refunds", "Up to {{skillc:limit}}."),
  "skills/gdpr/SKILL.md": skill("Privacy", "Erase."),
  "skills/sales-tax/SKILL.md": skill("Tax", "Add tax."),
});

const ENGLISH = "## Available Skills";
const SERVED = {
  ".skillc": [ENGLISH, "Ask first.", "Erase.", "€50", "Up to €50."],
  ".skillc.us": [ENGLISH, "$60", "Up to $60.", "Add tax."],
  ".skillc.de": ["## Fähigkeiten", "Erase.", "Up to €50."],
  ".skillc.bare": [ENGLISH, "Ask first.", "nothing"],
};

const answerFrom = (out) => `import { agent } from "./${out}/index.js";
export async function answer() {
  const session = await agent.session();
  return [session.catalogue().split("\\n")[0], ...(await Promise.all(session.skills.map(({ name }) => session.loadSkill(name))))];
}`;

async function servedAlone(folder, entry) {
  const target = emptyFolder();
  execFileSync("cp", ["-a", `${folder}/.`, target]);
  return { ask: async () => eventually((await start(target, entry)).ask) };
}

test("one command builds four profiles, and each runs alone in a Vite application", async () => {
  const cwd = write(application(FILES), HOUSE);
  const built = run(cwd, PACKED_CLI, "build", "--strict");
  expect(built.output.match(/(?<=into )\S+/g), built.output).toEqual(Object.keys(SERVED).sort());
  const servers = [];
  for (const out of Object.keys(SERVED)) {
    const plugin = `skillc({ profile: "${out.slice(8) || "default"}" })`;
    write(cwd, {
      "answer.js": answerFrom(out),
      "vite.config.js": docsFile("vite.config.js").replace("skillc()", plugin),
    });
    expect(run(cwd, "node_modules/vite/bin/vite.js", "build", "--ssr", "server.js")).toMatchObject({ status: 0 });
    servers.push(await servedAlone(path.join(cwd, "dist"), "server.js"));
  }
  expect(run(cwd, PACKED_CLI, "build", "--check").status).toBe(0);
  fs.rmSync(cwd, { recursive: true });
  expect(await Promise.all(servers.map(({ ask }) => ask()))).toEqual(Object.values(SERVED));
});

test("without the option, next build bundles the profile that the application imports", async () => {
  const files = {
    ...FILES,
    "answer.js": answerFrom(".skillc.us"),
    "next.config.mjs": docsFile("next.config.mjs").replace("{}", '{ output: "standalone" }'),
    "app/route.js":
      'import { answer } from "../answer.js";\nexport const GET = async () => Response.json(await answer());',
  };
  const cwd = write(application(files, { ownsPackages: true }), HOUSE);
  const { status, output } = run(cwd, "node_modules/next/dist/bin/next", "build");
  expect(status, output).toBe(0);
  const { ask } = await servedAlone(path.join(cwd, ".next/standalone"), "server.js");
  fs.rmSync(cwd, { recursive: true });
  expect(await ask()).toEqual(SERVED[".skillc.us"]);
});
