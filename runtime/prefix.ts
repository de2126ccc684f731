/** Keeps the start of one caller's requests fixed, and puts what changes after it into words. */

import { joinParts } from "./catalogue.js";

/** All that a model is told up front. The system prompt is all of it but `user`. */
export type Parts = [user: string, system: string, catalogue: string, ...dynamic: string[]];

/** What the model has been told for one caller. It is plain data, since a session's state holds it. */
export interface Prefix {
  /** The caller's identity. A session that resumes for another caller does not use the rest. */
  auth?: string;
  /** Set by `guardTools`. The prompt is then made only once. */
  isFixed?: boolean;
  prompt?: Parts;
  /** The parts as of the last notice, if there has been one since the prompt. */
  told?: Parts;
  /** The lines about loaded skills that the model knows. Unset for a new caller, who is not told of earlier loads. */
  lines?: string[];
}

const itemsOf = ([user, system, catalogue, ...dynamic]: Parts, lines: string[]): Set<string> =>
  new Set(["", user, system, ...catalogue.split("\n"), ...dynamic, ...lines]);

const section = (title: string, items: string[]): string =>
  items.length > 0 ? `These skills and instructions ${title}:\n${items.join("\n")}` : "";

/** Returns what differs from what the model knows, and records that it has been told. */
export function takeNotice(prefix: Prefix, now: Parts, lines: string[], isUsable: (name: string) => unknown): string {
  prefix.prompt ??= now;
  const before = itemsOf(prefix.told ?? prefix.prompt, prefix.lines ?? lines);
  const after = itemsOf(now, lines);
  const ended = [...before].flatMap((item) => {
    // A skill that has only left the list, or has another description, still applies.
    const name = /^- \*\*(\S+)\*\*: .*$/.exec(item)?.[1];
    return after.has(item) || (name && isUsable(name)) ? [] : JSON.stringify(name ?? item);
  });
  const added = [...after].filter((item) => !before.has(item));
  prefix.lines = lines;
  const notice = joinParts([section("no longer apply", ended), section("are new", added)]);
  if (notice) prefix.told = now;
  return notice;
}
