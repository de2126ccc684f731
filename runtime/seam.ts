/** Calls a session's extensions. Our own are in extensions/, which the package root does not import. */

import type { Extension, ExtensionHost, Session, SessionOptions, SkillEvent } from "./api.js";
import { unlessAborted } from "./deadline.js";
import { messageOf, SkillcError } from "./errors.js";

/** Runs the work exactly once and returns its outcome, whether the observer throws, calls it twice or never. */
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
    await unlessAborted(signal, observe, "extension-failed", "An extension gave no answer");
  } catch (error) {
    // Work that has not begun when its call is aborted must never begin.
    if (signal?.aborted) outcome ??= Promise.reject(error);
    await once();
    host.report(error);
  }
  return once();
}

export function createHost(session: Session, { extensions = [], onError }: SessionOptions): ExtensionHost {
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
