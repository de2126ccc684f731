/** Credentials that have a known prefix. Lint reports them, and every diagnostic masks them. */
export const CREDENTIALS: [kind: string, pattern: RegExp][] = [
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

export const maskCredentials = (text: string): string =>
  CREDENTIALS.reduce(
    (masked, [, pattern]) => masked.replace(pattern, (secret) => secret.slice(0, 6).padEnd(secret.length, "*")),
    text,
  );
