import { McpServer } from "@modelcontextprotocol/server";
import { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import type { Session, Tool } from "../../../runtime/api.js";
import { joinParts } from "../../../runtime/catalogue.js";
import { callTool } from "../../../runtime/tools.js";
import { skillSource } from "./mcp-source.js";
import type { Refusal } from "./portable.js";

/** Claude Code cuts a tool's description at this many characters. */
const LONGEST_DESCRIPTION = 2048;

/**
 * Returns the session's tools, with the catalogue in the first tool's description, the only text that every MCP host
 * shows its model. If the catalogue is too long, it is shortened and the search tool is added.
 */
function describedTools(session: Session): [string, Tool][] {
  const catalogue = session.catalogue();
  const usual = Object.entries(session.tools());
  const [name, loader] = usual[0] ?? [];
  if (!catalogue || !name || !loader) return usual;
  let [tools, description] = [usual, joinParts([loader.description, catalogue])];
  if (description.length > LONGEST_DESCRIPTION) {
    tools = Object.entries(session.tools({ search: true }));
    const search = tools.find(([, tool]) => tool.jsonSchema().required[0] === "query")?.[0];
    const lead = `${loader.description}\n\nThere are more skills than fit here. Call \`${search}\` first, with a few words about the task. Some of them:\n`;
    const lines = catalogue.slice(catalogue.indexOf("\n- **")).slice(0, LONGEST_DESCRIPTION - lead.length);
    if (search) description = lead + lines.slice(0, Math.max(0, lines.lastIndexOf("\n")));
  }
  return [[name, { ...loader, description }], ...tools.slice(1)];
}

/** Returns the instructions without the catalogue, which is in a tool's description instead. */
const instructionsOf = (session: Session): string =>
  joinParts(
    [...session.systemPrompt().split(session.catalogue() || /(?!)/), ...session.userInstructions()].map((part) =>
      part.trim(),
    ),
  );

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
      return server.registerTool(name, { description, inputSchema, annotations }, async (input, { mcpReq }) => {
        const { text, isError } = await callTool(tool, input, { signal: mcpReq.signal });
        return { content: [{ type: "text", text }], ...(isError && { isError }) };
      });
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
