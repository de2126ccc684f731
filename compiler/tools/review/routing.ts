import { everyAgent } from "../../../runtime/manifest.js";
import { sessionAt, staticAgentOf } from "../../core/model/static-agent.js";
import type { RoutingChange, Side } from "./change.js";

/** Returns sample requests for an agent, in addition to its skills' examples. `names` is the path to a subagent. */
export type Requests = (names: string[]) => Promise<string[]>;

/** Finds the requests whose best match in search has changed, in the agents that both builds have. */
export async function routingChanges(before: Side, after: Side, requestsFor?: Requests): Promise<RoutingChange[]> {
  const earlier = new Map(everyAgent(before.manifest).map(({ agent, folder }) => [folder, agent]));
  const roots = [before, after].map(staticAgentOf);
  const changes: RoutingChange[] = [];
  for (const { agent, folder, names } of everyAgent(after.manifest)) {
    const old = earlier.get(folder);
    if (!old) continue;
    const examples = [...agent.skills, ...old.skills].flatMap((skill) => skill.examples ?? []);
    const sessions = await Promise.all(roots.map((root) => sessionAt(root, names)));
    for (const input of new Set([...((await requestsFor?.(names)) ?? []), ...examples])) {
      const matches = await Promise.all(sessions.map((session) => session.search(input, { limit: 1 })));
      const [was = null, is = null] = matches.map(([best]) => best?.name);
      if (was !== is)
        changes.push({ ...(names.length > 0 && { subagent: names.join("/") }), input, before: was, after: is });
    }
  }
  return changes;
}
