import type { Extension } from "../api.js";
import { need } from "../options.js";
import type { ScriptResult } from "./scripts.js";

/** These names follow OpenTelemetry's GenAI conventions. The ones for skills are not stable yet. */
const ATTRIBUTES = {
  operation: "gen_ai.operation.name",
  tool: "gen_ai.tool.name",
  toolType: "gen_ai.tool.type",
  session: "gen_ai.conversation.id",
  skill: "gen_ai.skill.name",
  build: "skillc.build.id",
  sha256: "skillc.skill.sha256",
  path: "gen_ai.skill.resource.name",
  arguments: "gen_ai.tool.call.arguments",
  exitCode: "process.exit.code",
  error: "error.type",
};
const OPERATION = "execute_tool";
const STATUS_ERROR = 2;

interface Span {
  setAttribute(key: string, value: string | number): unknown;
  setStatus(status: { code: number }): unknown;
  end(): void;
}

/** The part of OpenTelemetry's tracer that is used here, so that skillc need not depend on its package. */
interface Tracer {
  startActiveSpan<Work extends (span: Span) => unknown>(
    name: string,
    options: { attributes: Record<string, string | undefined> },
    work: Work,
  ): ReturnType<Work>;
}

/** An error's message is left out, since it may quote a skill or a query. */
function markFailed(span: Span, type: string): void {
  span.setAttribute(ATTRIBUTES.error, type);
  span.setStatus({ code: STATUS_ERROR });
}

/** Records a span for each load, read, search and script. `recordQueries` adds the search queries. */
export function telemetry(tracer: Tracer, { recordQueries = false }: { recordQueries?: boolean } = {}): Extension {
  need(typeof tracer?.startActiveSpan === "function", "tracer", "an OpenTelemetry tracer");
  return {
    async observe({ type, tool, skill, sha256, path, query }, work, { session }) {
      const attributes = {
        [ATTRIBUTES.operation]: OPERATION,
        [ATTRIBUTES.tool]: tool,
        [ATTRIBUTES.toolType]: "function",
        [ATTRIBUTES.session]: session.id,
        [ATTRIBUTES.build]: await session.buildId(),
        ...(skill && { [ATTRIBUTES.skill]: skill }),
        ...(sha256 && { [ATTRIBUTES.sha256]: sha256 }),
        ...(path && { [ATTRIBUTES.path]: path }),
        ...(recordQueries && query !== undefined && { [ATTRIBUTES.arguments]: JSON.stringify({ query }) }),
      };
      const name = [OPERATION, tool, skill, path].filter(Boolean).join(" ");
      return tracer.startActiveSpan(name, { attributes }, async (span) => {
        try {
          const result = await work();
          // A body that is a function has a digest only now.
          const digest = skill && !sha256 && session.skills.find((each) => each.name === skill)?.sha256;
          if (digest) span.setAttribute(ATTRIBUTES.sha256, digest);
          const exitCode = type === "script" ? (result as ScriptResult).exitCode : undefined;
          if (typeof exitCode === "number") span.setAttribute(ATTRIBUTES.exitCode, exitCode);
          if (exitCode !== undefined && exitCode !== 0) markFailed(span, String(exitCode ?? "stopped"));
          return result;
        } catch (error) {
          const { code, name = "_OTHER" } = Object(error);
          markFailed(span, String(code ?? name));
          throw error;
        } finally {
          span.end();
        }
      });
    },
  };
}
