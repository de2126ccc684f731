export const STYLE = `
:root { color-scheme: light dark; --ink: #1d232b; --dim: #5c6773; --page: #fff; --card: #f3f5f8; --line: #d9dee5;
  --always: #c2570c; --load: #1a6fb8; --read: #2f855a; --flag: #b42318; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --dim: #9aa5b1; --page: #14181d; --card: #1e242b; --line: #333c47; --flag: #ff8f85; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1100px; font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page); }
h1 { margin: 0; font-size: 24px; } h2 { margin: 32px 0 8px; font-size: 19px; } h3 { margin: 20px 0 8px; font-size: 15px; }
small, .dim { color: var(--dim); }
.cards { display: flex; flex-wrap: wrap; gap: 12px; }
.card { flex: 1 1 200px; padding: 10px 14px; background: var(--card); border-left: 4px solid var(--hue); border-radius: 4px; }
.card b { display: block; font-size: 22px; }
.always { --hue: var(--always); } .load { --hue: var(--load); } .read { --hue: var(--read); }
.maps { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 16px; align-items: end; }
.map { position: relative; height: 280px; }
.map a { position: absolute; contain: strict; color: #fff; background: var(--hue); border: 1px solid var(--page);
  border-radius: 4px; text-decoration: none; }
.map a[href]:hover { filter: brightness(1.2); }
.label { display: flex; flex-direction: column; gap: 0 6px; width: fit-content; padding: 5px 8px; font-size: 13px; line-height: 1.25; }
.label b { font-weight: 600; } .label span { opacity: .9; }
.label.one-line { flex-direction: row; white-space: nowrap; }
.label.small { padding: 2px 4px; font-size: 11px; line-height: 1.15; } .label.small b { font-weight: 500; }
.label.name-only span, .label.number-only b, .label.no-room { display: none; }
input { width: 100%; margin: 8px 0; padding: 8px 12px; font: inherit; border: 1px solid var(--line); border-radius: 4px; }
.ask { display: flex; gap: 8px; align-items: center; } select { padding: 8px; font: inherit; }
#ranking { margin: 0; max-width: 520px; } #ranking a { color: inherit; }
.row { display: grid; grid-template-columns: minmax(0, 1fr) repeat(3, minmax(70px, 130px)); gap: 12px; padding: 6px 8px; align-items: center; }
details { border-top: 1px solid var(--line); content-visibility: auto; contain-intrinsic-size: auto 54px; }
summary { cursor: pointer; } summary:hover, details[open] summary { background: var(--card); }
summary small { display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.bar { font-variant-numeric: tabular-nums; } .bar i { display: block; height: 5px; background: var(--hue); }
.flag { color: var(--flag); } .inner { padding: 0 8px 12px; overflow-wrap: anywhere; }
pre { margin: 0; padding: 12px; max-height: 480px; overflow: auto; white-space: pre-wrap; font-size: 13px; background: var(--card); }
`;

export const SCRIPT = `
const rows = [...document.querySelectorAll("details")];
const search = document.querySelector("input[type=search]");
let texts;
search.addEventListener("input", () => {
  texts ??= rows.map((row) => row.textContent.toLowerCase());
  const words = search.value.toLowerCase().split(/\\s+/);
  rows.forEach((row, index) => { row.hidden = !words.every((word) => texts[index].includes(word)); });
  document.querySelector("output").value = rows.filter((row) => !row.hidden).length + " of " + rows.length + " shown";
});
const [request, agent, ranking] = ["#request", "select", "#ranking"].map((each) => document.querySelector(each));
const searches = [];
let data;
function showRanking() {
  data ??= JSON.parse(document.getElementById("skills").textContent);
  const index = agent.selectedIndex;
  searches[index] ??= skillc.searchIn(data.skills[index], data.bodies);
  const results = searches[index](request.value.trim());
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  ranking.replaceChildren(...results.map(({ name, score }) => {
    const href = "#skill-" + index + "-" + data.skills[index].findIndex((skill) => skill.name === name);
    const [item, bar] = [element("li", { className: "bar load" }), element("i")];
    bar.style.width = (100 * score) / results[0].score + "%";
    item.append(element("a", { href, textContent: name }), " ", element("small", { textContent: score.toFixed(1) }), bar);
    return item;
  }));
  if (results.length === 0 && request.value.trim()) ranking.append("No skill matches.");
}
for (const control of [request, agent]) control.addEventListener("input", showRanking);
// Each treemap label gets the first of these layouts in which it fits its tile whole. The tooltip always has all of it.
const LAYOUTS = ["", "one-line", "small", "small one-line", "small name-only", "small number-only", "no-room"];
function overflows(label) {
  const [text, tile] = [label, label.parentNode].map((each) => each.getBoundingClientRect());
  return text.right > tile.right - 1 || text.bottom > tile.bottom - 1;
}
function fitLabels() {
  let labels = [...document.querySelectorAll(".label")];
  for (const layout of LAYOUTS) {
    for (const label of labels) label.className = "label " + layout;
    labels = labels.filter(overflows);
  }
}
const observer = new ResizeObserver(fitLabels);
for (const map of document.querySelectorAll(".map")) observer.observe(map);
addEventListener("hashchange", () => {
  const row = document.getElementById(location.hash.slice(1));
  if (row) Object.assign(row, { hidden: false, open: true }).scrollIntoView();
});
`;
