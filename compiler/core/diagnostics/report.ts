import { CODES, type Code, type Wording } from "./codes.js";

export interface Place {
  file: string;
  line?: number;
  column?: number;
  /** Makes this finding keep its severity in a third-party source, although its code is not in `SAFETY_CODES`. */
  isUnsafe?: boolean;
  /** What it has in common with findings elsewhere. `lint` shows many of one cause as one. */
  cause?: string;
  /** The edit that `lint --fix` makes: it replaces the text `from`, which starts at this place, with `to`. */
  edit?: { from: string; to: string };
}

/** A problem as a stage reports it. Its path is absolute, and the config's `rules` have not been applied yet. */
export interface Finding extends Place {
  code: Code;
  message: string;
  hint?: string;
}

/** Reports a finding. The arguments after `place` are those of the code's function in `CODES`. */
export type Report = <Which extends Code>(
  code: Which,
  place: Place,
  ...args: Parameters<(typeof CODES)[Which]["say"]>
) => void;

export const reportTo =
  (findings: Finding[]): Report =>
  (code, { file, line, column, edit, isUnsafe, cause }, ...args) => {
    const [message, hint] = (CODES[code].say as (...args: unknown[]) => Wording)(...args);
    findings.push({
      code,
      message,
      hint,
      file,
      line,
      column,
      ...(edit && { edit }),
      ...(isUnsafe && { isUnsafe }),
      ...(cause && { cause }),
    });
  };
