import { McpServer } from "@modelcontextprotocol/server";
import { SkillsExtension } from "@modelcontextprotocol/server/ext/skills";
import type { Session } from "../../runtime/api.js";
import { skillSource } from "./mcp-source.js";
import type { Refusal } from "./portable.js";

/** Offers one session twice over: by the skills extension, and as tools for hosts that lack it. */
export function mcpServerFor(session: Session, onRefusal?: (refusal: Refusal) => void): McpServer {
  const extension = new SkillsExtension({ source: skillSource(session, onRefusal) });
  const server = new McpServer({ name: "skillc", version: SKILLC_VERSION }, { extensions: [extension] });
  const catalogue = session.catalogue();
  for (const [index, [name, tool]] of Object.entries(session.tools()).entries()) {
    // The first tool is the loader. Its description is the one text that every host shows its model.
    const description = index === 0 && catalogue ? `${tool.description}\n\n${catalogue}` : tool.description;
    const { inputSchema, annotations, execute } = tool;
    server.registerTool(name, { description, inputSchema, annotations }, async (input) => ({
      content: [{ type: "text", text: await execute(input) }],
    }));
  }
  return server;
}
