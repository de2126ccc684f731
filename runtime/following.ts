import { BUILD } from "./agent.js";
import type { Agent } from "./api.js";

/** Returns an agent that delegates to `current()`, and calls `refresh` before each session. */
export const following = (current: () => Agent, refresh: () => Promise<unknown>): Agent =>
  ({
    get description() {
      return current().description;
    },
    get tools() {
      return current().tools;
    },
    get model() {
      return current().model;
    },
    get extra() {
      return current().extra;
    },
    get subagents() {
      return current().subagents;
    },
    get [BUILD]() {
      return Object(current())[BUILD];
    },
    buildId: () => current().buildId(),
    session: (options) => refresh().then(() => current().session(options)),
    subagent(name) {
      current().subagent(name);
      return following(() => current().subagent(name), refresh);
    },
  }) as Agent;
