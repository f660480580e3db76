import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CLI_PATH, type Sandbox } from './sandbox';

/** Starts `batuta mcp <flags>` in `sandbox`, and connects the official MCP client to it. */
export async function connectMcpClient(sandbox: Sandbox, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI_PATH, 'mcp', ...flags],
      cwd: sandbox.root,
      env: sandbox.env,
    }),
  );
  async function call(name: string, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return isError ? { error: content[0].text } : JSON.parse(content[0].text);
  }
  return { client, call };
}
