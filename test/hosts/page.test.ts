import { execFileSync } from "node:child_process";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { config, node, project, skill } from "../support.js";
import { PACKED_CLI } from "./sample.js";

const ATTACK = '</pre></details><script>window.ran = true</script><img src="x" onerror="window.ran = true">';

async function openPage(count, more) {
  const others = Array.from({ length: count - 1 }, (_, n) => [
    `case-${n}.md`,
    skill(`Handle case ${n}`, "Check the order. ".repeat(1 + ((n * 37) % 101) ** 2 / 50)),
  ]);
  const cwd = project(
    {
      ...Object.fromEntries(others),
      "odd/SKILL.md": skill(JSON.stringify(ATTACK), `${ATTACK}\n\nSee [zebra](gone.md).`),
    },
    more,
  );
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
  return { page, requests, cwd };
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
  await page.fill("input[type=search]", "zebra");
  expect(await page.textContent("output")).toBe(`1 of ${count} shown`);
  await shown.locator("summary").click();
  expect(await shown.locator("pre").innerText()).toContain(ATTACK);
  expect(await shown.locator("li").innerText()).toContain("missing-reference");
  expect([await page.evaluate("window.ran"), await page.locator("script, img").count(), requests.length]).toEqual([
    undefined,
    2,
    1,
  ]);
});

test("the box ranks a typed request as the runtime does, for each agent, and fetches nothing", async () => {
  const { page, requests, cwd } = await openPage(30, {
    "agent/skills/refunds.md": skill("Give money back", "Ask for the receipt.", "when_to_use: A damaged order\n"),
    "agent/skills/wipe.md": skill("Wipe a damaged order", "Gone.", "disable-model-invocation: true\n"),
    "agent/examples.yaml": "case-3: [Où est mon colis ?, 荷物が届かない]",
    "agent/subagents/billing/skills/invoices.md": skill("Send the invoice of an order"),
    ...config({ indexBodies: true }),
  });
  async function bothRankings(request, ...flags) {
    await page.fill("#request", request);
    const { results } = JSON.parse(node(cwd, [PACKED_CLI, "search", request, "--format", "json", ...flags]).stdout);
    expect(results.length, request).toBeGreaterThan(0);
    expect(await page.locator("#ranking li").allTextContents()).toEqual(
      results.map(({ name, score }) => `${name} ${score.toFixed(1)}`),
    );
    return results[0].name;
  }
  const best = [];
  for (const request of ["my orders came damaged", "receipt", "mon colis", "荷物", "case-7", "script onerror"])
    best.push(await bothRankings(request));
  expect(best).toEqual(["refunds", "refunds", "case-3", "case-3", "case-7", "odd"]);
  await page.selectOption("select", "billing");
  expect(await bothRankings("my order", "--subagent", "billing")).toBe("invoices");
  await page.click("#ranking a");
  await page.waitForSelector("details[open]");
  expect(await page.textContent("details[open] b")).toBe("invoices");
  await page.fill("#request", "xylophone");
  expect([await page.textContent("#ranking"), await page.evaluate("window.ran"), requests.length]).toEqual([
    "No skill matches.",
    undefined,
    1,
  ]);
});
