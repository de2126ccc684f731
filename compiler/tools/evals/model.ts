import type OpenAI from "openai";
import { chatTools } from "../../../runtime/adapters/openai.js";
import type { Chat } from "./endpoint.js";
import { BadReplyError, type Respondent } from "./run.js";

const MOST_STEPS = 10;

/** Answers a case by asking a model, with the session's real prompt and tools. */
export function modelAt(chat: Chat): Respondent {
  return async ({ input }, session) => {
    const tools = chatTools(session);
    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: "system", content: session.systemPrompt() },
      ...[...session.userInstructions(), input].map((content) => ({ role: "user" as const, content })),
    ];
    const called: string[] = [];
    for (let step = 0; step < MOST_STEPS; step++) {
      const { definitions } = tools;
      const message = await chat({ messages, ...(definitions.length > 0 && { tools: definitions }) });
      const { content, tool_calls: calls } = message;
      if (!calls?.length) return { loaded: [...session.loaded], tools: called, answer: content as string };
      messages.push(message);
      for (const call of calls) {
        if (call.type === "function") called.push(call.function.name);
        messages.push(
          (await tools.run(call)) ?? { role: "tool", tool_call_id: call.id, content: "There is no such tool." },
        );
      }
    }
    const loaded = session.loaded.join(", ") || "no skill";
    throw new BadReplyError(`the model was still calling tools after ${MOST_STEPS} steps, and had loaded ${loaded}`);
  };
}
