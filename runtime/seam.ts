/**
 * The interface between a session and its extensions. The extensions are in extensions/, which the package root does
 * not import.
 */

import type { CallOptions, Session, SessionOptions } from "./api.js";
import { unlessAborted } from "./deadline.js";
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
  /** Whether the model may use this skill now: the session has it enabled, and `onLoad` does not deny it. */
  permits(name: string): Promise<boolean>;
  /** Runs `work` under every extension's `observe`. */
  observe<Result>(event: SkillEvent, work: () => Promise<Result>, options?: CallOptions): Promise<Result>;
  /** Reports a failure that does not end the session, to `onError` or else the console. */
  report(error: unknown): void;
}

/** Sessions can share an extension, so it must not keep state for any one session. */
export interface Extension {
  /** More tools, by name. */
  tools?(host: ExtensionHost): Record<string, Tool>;
  /** Runs around each event. `work` does it and gives its result, which an observer cannot change. */
  observe?(event: SkillEvent, work: () => Promise<unknown>, host: ExtensionHost): unknown;
  /** Returns a new ranking. `ranking` has every match so far, best first, and is kept if this throws. */
  rank?(query: string, ranking: SearchResult[], host: ExtensionHost): SearchResult[] | Promise<SearchResult[]>;
}

/**
 * Runs the work exactly once and returns its outcome, even if the observer throws, calls it twice or never calls it.
 */
async function observeBy<Result>(
  extension: Extension,
  event: SkillEvent,
  work: () => Promise<Result>,
  host: ExtensionHost,
  signal: AbortSignal | undefined,
): Promise<Result> {
  let outcome: Promise<Result> | undefined;
  function once(): Promise<Result> {
    outcome ??= work();
    return outcome;
  }
  try {
    const observe = (): unknown => extension.observe?.(event, once, host);
    await unlessAborted(signal, observe, "extension-failed", "An extension's observe did not end");
  } catch (error) {
    // Work that has not begun when its call is aborted must never begin.
    if (signal?.aborted) outcome ??= Promise.reject(error);
    await once();
    host.report(error);
  }
  return once();
}

export function createHost(
  session: Session,
  extensions: readonly Extension[],
  onError: SessionOptions["onError"],
): ExtensionHost {
  const host: ExtensionHost = {
    session,
    permits: async (name) => !!(await session.openSkill(name)),
    observe: (event, work, { signal } = {}) =>
      extensions.reduceRight(
        (next, each) => (each.observe ? () => observeBy(each, event, next, host, signal) : next),
        work,
      )(),
    report: (error) =>
      (onError ?? console.warn)(
        error instanceof SkillcError ? error : new SkillcError("extension-failed", messageOf(error), error),
      ),
  };
  return host;
}
