export type ErrorCode =
  | "manifest-missing"
  | "manifest-damaged"
  | "manifest-version"
  | "file-unreadable"
  | "file-changed"
  | "dynamic-missing"
  | "dynamic-failed"
  | "duplicate-skill"
  | "invalid-definition"
  | "invalid-option"
  | "unknown-skill"
  | "unknown-file"
  | "unknown-subagent"
  | "load-denied"
  | "tool-locked"
  | "extension-failed"
  | "store-failed"
  | "release-refused"
  | "unsafe-output";

/** A wrong call, or a broken build. Test `code`, not `instanceof`: a bundled agent has its own copy of this class. */
export class SkillcError extends Error {
  override readonly name = "SkillcError";
  declare readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
  }
}

export const REBUILD = "Run `skillc build` and deploy its whole output.";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
