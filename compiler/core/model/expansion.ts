/** What includes, variables and conditions have made of a Markdown file. */

import type { Span } from "../diagnostics/locate.js";

export type Variables = Readonly<Record<string, string | number | boolean>>;

export const VARIABLES_MODULE = "skillc/variables";

export const VARIABLE_NAME = String.raw`\p{L}[\p{L}\p{N}_-]*`;

/** The folder, in a skill, of the files that its links have brought. */
export const LINKED_FOLDER = "_linked";

/** Says where a compiled text came from, for findings and diffs. */
export interface Expansion {
  /** The file that was expanded. */
  file: string;
  /** Absent if only the description has changed. */
  spans?: Span[];
  /** The other files whose text it has, as absolute paths. */
  includes: string[];
  /** The variables that it prints or tests. */
  variables: string[];
  /** For a SKILL.md, the variables in its description. */
  described?: string[];
}

/** An include that holds a copy of its text, for readers that do not compile. */
export interface HeldCopy {
  /** The file that has the include, and the line of that directive. */
  file: string;
  line: number;
  /** The lines between the two directives, as they are written, and the indentation of each. */
  held: string[];
  indent: string;
  /** The included file, its text as it is written, and that text as the build would have it. */
  included: string;
  written: string;
  expanded: string;
}

/** One thing that an expansion asked about, and the answer. A cached result holds while all answers are the same. */
export type Lookup = [
  kind: "include" | "link" | "variables",
  answer: string,
  written: string,
  from: string,
  real?: string,
];
