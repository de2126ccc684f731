/** Times searches of the build in the working directory against scans of its descriptions, in turns. */
import { loadAgent } from "skillc/node";

const agent = await loadAgent(".skillc");
const session = await agent.session();
const descriptions = session.skills.map(({ description }) => description);
// In the workload, about half of all descriptions have each of these words.
const QUERIES = ["refund order", "verify the customer account", "escalate a shipping ticket for case 1234", "warranty"];

await session.search("first");
const times = { ours: 0, scan: 0 };
for (let round = 0; round < 1000; round++) {
  const query = QUERIES[round % QUERIES.length];
  const start = performance.now();
  if ((await session.search(query)).length !== 5) throw new Error(`Too few results for ${query}`);
  const middle = performance.now();
  descriptions.filter((description) => description.includes(query));
  times.ours += middle - start;
  times.scan += performance.now() - middle;
}
console.log(JSON.stringify(times));
