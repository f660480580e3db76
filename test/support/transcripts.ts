const START_TIME_MS = Date.UTC(2026, 0, 1);
const formatTimestamp = (seconds: number) => new Date(START_TIME_MS + seconds * 1000).toISOString();

export const toJsonLines = (records: unknown[]) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

/** Builders of Claude Code transcript records. `at` is in seconds. Every message has the same token usage. */
export const claudeRecords = {
  user: (at: number, content: unknown, extraFields = {}) => ({
    type: 'user',
    timestamp: formatTimestamp(at),
    message: { content },
    ...extraFields,
  }),
  assistant: (at: number, id: string, block: object, extraFields = {}) => ({
    type: 'assistant',
    timestamp: formatTimestamp(at),
    message: {
      id,
      model: 'sonnet',
      content: [block],
      usage: { input_tokens: 10, cache_creation_input_tokens: 5, cache_read_input_tokens: 100, output_tokens: 2 },
    },
    ...extraFields,
  }),
  text: (text: string) => ({ type: 'text', text }),
  use: (id: string, command: string) => ({ type: 'tool_use', id, name: 'Bash', input: { command } }),
  result: (id: string, is_error = false) => [{ type: 'tool_result', tool_use_id: id, is_error }],
  cost: (totalCostUSD: number) => ({ type: 'cost-state', totalCostUSD }),
};

export const createCodexRecord = (at: number, type: string, payload: object) => ({
  timestamp: formatTimestamp(at),
  type,
  payload,
});

/** Returns the records of two turns with an idle gap. The first turn has a failed tool call and a subagent. */
export function createClaudeSession(cwd: string, prompt = 'Fix the tests') {
  const sidechainFields = { isSidechain: true, agentId: 'a1' };
  return [
    claudeRecords.user(0, prompt, { cwd }),
    claudeRecords.assistant(1, 'm1', claudeRecords.text('Looking.')),
    claudeRecords.assistant(2, 'm1', claudeRecords.use('c1', 'npm test')),
    claudeRecords.assistant(2, 'm1', claudeRecords.use('c2', 'npm run lint')),
    claudeRecords.user(3, 'Search the docs', sidechainFields),
    claudeRecords.assistant(5, 's1', claudeRecords.text('Nothing there.'), sidechainFields),
    claudeRecords.user(6, claudeRecords.result('c2')),
    claudeRecords.user(8, claudeRecords.result('c1', true)),
    claudeRecords.assistant(10, 'm2', claudeRecords.text('Fixed.')),
    claudeRecords.user(20, 'Thanks'),
    claudeRecords.assistant(22, 'm3', claudeRecords.text('Welcome.')),
  ];
}
