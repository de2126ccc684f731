/** Talks to an OpenAI-compatible endpoint. */

import OpenAI from "openai";
import { type ChatRequest, toCompletion, toResponses } from "./responses.js";

export interface Endpoint {
  model: string;
  baseUrl: string;
  apiKey: string | undefined;
  isOpenAi: boolean;
  timeoutMs: number;
}

/** Returns the model's message. Throws if it is an error, cut off or empty, since that says nothing of the skills. */
function messageIn(reply: OpenAI.ChatCompletion): OpenAI.ChatCompletionMessage {
  const choice = reply?.choices?.[0];
  // Gateways report a provider's failure with the status 200.
  const error = Object(reply).error ?? Object(choice).error;
  if (error) throw new Error(`the endpoint reported an error: ${error.message ?? JSON.stringify(error)}`);
  const reason: string | undefined = choice?.finish_reason;
  if (reason === "length") throw new Error("the model's reply was cut off at its token limit");
  if (reason === "content_filter" || reason === "error") throw new Error(`the model's reply ended with "${reason}"`);
  if (!choice?.message) throw new Error("the endpoint's reply is not a chat completion");
  const { content, refusal, tool_calls: calls } = choice.message;
  if (typeof content !== "string" && !calls?.length)
    throw new Error(refusal ? `the model refused: ${refusal}` : "the model's reply has neither text nor a tool call");
  return choice.message;
}

function clientFor({ baseUrl, apiKey, isOpenAi, timeoutMs }: Endpoint): OpenAI {
  // The client insists on a key, which a local server does not need.
  const key = apiKey || "none";
  // The client also makes headers of other OPENAI_ variables, which are not meant for another host.
  const headers = { accept: "application/json", "content-type": "application/json", authorization: `Bearer ${key}` };
  const toOtherHost: typeof fetch = (url, init) => fetch(url, { ...init, headers });
  const options = { baseURL: baseUrl, apiKey: key, timeout: timeoutMs, logLevel: "off" } as const;
  return new OpenAI({ ...options, fetch: isOpenAi ? undefined : toOtherHost });
}

export type Chat = (request: ChatRequest) => Promise<OpenAI.ChatCompletionMessage>;

export function chatAt(endpoint: Endpoint): Chat {
  const { model, apiKey, timeoutMs } = endpoint;
  const client = clientFor(endpoint);
  let needsResponses = endpoint.isOpenAi;

  async function ask(request: ChatRequest, signal: AbortSignal): Promise<OpenAI.ChatCompletion> {
    const byResponses = async (): Promise<OpenAI.ChatCompletion> =>
      toCompletion(await client.responses.create({ model, ...toResponses(request) }, { signal }));
    if (needsResponses) return byResponses();
    try {
      return await client.chat.completions.create({ model, ...request }, { signal });
    } catch (error) {
      // A gateway to a reasoning model refuses tools here. If that was not the cause, the first error says more.
      if (!(error instanceof OpenAI.BadRequestError) || !request.tools) throw error;
      const reply = await byResponses().catch(() => Promise.reject(error));
      needsResponses = true;
      return reply;
    }
  }

  return async (request) => {
    // The client's own timeout stops once the headers arrive. This signal also covers a body that stalls.
    const reply = await ask(request, AbortSignal.timeout(4 * timeoutMs)).catch((error: unknown) => {
      if (apiKey || !(error instanceof OpenAI.AuthenticationError)) throw error;
      throw new Error(`${error.message}. No key was sent; name its variable with --api-key-env`, { cause: error });
    });
    return messageIn(reply);
  };
}
