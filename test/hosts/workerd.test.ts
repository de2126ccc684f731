import { build } from "skillc/compiler";
import { expect, test } from "vitest";
import { write } from "../support.js";
import { LOGO, sampleProject } from "./sample.js";
import { bundleWorker, startWorker } from "./workerd.js";

test("a bundled agent answers inside workerd, without Node compatibility", async () => {
  const cwd = write(sampleProject(), {
    "worker.js": `import { agent } from "./.skillc/index.js";
import { parseSkill } from "skillc/markdown";
export default {
  async fetch(request) {
    const skills = { stored: parseSkill("---\\ndescription: Rules: cards\\ntags: [a]\\n---\\nStored") };
    const session = await agent.session({ auth: { principalId: request.headers.get("x-user") }, skills, signal: AbortSignal.timeout(9000) });
    const logo = await session.getSkill("tea").file("logo.png").bytes();
    return Response.json([await session.tools().load_skill.execute({ name: "live" }), [...logo], (await session.search("brewing"))[0].name, await session.loadSkill("stored")]);
  },
};`,
  });
  await build({ cwd, bundle: true });
  const worker = startWorker(bundleWorker(cwd), { compatibilityDate: "2025-01-01" });
  const response = await worker.dispatchFetch("http://localhost/", { headers: { "x-user": "tenant-1" } });
  expect(await response.json()).toEqual(["For tenant-1", [...LOGO], "tea", "Stored"]);
});
