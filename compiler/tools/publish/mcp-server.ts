import { McpServer } from "@modelcontextprotocol/server";
import { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import type { Session, Tool } from "../../../runtime/api.js";
import { isListed, joinParts } from "../../../runtime/catalogue.js";
import { callTool } from "../../../runtime/tools.js";
import { CLAUDE_CODE, CODEX } from "../../core/model/clients.js";
import { skillSource } from "./mcp-source.js";
import type { Refusal } from "./portable.js";

/**
 * Returns the session's tools, with the catalogue in the first tool's description.
 * If the catalogue is too long, it is shortened and the search tool is added.
 */
function describedTools(session: Session): [string, Tool][] {
  const catalogue = session.catalogue();
  const usual = Object.entries(session.tools());
  const [name, loader] = usual[0] ?? [];
  if (!catalogue || !name || !loader) return usual;
  let [tools, description] = [usual, joinParts([loader.description, catalogue])];
  if (description.length > CLAUDE_CODE.mcpText) {
    tools = Object.entries(session.tools({ search: true }));
    const search = tools.find(([, tool]) => tool.jsonSchema().required[0] === "query")?.[0];
    const lead = `${loader.description}\n\nThere are more skills than fit here. Call \`${search}\` first, with a few words about the task. Some of them:\n`;
    const lines = catalogue.slice(catalogue.indexOf("\n- **")).slice(0, CLAUDE_CODE.mcpText - lead.length);
    if (search) description = lead + lines.slice(0, Math.max(0, lines.lastIndexOf("\n")));
  }
  return [[name, { ...loader, description }], ...tools.slice(1)];
}

/** Tells a model that sees no tool's description how to find the skills, in few enough words for any client to show. */
function summaryOf(session: Session): string {
  const [loader] = session.catalogue() ? Object.keys(session.tools()) : [];
  if (!loader) return "";
  const lead = `Before you act, see this server's tool \`${loader}\`, and load any skill that fits.`;
  const names = session.skills.filter(isListed).map(({ name }) => name);
  const whole = names.length > 0 ? `${lead} Skills: ${names.join(", ")}.` : lead;
  const end = " and more.";
  if (whole.length <= CODEX.mcpSummary) return whole;
  const cut = whole.lastIndexOf(",", CODEX.mcpSummary - end.length);
  return cut > lead.length ? whole.slice(0, cut) + end : lead;
}

/** Returns the instructions with a summary in place of the catalogue, which is in a tool's description. */
export function instructionsOf(session: Session): string {
  const parts = [...session.systemPrompt().split(session.catalogue() || /(?!)/), ...session.userInstructions()];
  return joinParts([summaryOf(session), ...parts.map((part) => part.trim())]);
}

/**
 * Serves a session in two ways: through MCP's skills extension, and as tools for hosts that lack the extension.
 * `switchTo` puts another session in its place, and tells the client that the tools have changed.
 */
export function mcpServerFor(
  first: Session,
  onRefusal?: (refusal: Refusal) => void,
): { server: McpServer; switchTo(next: Session): void } {
  let session = first;
  const extensions = [new SkillsExtension({ source: skillSource(() => session, onRefusal) })];
  const instructions = instructionsOf(session) || undefined;
  const capabilities = { tools: { listChanged: true } };
  const server = new McpServer({ name: "skillc", version: SKILLC_VERSION }, { extensions, instructions, capabilities });
  const registerTools = () =>
    describedTools(session).map(([name, tool]) => {
      const { description, inputSchema, annotations } = tool;
      return server.registerTool(
        name,
        { description, inputSchema, annotations, _meta: CLAUDE_CODE.mcpToolMeta },
        async (input, { mcpReq }) => {
          const { text, isError } = await callTool(tool, input, { signal: mcpReq.signal });
          return { content: [{ type: "text", text }], ...(isError && { isError }) };
        },
      );
    });
  let registered = registerTools();
  return {
    server,
    switchTo(next) {
      for (const tool of registered) tool.remove();
      session = next;
      registered = registerTools();
    },
  };
}
