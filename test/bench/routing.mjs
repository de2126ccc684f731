/**
 * routing.mjs DATA PROJECT prints nDCG@5 for each way to rank. DATA has skills.json, a list of { name, description, body }
 * in which the body is optional, and requests.jsonl, with a { request, skill } on each line. SKILLC_BENCH_EXAMPLES
 * may name an examples.yaml for those skills.
 */
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { compileAgent } from "skillc/compiler";
import { semanticSearch } from "skillc/extensions";

const MODEL = "Xenova/all-MiniLM-L6-v2";
const [data, cwd] = process.argv.slice(2);
const read = (name) => readFileSync(path.join(data, name), "utf8");
const skills = JSON.parse(read("skills.json"));
const requests = read("requests.jsonl")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

mkdirSync(path.join(cwd, "agent/skills"), { recursive: true });
for (const { name, description, body = "" } of skills)
  writeFileSync(path.join(cwd, `agent/skills/${name}.md`), `---\n${JSON.stringify({ description })}\n---\n${body}`);

const { SKILLC_BENCH_EXAMPLES: examples } = process.env;
if (examples) copyFileSync(examples, path.join(cwd, "agent/examples.yaml"));

async function agentWith(settings) {
  writeFileSync(path.join(cwd, "skillc.config.json"), JSON.stringify(settings));
  return compileAgent({ cwd });
}

async function score(label, rank, target) {
  let sum = 0;
  for (const { request, skill } of requests) {
    const place = (await rank(request)).slice(0, 5).findIndex(({ name }) => name === skill);
    if (place !== -1) sum += 1 / Math.log2(place + 2);
  }
  const mean = sum / requests.length;
  const verdict = target ? `${target} | ${mean >= target ? "met" : "MISSED"}` : " | ";
  console.log(
    `| nDCG@5, ${label} | ${mean.toFixed(3)} | ${verdict} | ${requests.length} requests, ${skills.length} skills |`,
  );
}

let agent = await agentWith({});
await score("lexical", (await agent.session()).search, examples ? 0.6 : 0.55);
if (skills.some(({ body }) => body)) {
  agent = await agentWith({ indexBodies: true });
  await score("lexical with indexBodies", (await agent.session()).search, 0.79);
}

const { pipeline } = await import("@huggingface/transformers");
const model = await pipeline("feature-extraction", MODEL, { dtype: "fp32" });
const known = new Map();
async function vectorOf(text) {
  if (!known.has(text)) known.set(text, (await model(text, { pooling: "mean", normalize: true })).tolist()[0]);
  return known.get(text);
}
const embed = async (texts) => {
  const vectors = [];
  for (const text of texts) vectors.push(await vectorOf(text));
  return vectors;
};

// Noting the texts that skillc embeds lets the embedder alone be scored on the same ones.
const texts = new Set();
const noting = (batch) => {
  for (const text of batch) texts.add(text);
  return embed(batch);
};
const fused = await agent.session({
  extensions: [semanticSearch({ embed: noting, timeoutMs: 600_000 })],
  onError(error) {
    throw error;
  },
});
await fused.search("?");
texts.delete("?");
const vectors = await embed([...texts]);
if (vectors.length !== fused.skills.length) throw new Error("Two skills have the same text.");
await score(`${MODEL} alone`, async (request) => {
  const asked = await vectorOf(request);
  const likeness = vectors.map((vector) => vector.reduce((sum, value, index) => sum + value * asked[index], 0));
  return fused.skills.map(({ name }, index) => ({ name, score: likeness[index] })).sort((a, b) => b.score - a.score);
});
await score("semanticSearch on it", fused.search, examples ? 0.73 : 0.66);
