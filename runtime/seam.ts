/** The one way to add to a session. Extensions themselves are in extensions/, which the package root leaves out. */

import type { Session, SessionOptions } from "./api.js";
import { messageOf, SkillcError } from "./errors.js";
import type { SearchResult } from "./search/rank.js";
import type { Tool } from "./tools.js";

/** Something that a session does. An extension may add types of its own. */
export interface SkillEvent {
  type: "load" | "read" | "search" | "script" | (string & {});
  /** The tool that does this when the model asks. */
  tool: string;
  skill?: string;
  /** A file of the skill. */
  path?: string;
  query?: string;
}

/** What a session gives to its extensions. */
export interface ExtensionHost {
  session: Session;
  /** Whether the model may use this skill now: it is in view, and `onLoad` does not deny it. */
  permits(name: string): Promise<boolean>;
  /** Runs `work` under every extension's `observe`. */
  observe<Result>(event: SkillEvent, work: () => Promise<Result>): Promise<Result>;
  /** Tells the host of a failure that the session outlives. */
  report(error: unknown): void;
}

/** Sessions can share one, so it keeps no state of a session's. */
export interface Extension {
  /** More tools, by name. */
  tools?(host: ExtensionHost): Record<string, Tool>;
  /** Runs around each event. `work` does it and gives its result, which an observer cannot change. */
  observe?(event: SkillEvent, work: () => Promise<unknown>, host: ExtensionHost): unknown;
  /** Replaces the ranking so far, which has every match, best first. If it throws, that one stays. */
  rank?(query: string, ranking: SearchResult[], host: ExtensionHost): SearchResult[] | Promise<SearchResult[]>;
}

/** Whatever an observer does or forgets, the work is done once, and its outcome is the event's. */
async function observeBy<Result>(
  extension: Extension,
  event: SkillEvent,
  work: () => Promise<Result>,
  host: ExtensionHost,
): Promise<Result> {
  let outcome: Promise<Result> | undefined;
  function once(): Promise<Result> {
    outcome ??= work();
    return outcome;
  }
  try {
    await extension.observe?.(event, once, host);
  } catch (error) {
    await once();
    host.report(error);
  }
  return once();
}

export function createHost(
  session: Session,
  extensions: readonly Extension[],
  permits: ExtensionHost["permits"],
  onError: SessionOptions["onError"],
): ExtensionHost {
  const host: ExtensionHost = {
    session,
    permits,
    observe: (event, work) =>
      extensions.reduceRight((next, each) => (each.observe ? () => observeBy(each, event, next, host) : next), work)(),
    report: (error) =>
      (onError ?? console.warn)(
        error instanceof SkillcError ? error : new SkillcError("extension-failed", messageOf(error), error),
      ),
  };
  return host;
}
