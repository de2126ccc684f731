import { locateText, MOST_PER_FILE, type Span } from "./locate.js";
import type { Report } from "./report.js";

/** Credentials that have a known prefix. A build refuses them, and every diagnostic masks them. */
const CREDENTIALS: [kind: string, pattern: RegExp][] = [
  ["an AWS access key", /\b(?:AKIA|ASIA)[A-Z2-7]{16}\b/g],
  ["a GitHub token", /\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})/g],
  ["a GitLab token", /\bglpat-[\w-]{20,}/g],
  ["an Anthropic key", /\bsk-ant-[\w-]{32,}/g],
  ["an OpenAI key", /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{32,}|[A-Za-z0-9]{40,})/g],
  ["a Stripe live key", /\b[sr]k_live_[A-Za-z0-9]{20,}/g],
  ["a Slack token", /\bxox[abprs]-\d{8,}-[\w-]{16,}/g],
  ["a Google API key", /\bAIza[\w-]{35}/g],
  ["an npm token", /\bnpm_[A-Za-z0-9]{36}/g],
  ["a Hugging Face token", /\bhf_[A-Za-z0-9]{34}/g],
  ["a private key", /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n){1,20}[A-Za-z0-9+/]{40,}/g],
];

/** Every byte of a build is searched, so this first looks for a rare character of each prefix, in one pass. */
const PREFIX =
  /[I_-](?<=A[KS]?I|PRI|gh[pousr]_|github_|k_live_|npm_|hf_|glpat-|\bsk-|xox[abprs]-)(?:[\w-]{13}|VATE KEY)/;

// Matches the fake secrets of documentation: a word such as "example", a repeated character, or a run such as "abc123".
const PLACEHOLDER =
  /example|your|placeholder|redacted|dummy|fake|replace|change.?me|insert|sample|secret|token|[-_](key|here|test|real)\b|(.)\2{5}|abcdefg|1234567|abc123|123abc|a1b2c3|1a2b3c/i;

export const mayHaveCredential = (text: string): boolean => PREFIX.test(text);

/** Reports the credentials in text that comes from `file` and will be shipped. */
export function checkCredentials(content: string | Buffer, file: string, report: Report, spans?: Span[]): void {
  if (!mayHaveCredential(content.toString("latin1"))) return;
  const { text, at } = locateText(content.toString(), file, spans);
  for (const [kind, pattern] of CREDENTIALS) {
    const real = [...text.matchAll(pattern)].filter(([secret]) => !PLACEHOLDER.test(secret));
    for (const { index } of real.slice(0, MOST_PER_FILE)) report("credential", at(index), kind);
  }
}

export const maskCredentials = (text: string): string =>
  CREDENTIALS.reduce(
    (masked, [, pattern]) => masked.replace(pattern, (secret) => secret.slice(0, 6).padEnd(secret.length, "*")),
    text,
  );
