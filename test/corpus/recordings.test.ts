import assert from 'node:assert/strict';
import fs from 'node:fs';
import { ClaudeStreamParser } from '../../src/core/agent/claude';
import { CodexStreamParser } from '../../src/core/agent/codex';
import { parseReply } from '../../src/core/agent/reply';
import type { AgentActivity } from '../../src/core/journal/entry';
import { resolveCorpusPath } from '../support/corpus';

interface ReplayResult {
  ending: unknown;
  activity: string[];
}

function replayRecording(name: string): ReplayResult {
  const activity: string[] = [];
  const Parser = name.startsWith('claude') ? ClaudeStreamParser : CodexStreamParser;
  const parser = new Parser({ onActivity: (event) => activity.push(formatActivity(event)), logText: () => undefined });
  const recording = fs.readFileSync(resolveCorpusPath('recordings', 'cli', `${name}.jsonl`), 'utf8');
  for (const line of recording.trim().split('\n')) parser.read(JSON.parse(line));
  return { ending: parser.end(), activity };
}

function formatActivity(activity: AgentActivity): string {
  if (activity.type === 'toolEnded') return activity.failed ? 'failed' : 'ended';
  if (activity.type !== 'usage') return `${activity.type} ${activity.name} ${activity.detail}`.trim();
  const { inputTokens, cachedTokens, outputTokens, costUsd } = activity.usage;
  return `${inputTokens} in, ${cachedTokens} cached, ${outputTokens} out, $${costUsd?.toFixed(4) ?? '?'}`;
}

const createResult = (ending: unknown, ...activity: string[]): ReplayResult => ({ ending, activity });
const DONE = { value: 'Done.' };
const WRITE_CALL = 'Write /workspace/hello.txt';
const CLAUDE_USAGE = { once: '100 in, 0 cached, 20 out, $0.0008', twice: '200 in, 0 cached, 40 out, $0.0016' };
const CODEX_USAGE = { once: '100 in, 0 cached, 20 out, $?', twice: '200 in, 0 cached, 40 out, $?' };

const EXPECTED_RESULTS: Record<string, ReplayResult> = {
  'claude-api-error': createResult({ error: 'API Error: 400 mock refusal' }, '0 in, 0 cached, 0 out, $0.0000'),
  'claude-denied': createResult(DONE, `tool ${WRITE_CALL}`, `denied ${WRITE_CALL}`, 'failed', CLAUDE_USAGE.twice),
  'claude-max-turns': createResult(
    { error: 'Reached maximum number of turns (1)' },
    `tool ${WRITE_CALL}`,
    'ended',
    CLAUDE_USAGE.once,
  ),
  'claude-mcp': createResult(DONE, 'tool mcp__flow__ping', 'ended', CLAUDE_USAGE.twice),
  // The usage of a resumed conversation includes its earlier runs. The runners never resume a conversation.
  'claude-resume': createResult({ value: 'history seen' }, '300 in, 0 cached, 60 out, $0.0024'),
  'claude-schema': createResult({ value: { verdict: 'pass' } }, CLAUDE_USAGE.once),
  'claude-schema-ignored': createResult({ value: 'not json' }, CLAUDE_USAGE.twice),
  'claude-write': createResult(DONE, `tool ${WRITE_CALL}`, 'ended', CLAUDE_USAGE.twice),
  'codex-api-error': createResult({ error: 'mock refusal' }),
  // Codex prints no event for a command that its sandbox stopped.
  'codex-denied': createResult(DONE, CODEX_USAGE.twice),
  'codex-mcp': createResult(DONE, 'tool flow.ping', 'ended', CODEX_USAGE.twice),
  'codex-resume': createResult({ value: 'history seen' }, '300 in, 0 cached, 60 out, $?'),
  'codex-schema': createResult({ value: '{"verdict":"pass"}' }, CODEX_USAGE.once),
  'codex-write': createResult(DONE, "tool Shell /bin/bash -lc 'echo hello > hello.txt'", 'ended', CODEX_USAGE.twice),
};

describe('recordings of the real agent CLIs', () => {
  it('are all covered here', () => {
    const files = fs.readdirSync(resolveCorpusPath('recordings', 'cli'));
    const names = files.flatMap((file) => /^((?:claude|codex)-.*)\.jsonl$/.exec(file)?.[1] ?? []);
    assert.deepEqual(names.sort(), Object.keys(EXPECTED_RESULTS).sort());
  });

  for (const [name, expected] of Object.entries(EXPECTED_RESULTS)) {
    it(name, () => assert.deepEqual(replayRecording(name), expected));
  }

  it('do not count as done, since none ends with our reply', () => {
    const finalMessages = Object.keys(EXPECTED_RESULTS).flatMap(
      (name) => (replayRecording(name).ending as { value?: unknown }).value ?? [],
    );
    assert.equal(finalMessages.length, 11);
    for (const message of finalMessages) assert.ok('error' in parseReply(message), JSON.stringify(message));
  });
});
