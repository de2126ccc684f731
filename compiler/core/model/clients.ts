/** What other people's programs accept. Each has the version, or else the document, that it was checked against. */

const MB = 1e6;

export const CLAUDE_CODE = {
  name: "Claude Code",
  version: "2.1.358",
  skillFolder: /(^|\/)\.claude\/skills$/,
  /** The characters left for a project's list of skills. Its default model has 30,000, and its own skills take the rest. */
  skillList: 23_000,
  /** A line of that list has this many characters besides the name and the description, which is cut at `description`. */
  lineCost: (name: string): number => name.length + 5,
  description: 1536,
  /** Slash commands, beside the skill folder. They share their names with skills. */
  commandFolder: "../commands",
  /** It cuts an MCP server's instructions, and each tool's description, at this many characters. */
  mcpText: 4096,
  /** Without this, its tool search shows only the name of an MCP tool. */
  mcpToolMeta: { "anthropic/alwaysLoad": true },
  /** Its aliases, and the ids of Claude models. A subagent with any other model would fail at its first request. */
  model: /^([a-z]+(\[\w+\])?$|claude-|arn:|(\w+\.)?anthropic\.claude-)/,
  /** The keys of a subagent that limit it. */
  subagentLimits: ["tools", "disallowedTools", "permissionMode"],
  /** It ignores these in a plugin's subagent. */
  notInPlugins: ["hooks", "mcpServers", "permissionMode"],
};

export const CODEX = {
  name: "Codex",
  version: "0.177.3",
  skillFolder: /(^|\/)\.(agents|codex)\/skills$/,
  /** 2% of its default model's context, less its own skills. By default it lists only the names. */
  skillList: 19_500,
  lineCost: (name: string): number => 2 * name.length + 26,
  description: 1024,
  instructionFile: "AGENTS.md",
  /** It reads this in place of an AGENTS.md in the same folder. */
  overrideFile: "AGENTS.override.md",
  /** It reads this many bytes of all such files together, from the repository's root down. */
  instructionBytes: 32 * 1024,
  /** Until its model searches for a tool, it shows only this many characters of an MCP server's instructions. */
  mcpSummary: 250,
};

export const SKILLS_CLI = {
  name: "the `skills` installer",
  version: "1.7.4",
  files: 1000,
  bytes: 50 * 2 ** 20,
  /** Vite sends a file that ends in .gz with a Content-Encoding, so its digest would not match. */
  archive: ".tgz",
};

/** By their published limits, in December 2026. */
export const ANTHROPIC_API = { name: "Anthropic's API", bytes: 30 * MB };
export const OPENAI_API = { name: "OpenAI's API", files: 500, fileBytes: 25 * MB, zipBytes: 50 * MB };

/** Where coding agents look in a repository. */
export const SKILL_FOLDERS = ["agents", "claude", "codex", "github", "cursor", "gemini"].map(
  (name) => `.${name}/skills`,
);
export const INSTRUCTION_FILES = [
  "AGENTS.md",
  "CLAUDE.md",
  ".claude/CLAUDE.md",
  "GEMINI.md",
  ".github/copilot-instructions.md",
];

const INSTRUCTIONS = '"AGENTS.md"';
const SKILLS = '".agents/skills"';

/**
 * Places where a coding agent reads another form than skillc writes, by each one's documentation in December 2026.
 * A file whose own frontmatter turns it on can hold a block.
 */
export const OTHER_FORMS: {
  place: RegExp;
  reads: string;
  instead: string;
  isFile?: boolean;
  needsFrontmatter?: boolean;
}[] = [
  {
    place: /(^|\/)\.codex\/agents$/,
    reads: "Codex reads TOML there, with no list of tools",
    instead: `${SKILLS} and ${INSTRUCTIONS} for Codex, and ".claude/agents" for subagents`,
  },
  {
    place: /(^|\/)\.(opencode|kiro|gemini)\/agents$/,
    reads: "that tool has its own form for subagents",
    instead: '".claude/agents"',
  },
  {
    place: /(^|\/)\.claude\/(agents\/|subagents$)/,
    reads: "skillc writes subagents only to a folder named agents",
    instead: '".claude/agents"',
  },
  {
    place: /(^|\/)\.claude\/skills\//,
    reads: "Claude Code reads no skills that far down",
    instead: '".claude/skills"',
  },
  {
    place: /(^|\/)\.claude\/commands$/,
    reads: "Claude Code reads single files there",
    instead: '".claude/skills", whose skills are slash commands too',
  },
  {
    place: /(^|\/)\.\w+\/(commands?|prompts|workflows)$/,
    reads: "coding agents read single files there",
    instead: SKILLS,
  },
  {
    place: /(^|\/)\.claude\/rules$/,
    reads: "Claude Code reads single files there",
    instead: '"CLAUDE.md", or a Markdown file in that folder',
  },
  {
    place: /(^|\/)\.\w+\/(rules|instructions|steering)(\/|$)/,
    reads: "coding agents read rules there, and no skills",
    instead: `${INSTRUCTIONS} and ${SKILLS}`,
  },
  {
    place: /(^|\/)\.(\w*rules|goosehints)$/,
    reads: "coding agents read instructions there, and no skills",
    instead: INSTRUCTIONS,
  },
  { place: /(^|\/)\.claude$/, reads: "Claude Code reads skills one folder further down", instead: '".claude/skills"' },
  {
    place: /(^|\/)\.(agents|codex|cursor|gemini|github)$/,
    reads: "coding agents read skills one folder further down",
    instead: SKILLS,
  },
  {
    place: /\.(jsonc?|toml|ya?ml|txt)$/i,
    reads: "skillc writes only Markdown files and folders",
    instead: `${INSTRUCTIONS} or ${SKILLS}`,
  },
  {
    place: /(^|\/)\.cursor\/rules\/.*\.md$/,
    reads: "Cursor reads only .mdc files there",
    instead: INSTRUCTIONS,
    isFile: true,
  },
  {
    place: /\.(mdc|instructions\.md)$|(^|\/)\.claude\/(agents|skills)\//,
    reads: "such a file applies only as its frontmatter says",
    instead: `${INSTRUCTIONS}, or write that frontmatter first`,
    isFile: true,
    needsFrontmatter: true,
  },
];
