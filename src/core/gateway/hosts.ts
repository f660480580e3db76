import type { Subagent } from './subagents';

export const HOST_NAMES = ['claude', 'codex', 'copilot'] as const;
export type HostName = (typeof HOST_NAMES)[number];

/** An agent CLI that supports subagents, with the location and format of their files. */
interface SubagentHost {
  /** Paths whose presence indicates that a project uses this host. */
  markerPaths: string[];
  skillsDirectory: string;
  getSubagentPath(name: string): string;
  /** `serverName` is the name of Batuta's MCP server in the host's config. */
  renderSubagent(agent: Subagent, serverName: string): string;
}

/** A JSON string or list is also valid YAML and TOML. */
const quoteValue = (value: string | string[]): string => JSON.stringify(value).replaceAll('","', '", "');

export function renderWithFrontMatter({ name, description, instructions }: Subagent, tools?: string): string {
  const fields = [`name: ${name}`, `description: ${quoteValue(description)}`, ...(tools ? [`tools: ${tools}`] : [])];
  return `---\n${fields.join('\n')}\n---\n\n${instructions}\n`;
}

// A subagent without a tool list has every tool. Read-only subagents get no shell, because a shell can write files.
export const HOSTS: Record<HostName, SubagentHost> = {
  claude: {
    markerPaths: ['.claude', 'CLAUDE.md'],
    skillsDirectory: '.claude/skills',
    getSubagentPath: (name) => `.claude/agents/${name}.md`,
    renderSubagent: (agent, serverName) =>
      renderWithFrontMatter(
        agent,
        agent.allowedTools &&
          quoteValue(
            ['Read', 'Grep', 'Glob', ...agent.allowedTools.map((tool) => `mcp__${serverName}__${tool}`)].join(', '),
          ),
      ),
  },
  codex: {
    markerPaths: ['.codex'],
    skillsDirectory: '.agents/skills',
    getSubagentPath: (name) => `.codex/agents/${name}.toml`,
    renderSubagent: ({ name, description, instructions, allowedTools }) =>
      [
        `name = ${quoteValue(name)}`,
        `description = ${quoteValue(description)}`,
        // Codex documents this key, but some releases give a subagent its parent's sandbox regardless.
        ...(allowedTools ? ['sandbox_mode = "read-only"'] : []),
        `developer_instructions = """\n${instructions.replace(/[\\"]/g, '\\$&')}\n"""\n`,
      ].join('\n'),
  },
  copilot: {
    markerPaths: ['.github/copilot-instructions.md', '.github/agents', '.github/instructions', '.github/prompts'],
    skillsDirectory: '.github/skills',
    getSubagentPath: (name) => `.github/agents/${name}.agent.md`,
    renderSubagent: (agent, serverName) =>
      renderWithFrontMatter(
        agent,
        agent.allowedTools &&
          quoteValue(['read', 'search', ...agent.allowedTools.map((tool) => `${serverName}/${tool}`)]),
      ),
  },
};
