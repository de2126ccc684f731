import { spawnSync } from "node:child_process";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs a process to its end, and gives its wall time in milliseconds and its output. */
export function timed(args, { node = process.execPath, cwd, env } = {}) {
  const start = performance.now();
  const run = spawnSync(node, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 2 ** 30 });
  const milliseconds = performance.now() - start;
  if (run.status !== 0) throw new Error(`${args.join(" ")} failed:\n${run.stderr}`);
  return { milliseconds, stdout: run.stdout, stderr: run.stderr };
}

/**
 * Returns each side's median. The sides take turns, in alternating order, so that a slow moment of the machine or the
 * disk falls on all of them. The first round only warms up.
 */
export async function interleave(rounds, sides) {
  const samples = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, sample] of round % 2 ? Object.entries(sides).reverse() : Object.entries(sides)) {
      const value = await sample();
      if (round > 0) samples[name].push(value);
    }
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}
