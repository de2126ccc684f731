import type { Colors } from "picocolors/types.js";
import { largest } from "../../base/text/lists.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { describePower } from "../../core/model/powers.js";
import type { Listing } from "../../stages/targets/limits.js";
import { type AgentCost, describeOrigin, describeSource, type Survey } from "./survey.js";

const BAR_WIDTH = 12;

function agentTable({ subagent, instructions, alwaysOn, skills, dynamic }: AgentCost, colors: Colors): string[] {
  const longestName = largest(skills, ({ name }) => name.length);
  const nameWidth = Math.min(40, Math.max(5, longestName));
  const column = (key: "alwaysOn" | "onLoad", paint: (text: string) => string) => {
    const most = largest(skills, (skill) => skill[key]);
    return (tokens: number): string =>
      `${String(tokens).padStart(6)} ${paint("█".repeat(Math.ceil((BAR_WIDTH * tokens) / most)).padEnd(BAR_WIDTH))}`;
  };
  const [always, load] = [column("alwaysOn", colors.yellow), column("onLoad", colors.cyan)];
  const heading = [
    "skill".padEnd(nameWidth),
    ...["always on", "on load"].map((title) => title.padEnd(BAR_WIDTH + 7)),
    "source",
  ];
  return [
    `${colors.bold(subagent ? `Subagent ${visibleLine(subagent)}` : "Agent")}: ${plural(skills.length, "skill")}, ` +
      `about ${plural(alwaysOn, "token")} always on (${instructions} of instructions)`,
    ...(skills.length > 0 ? [colors.dim(`  ${heading.join("  ")}`)] : []),
    ...skills.flatMap((skill) => {
      const { name, alwaysOn, onLoad, unlisted, powers } = skill;
      const origin = colors.dim(visibleLine(describeOrigin(skill)) + (unlisted ? ` (${unlisted})` : ""));
      return [
        `  ${visibleLine(name).padEnd(nameWidth)}  ${always(alwaysOn)}  ${load(onLoad)}  ${origin}`,
        ...powers.map((power) => `    ${colors.magenta("power:")} ${visibleLine(describePower(power))}`),
      ];
    }),
    ...dynamic.map((source) => `  dynamic, resolved per caller: ${visibleLine(source)}`),
    "",
  ];
}

export function surveyAsText({ agents, sources, findings }: Survey, listings: Listing[], colors: Colors): string {
  const shadowed = findings.filter(({ code }) => code === "shadowed");
  return [
    ...agents.flatMap((agent) => agentTable(agent, colors)),
    ...listings.map(({ target, client, used, limit }) =>
      visibleLine(
        `${target} fills ${Math.round((100 * used) / limit)}% of the list of skills in ${client} (${used} of about ${limit} characters)`,
      ),
    ),
    ...sources.map((source) => visibleLine(describeSource(source))),
    ...shadowed.map(({ file, message }) => visibleLine(`${file}: ${message}`)),
    colors.dim("Token counts are estimates."),
  ].join("\n");
}
