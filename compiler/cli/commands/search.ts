import { UsageError } from "../../base/fs/errors.js";
import { largest } from "../../base/text/lists.js";
import { visibleLine } from "../../base/text/visible.js";
import { agentOf } from "../../build/compile-agent.js";
import { agentAt } from "../../core/model/static-agent.js";
import { sharedWords } from "../../tools/evals/lexical.js";
import { type AgentFlags, chosenAgent, compileToRead } from "../open-agent.js";
import { colorsFor, print, printJson, progress } from "../terminal.js";

export async function searchCommand(
  words: string[],
  flags: AgentFlags & { caller?: string; limit: number },
): Promise<number> {
  const request = words.join(" ").trim();
  if (!request) throw new UsageError("bad-call", 'Give a request, as in `skillc search "my parcel is late"`.');
  const caller = flags.caller === undefined ? undefined : await (await import("../caller.js")).readCaller(flags.caller);
  progress("Searching…");
  const run = await compileToRead(flags);
  const session = await (await chosenAgent(() => agentOf(run), flags)).session(caller);
  const results = (await session.search(request, { limit: flags.limit })).map(({ name, score }) => ({ name, score }));
  const sources = new Map(
    agentAt(run.plan.manifest, flags.subagent)?.agent.skills.map(({ name, source }) => [name, source]),
  );
  const matches = await Promise.all(
    results.map(async ({ name }) => ({
      skill: name,
      source: sources.get(name),
      words: await sharedWords(request, name, session, run.project.indexBodies),
    })),
  );
  const { dim } = colorsFor("stdout");
  const width = largest(results, ({ name }) => name.length);
  const lines = matches.map(({ skill, source = "dynamic", words }, index) => {
    const score = results[index]?.score.toFixed(1).padStart(6);
    const matched = words.join(", ") || "only parts of words";
    return `${score}  ${visibleLine(`${skill.padEnd(width)}  ${matched}`)}  ${dim(`(${visibleLine(source)})`)}`;
  });
  if (flags.format === "json") printJson({ ok: true, results, matches });
  else print(lines.join("\n") || "No skill matches.");
  return 0;
}
