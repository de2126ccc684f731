import { UsageError } from "../base/fs/errors.js";
import type { Chat } from "../tools/evals/endpoint.js";

export interface ModelFlags {
  model?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
  timeout: number;
}

export async function chatFor({ model, baseUrl, apiKeyEnv, timeout }: ModelFlags): Promise<Chat> {
  if (!model || !baseUrl || !/^https?:\/\/./.test(baseUrl)) {
    const message = "Give both --model NAME and --base-url http(s)://…; there is no default endpoint.";
    throw new UsageError("bad-call", message);
  }
  // A key that the user did not name goes only to the host that issued it.
  const isOpenAi = /^https:\/\/([a-z]+\.)?api\.openai\.com(\/|$)/i.test(baseUrl);
  const keyName = apiKeyEnv ?? (isOpenAi ? "OPENAI_API_KEY" : undefined);
  const apiKey = keyName === undefined ? undefined : process.env[keyName];
  // The message does not print the value, because the most common mistake is to pass the key itself.
  if (apiKeyEnv !== undefined && !apiKey) {
    throw new UsageError("bad-call", "The variable that --api-key-env names is not set. Give its name, not its value.");
  }
  const { chatAt } = await import("../tools/evals/endpoint.js");
  return chatAt({ model, baseUrl, apiKey, isOpenAi, timeoutMs: timeout * 1000 });
}
