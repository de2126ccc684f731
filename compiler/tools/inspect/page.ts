import { fs } from "../../../runtime/adapters/node-builtins.js";
import { TERMS_FILE } from "../../../runtime/manifest.js";
import { distFile } from "../../base/fs/package-files.js";
import { formatBytes } from "../../base/text/limits.js";
import { largest } from "../../base/text/lists.js";
import { plural } from "../../base/text/text.js";
import { visible } from "../../base/text/visible.js";
import type { Diagnostic } from "../../core/diagnostics/diagnostic.js";
import { type Plan, textAt } from "../../core/model/plan.js";
import { describePower, type Power } from "../../core/model/powers.js";
import { agentAt } from "../../core/model/static-agent.js";
import { SCRIPT, STYLE } from "./page-assets.js";
import { type AgentCost, describeOrigin, describeSource, type SkillCost, type Survey } from "./survey.js";
import { layOut, type Tile } from "./treemap.js";

/** Text that is HTML already. Everything else that goes into a template is escaped. */
type Markup = { markup: string };
type Part = string | number | false | undefined | Markup | Part[];

function render(part: Part): string {
  if (Array.isArray(part)) return part.map(render).join("");
  if (typeof part === "object") return part.markup;
  return part === false || part === undefined
    ? ""
    : visible(String(part)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

const html = (strings: TemplateStringsArray, ...parts: Part[]): Markup => ({
  markup: strings.map((text, index) => text + render(parts[index])).join(""),
});

const COSTS = [
  { key: "alwaysOn", style: "always", title: "Always on" },
  { key: "onLoad", style: "load", title: "On load" },
  { key: "onRead", style: "read", title: "On read" },
] as const;

const formatCount = (value: number): string => value.toLocaleString("en-US");
const anchorOf = (agent: number, skill: number): string => `skill-${agent}-${skill}`;

const findingList = (findings: Diagnostic[]): Part =>
  findings.length > 0 &&
  html`<ul>${findings.map(({ severity, code, message, file, line }) => html`<li><b class="${severity === "info" ? "dim" : "flag"}">${code}</b> ${message} <small>${file}${line ? `:${line}` : ""}</small></li>`)}</ul>`;

const powerList = (powers: Power[]): Part =>
  powers.length > 0 &&
  html`<ul>${powers.map((power) => html`<li><b class="flag">power</b> ${describePower(power)}</li>`)}</ul>`;

function treemap(title: string, style: string, tiles: Tile[]): Part {
  const { boxes, share } = layOut(tiles);
  const scope = share < 1 && `the ${boxes.length} largest, ${(100 * share).toFixed(1)}% of the total`;
  const links = boxes.map(({ label, tokens, anchor, ...box }) => {
    const place = Object.entries(box).map(([side, percent]) => `${side}:${percent.toFixed(2)}%;`);
    return html`<a ${anchor && html`href="#${anchor}"`} style="${place}" title="${label}: ${formatCount(tokens)}"><span class="label"><b>${label}</b> <span>${formatCount(tokens)}</span></span></a>`;
  });
  return (
    boxes.length > 0 &&
    html`<div><h3>${title} <small>${scope}</small></h3><div class="map ${style}">${links}</div></div>`
  );
}

function overview({ subagent, instructions, alwaysOn, skills, dynamic }: AgentCost, index: number): Markup {
  const tiles = (key: "alwaysOn" | "onLoad"): Tile[] =>
    skills.map((skill, at) => ({ label: skill.name, tokens: skill[key], anchor: anchorOf(index, at) }));
  const sum = (key: "onLoad" | "onRead"): number => skills.reduce((all, skill) => all + skill[key], 0);
  return html`<h2>${subagent ? `Subagent ${subagent}` : "Agent"} <small>${plural(skills.length, "skill")}</small></h2>
<div class="cards"><div class="card always"><b>${formatCount(alwaysOn)}</b>on every request</div>
<div class="card load"><b>${formatCount(sum("onLoad"))}</b>if every skill is loaded</div>
<div class="card read"><b>${formatCount(sum("onRead"))}</b>if every file is read</div></div>
${skills.length > 1 && html`<div class="maps">${treemap("Always on", "always", [{ label: "instructions", tokens: instructions }, ...tiles("alwaysOn")])}${treemap("On load", "load", tiles("onLoad"))}</div>`}
${dynamic.length > 0 && html`<p class="dim">Resolved per caller, and not counted: ${dynamic.join(", ")}</p>`}`;
}

function skillRow(skill: SkillCost, subagent: string, anchor: string, scale: number[]): Markup {
  const { name, description, category, unlisted, files, powers, text, findings } = skill;
  const notes = [
    subagent && `subagent ${subagent}`,
    category,
    unlisted,
    powers.length && plural(powers.length, "power"),
  ]
    .filter(Boolean)
    .join(", ");
  const bars = COSTS.map(
    ({ key, style }, at) =>
      html`<span class="bar ${style}">${formatCount(skill[key])}<i style="width:${Math.ceil((100 * skill[key]) / (scale[at] ?? 1))}%"></i></span>`,
  );
  return html`<details id="${anchor}"><summary class="row"><span><b>${name}</b> <span class="dim">${notes}</span> ${findings.length > 0 && html`<span class="flag">${plural(findings.length, "finding")}</span>`}<small>${description}</small></span>${bars}</summary>
<div class="inner"><p>${description}</p><p class="dim">${describeOrigin(skill)}${files.map((file) => html` · ${file.path} (${formatBytes(file.size)})`)}</p>${powerList(powers)}${findingList(findings)}<pre>${text}</pre></div></details>
`;
}

/** What search reads of each agent's skills, in the order of `agents`. No "<" is left to end the script element. */
function searchData({ agents }: Survey, plan: Plan): string {
  const skills = agents.map(({ subagent }) =>
    agentAt(plan.manifest, subagent)?.agent.skills.map((skill) => {
      const { name, alias, description, category, tags, examples, disableModelInvocation, extra, files } = skill;
      const read = { extra: { when_to_use: extra?.when_to_use }, files: [{ sha256: files[0]?.sha256 }] };
      return { name, alias, description, category, tags, examples, disableModelInvocation, ...read };
    }),
  );
  const bodies = textAt(plan, TERMS_FILE);
  return JSON.stringify({ skills, bodies: bodies && JSON.parse(bodies) }).replaceAll("<", "\\u003c");
}

/** Renders a self-contained HTML page. Its content security policy allows no script but its own. */
export function surveyAsHtml(survey: Survey, plan: Plan): string {
  const { agents, sources, findings } = survey;
  const script = fs.readFileSync(distFile("page-search.js"), "utf8") + SCRIPT;
  const rows = agents.flatMap(({ subagent, skills }, index) =>
    skills.map((skill, at) => ({ skill, subagent, anchor: anchorOf(index, at) })),
  );
  const scale = COSTS.map(({ key }) => largest(rows, ({ skill }) => skill[key]));
  rows.sort((a, b) => b.skill.onLoad - a.skill.onLoad);
  const digest = process.getBuiltinModule("node:crypto").hash("sha256", script, "base64");
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'">
<title>skillc inspect</title><style>${{ markup: STYLE }}</style></head>
<body><h1>Where the tokens go</h1><span class="dim">All figures are estimated tokens.</span>
${agents.map(overview)}
${sources.length > 0 && html`<h2>Sources</h2><ul>${sources.map((source) => html`<li>${describeSource(source)}</li>`)}</ul>`}
${findings.length > 0 && html`<h2>Findings outside the skills</h2>${findingList(findings)}`}
<h2>Try a request</h2>
<div class="ask"><input id="request" aria-label="A request to rank" placeholder="Type what a user might ask, to see which skills search finds">
<select aria-label="Agent" ${agents.length < 2 && "hidden"}>${agents.map(({ subagent }) => html`<option>${subagent || "Agent"}</option>`)}</select></div>
<ol id="ranking" aria-live="polite"></ol>
<h2>Skills <small><output>${rows.length} of ${rows.length} shown</output></small></h2>
<input type="search" aria-label="Search skills" placeholder="Filter by names, descriptions, text and findings">
<div class="row dim"><span>Skill, costliest first</span>${COSTS.map(({ title }) => html`<span>${title}</span>`)}</div>
${rows.map(({ skill, subagent, anchor }) => skillRow(skill, subagent, anchor, scale))}
<script type="application/json" id="skills">${{ markup: searchData(survey, plan) }}</script>
<script>${{ markup: script }}</script></body></html>
`.markup;
}
