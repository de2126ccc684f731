import { everyAgent } from "../../runtime/manifest.js";
import { sessionAt, staticAgentOf } from "../model/static-agent.js";
import type { RoutingChange, Side } from "./change.js";

/** More requests for an agent than its skills' examples, by the names that lead to it. */
export type Requests = (names: string[]) => Promise<string[]>;

/** The requests whose best match moved, in the agents that both sides have. Search stands in for the model. */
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
