import { loadAgent } from "skillc/node";

const session = await (await loadAgent(".skillc")).session();
console.log(`\n${session.catalogue()}\n`);
console.log(await session.loadSkill("refunds"));
