import { execFileSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { node, project, skill } from "../support.js";
import { PACKED_CLI } from "./sample.js";

const ATTACK = '</pre></details><script>window.ran = true</script><img src="x" onerror="window.ran = true">';

async function openPage(count) {
  const others = Array.from({ length: count - 1 }, (_, n) => [
    `case-${n}.md`,
    skill(`Handle case ${n}`, "Check the order. ".repeat(1 + ((n * 37) % 101) ** 2 / 50)),
  ]);
  const cwd = project({
    ...Object.fromEntries(others),
    "odd/SKILL.md": skill(JSON.stringify(ATTACK), `${ATTACK}\n\nSee [zebra](gone.md).`),
  });
  expect(node(cwd, [PACKED_CLI, "inspect", "--html", "page.html"]).status).toBe(0);

  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 900 } });
  const requests = [];
  page.on("request", (each) => requests.push(each.url()));
  await page.goto(pathToFileURL(path.join(cwd, "page.html")).href);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `page-${count}.png`) });
  return { page, requests };
}

/** Runs in the page. Lists the pieces of text in the treemaps that are drawn, and whether each sticks out of its tile. */
async function drawnLabels() {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return [...document.querySelectorAll(".map a")].flatMap((tile) => {
    const edge = tile.getBoundingClientRect();
    const texts = document.createTreeWalker(tile, NodeFilter.SHOW_TEXT);
    const labels = [];
    while (texts.nextNode()) {
      const range = document.createRange();
      range.selectNode(texts.currentNode);
      const { width, right, bottom } = range.getBoundingClientRect();
      if (width > 0) labels.push({ text: range.toString(), isCut: right > edge.right || bottom > edge.bottom });
    }
    return labels;
  });
}

test.each([5, 30])("no label in the treemaps of %i skills is cut, at any window width", async (count) => {
  const { page } = await openPage(count);
  for (const width of [1200, 900, 700, 500, 320, 1600]) {
    await page.setViewportSize({ width, height: 900 });
    const labels = await page.evaluate(drawnLabels);
    expect(
      labels.filter(({ isCut }) => isCut),
      `at ${width}px`,
    ).toEqual([]);
    expect(labels.length, `at ${width}px`).toBeGreaterThan(count);
  }
});

test.each([5, 2000])("the page of %i skills shows text as text, and can be searched", async (count) => {
  const { page, requests } = await openPage(count);
  const shown = page.locator("details:not([hidden])");
  expect([await shown.count(), await page.evaluate("document.documentElement.scrollWidth")]).toEqual([count, 1200]);
  await page.fill("input", "zebra");
  expect(await page.textContent("output")).toBe(`1 of ${count} shown`);
  await shown.locator("summary").click();
  expect(await shown.locator("pre").innerText()).toContain(ATTACK);
  expect(await shown.locator("li").innerText()).toContain("missing-reference");
  expect([await page.evaluate("window.ran"), await page.locator("script, img").count(), requests.length]).toEqual([
    undefined,
    1,
    1,
  ]);
});
