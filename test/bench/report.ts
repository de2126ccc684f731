/** Collects the benchmark's figures, and prints them as Markdown tables. */

const TARGETS = {
  "Cold build, 20 skills": 1.6,
  "Cold build, 2,000 skills": 1.1,
  "Rebuild after one edit, 2,000 skills": 0.35,
  "Cold build, four profiles of 2,000 skills": 3.5,
  "Rebuild after one edit, four profiles of 2,000 skills": 1.5,
  "Cold build, 50 modules": 1.3,
  "Start to first skill, 2,000 skills": 1.1,
  "Peak memory of a build, 20,000 skills": 300,
};

const rows = [];

export const figure = (work, unit, measured, medians = "") => rows.push({ work, unit, measured, medians });

export const ratio = (work, ours, base, unit) =>
  figure(work, unit, (ours / base).toFixed(2), `${ours.toFixed(0)} / ${base.toFixed(0)} ms`);

function printTable(head, body) {
  if (body.length === 0) return;
  const lines = [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}

export function printTables() {
  const [withTarget, others] = [[], []];
  for (const { work, unit, measured, medians } of rows) {
    const target = TARGETS[work];
    if (target) withTarget.push([work, unit, measured, target, Number(measured) <= target ? "met" : "MISSED", medians]);
    else others.push([work, unit, measured, medians]);
  }
  printTable(["Work", "Unit", "Measured", "Target", "Result", "Medians"], withTarget);
  printTable(["Work", "Unit", "Measured", "Medians"], others);
}
