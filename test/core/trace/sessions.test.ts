import assert from 'node:assert/strict';
import fs from 'node:fs';
import { SecretMasker } from '../../../src/core/base/secrets';
import { computeTraceMetrics } from '../../../src/core/trace/metrics';
import { listTranscripts } from '../../../src/system/storage/transcript-list';
import { readTranscript } from '../../../src/system/storage/transcript-reader';
import { Sandbox } from '../../support/sandbox';
import { claudeRecords, createClaudeSession, createCodexRecord, toJsonLines } from '../../support/transcripts';

function readTranscriptRecords(records: unknown[], extraFiles: Record<string, string> = {}, secrets: string[] = []) {
  const sandbox = new Sandbox({ 'one.jsonl': toJsonLines(records), ...extraFiles });
  return readTranscript(
    sandbox.resolvePath('one.jsonl'),
    new SecretMasker(secrets.map((value) => ({ name: 'KEY', value }))),
  );
}

const formatSpans = ({ spans, start }) =>
  spans.map(
    (span) => `${span.lane} | ${span.name} ${(span.start - start) / 1000}-${(span.end - start) / 1000} ${span.status}`,
  );

describe('a Claude Code transcript on disk', () => {
  it('has a stage for each turn, with its calls, and a lane for a subagent', async () => {
    const trace = await readTranscriptRecords(createClaudeSession('/project'));
    assert.deepEqual(formatSpans(trace), [
      'main | turn 1: Fix the tests 0-10 succeeded',
      'main | sonnet 0-10 succeeded',
      'main | Bash 2-8 failed',
      'main | Bash 2-6 succeeded',
      'subagent 1 | subagent 1: Search the docs 3-5 succeeded',
      'subagent 1 | sonnet 3-5 succeeded',
      'main | next prompt 10-20 succeeded',
      'main | turn 2: Thanks 20-22 succeeded',
      'main | sonnet 20-22 succeeded',
    ]);
    const { usage, critical } = computeTraceMetrics(trace);
    assert.deepEqual(usage, { inputTokens: 60, cachedTokens: 400, outputTokens: 8 });
    assert.deepEqual(critical, { work: 12_000, queued: 0, waiting: 10_000 });
    assert.deepEqual(trace.notices, []);
  });

  it('finds subagents in their own files, and in chains of records', async () => {
    const createSidechainRecord = (seconds, uuid, parentUuid?) => ({
      isSidechain: true,
      uuid,
      parentUuid,
      ...(parentUuid
        ? claudeRecords.assistant(seconds, uuid, claudeRecords.text('ok'))
        : claudeRecords.user(seconds, uuid)),
    });
    const { spans } = await readTranscriptRecords(
      [
        claudeRecords.user(0, 'Go'),
        createSidechainRecord(1, 'a'),
        createSidechainRecord(1, 'b'),
        createSidechainRecord(2, 'a2', 'a'),
        createSidechainRecord(3, 'b2', 'b'),
      ],
      {
        'one/subagents/agent-x.jsonl': toJsonLines([claudeRecords.user(4, 'c', { isSidechain: true, agentId: 'x' })]),
      },
    );
    assert.deepEqual(
      spans.filter(({ stage }) => stage).map(({ name, start, end }) => `${name} ${end - start}`),
      ['turn 1: Go 0', 'subagent 1: a 1000', 'subagent 2: b 2000', 'subagent 3: c 0'],
    );
  });

  it('takes each rise of the running cost once, and does not count later work as free', async () => {
    const createTurnRecords = (turnIndex: number) => [
      claudeRecords.user(turnIndex * 10, 'Go'),
      claudeRecords.assistant(turnIndex * 10 + 1, `m${turnIndex}`, claudeRecords.text('ok')),
    ];
    const trace = await readTranscriptRecords([
      ...createTurnRecords(0),
      claudeRecords.cost(1),
      ...createTurnRecords(1),
      ...createTurnRecords(2),
      claudeRecords.cost(4),
      ...createTurnRecords(3),
    ]);
    const costs = trace.spans.filter(({ kind }) => kind === 'attempt').map(({ usage }) => usage?.costUsd);
    assert.deepEqual(costs, [1, 1.5, 1.5, undefined]);
    assert.equal(computeTraceMetrics(trace).usage?.partial, true);
    assert.match(trace.notices.join(), /shared among them/);
  });

  it('tells an interruption and a cut-off call from a new prompt', async () => {
    const trace = await readTranscriptRecords([
      claudeRecords.user(0, 'One'),
      claudeRecords.user(1, [claudeRecords.text('[Request interrupted by user]')]),
      claudeRecords.user(2, 'Injected', { isMeta: true }),
      claudeRecords.user(3, 'Two'),
      claudeRecords.assistant(4, 'm', claudeRecords.use('c', 'sleep 9')),
    ]);
    assert.deepEqual(
      trace.spans.filter(({ stage }) => stage).map(({ status }) => status),
      ['cancelled', 'interrupted'],
    );
  });

  it('skips torn lines and unknown records with a notice, and masks secrets', async () => {
    const secret = 'hunter2-hunter2';
    const records = [
      claudeRecords.user(0, `Use ${secret}`),
      { type: 'hologram' },
      { type: 'attachment' },
      '{"type":"us',
    ];
    const replies = [claudeRecords.use('c', `login ${secret}`), claudeRecords.text(secret)].map((block) =>
      claudeRecords.assistant(1, 'm', block),
    );
    const trace = await readTranscriptRecords([...records, ...replies], {}, [secret]);
    assert.deepEqual(trace.notices, [
      'Corrupted lines are left out: 1 in all.',
      'Unknown records have no span: 1 in all, such as {"type":"hologram"}',
    ]);
    assert.doesNotMatch(JSON.stringify(trace), /hunter2/);
  });
});

describe('a Codex transcript on disk', () => {
  const createTokenUsage = (requestCount: number) => ({
    input_tokens: 100 * requestCount,
    cached_input_tokens: 40 * requestCount,
    output_tokens: 5 * requestCount,
  });
  const createTokenCountEvent = (seconds: number, requestCount: number) =>
    createCodexRecord(seconds, 'event_msg', {
      type: 'token_count',
      info: { total_token_usage: createTokenUsage(requestCount), last_token_usage: createTokenUsage(1) },
    });

  for (const hasTaskEvents of [true, false])
    it(`counts each request once, ${hasTaskEvents ? 'with' : 'without'} marked tasks`, async () => {
      const createTaskEvents = (seconds: number, type: string) =>
        hasTaskEvents ? [createCodexRecord(seconds, 'event_msg', { type })] : [];
      const trace = await readTranscriptRecords([
        createCodexRecord(0, 'session_meta', { cwd: '/project' }),
        ...createTaskEvents(0, 'task_started'),
        createCodexRecord(0, 'turn_context', { model: 'gpt' }),
        createCodexRecord(0, 'response_item', {
          type: 'message',
          role: 'user',
          content: [{ text: '<environment_context>' }],
        }),
        createCodexRecord(0, 'event_msg', { type: 'user_message', message: 'Build it' }),
        createCodexRecord(1, 'response_item', {
          type: 'function_call',
          call_id: 'c',
          name: 'shell',
          arguments: '{"command":["make","all"]}',
        }),
        createCodexRecord(3, 'response_item', {
          type: 'function_call_output',
          call_id: 'c',
          output: 'Process exited with code 2\nOutput:',
        }),
        createTokenCountEvent(3, 1),
        createTokenCountEvent(3, 1),
        createCodexRecord(4, 'event_msg', { type: 'agent_message', message: 'It failed.' }),
        createTokenCountEvent(4, 2),
        ...createTaskEvents(4, 'task_complete'),
      ]);
      assert.deepEqual(formatSpans(trace), [
        'main | turn 1: Build it 0-4 succeeded',
        'main | gpt 0-4 succeeded',
        'main | shell 1-3 failed',
      ]);
      assert.equal(trace.spans[2].detail, 'make all');
      assert.deepEqual(computeTraceMetrics(trace).usage, { inputTokens: 120, cachedTokens: 80, outputTokens: 10 });
    });
});

describe('files that are offered as transcripts', () => {
  it('refuses what is none, what has no turn, and what is too large', async () => {
    await assert.rejects(
      readTranscriptRecords(['# Notes', { type: 'run' }]),
      /is not a Claude Code or Codex transcript/,
    );
    await assert.rejects(readTranscriptRecords([createCodexRecord(0, 'session_meta', {})]), {
      code: 'transcript-empty',
    });
    const oversizedPath = new Sandbox({ 'huge.jsonl': '' }).resolvePath('huge.jsonl');
    fs.truncateSync(oversizedPath, 257 * 2 ** 20);
    await assert.rejects(readTranscript(oversizedPath, new SecretMasker()), /limit of 256 MiB/);
  });

  it("lists only this project's, newest first", async () => {
    const sandbox = new Sandbox();
    const slug = sandbox.root.replace(/[^a-zA-Z0-9]/g, '-');
    const createRollout = (cwd: string) =>
      toJsonLines([
        createCodexRecord(0, 'session_meta', { cwd }),
        createCodexRecord(0, 'event_msg', { type: 'user_message', message: 'Build' }),
      ]);
    const files = {
      [`claude/projects/${slug}/a.jsonl`]: toJsonLines(createClaudeSession(sandbox.root, 'Here')),
      'codex/sessions/2026/01/01/b.jsonl': createRollout(sandbox.root),
      [`claude/projects/${slug}-src/c.jsonl`]: toJsonLines(createClaudeSession(sandbox.resolvePath('src'), 'Below')),
      [`claude/projects/${slug}-2/d.jsonl`]: toJsonLines(createClaudeSession(`${sandbox.root}-2`, 'Beside')),
      'codex/sessions/2026/01/01/e.jsonl': createRollout(sandbox.temporaryDirectory),
    };
    sandbox.write(files);
    Object.keys(files).forEach((file, i) => fs.utimesSync(sandbox.resolvePath(file), i + 1, i + 1));
    const env = { CLAUDE_CONFIG_DIR: sandbox.resolvePath('claude'), CODEX_HOME: sandbox.resolvePath('codex') };
    const transcripts = await listTranscripts(sandbox.root, new SecretMasker(), env);
    assert.deepEqual(
      transcripts.map(({ title }) => title),
      ['claude: Below', 'codex: Build', 'claude: Here'],
    );
  });
});
