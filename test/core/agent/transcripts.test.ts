import assert from 'node:assert/strict';
import { ClaudeStreamParser } from '../../../src/core/agent/claude';
import { CodexStreamParser } from '../../../src/core/agent/codex';
import { parseReply } from '../../../src/core/agent/reply';
import type { AgentStreamListener, AgentStreamParser } from '../../../src/core/agent/stream-parser';
import type { AgentActivity } from '../../../src/core/journal/entry';

function createEventParser(ParserClass: new (listener: AgentStreamListener) => AgentStreamParser) {
  return (...events: unknown[]) => {
    const activityEvents: AgentActivity[] = [];
    const loggedLines: string[] = [];
    const streamParser = new ParserClass({
      onActivity: (activityEvent) => activityEvents.push(activityEvent),
      logText: (text) => loggedLines.push(text),
    });
    for (const event of events) streamParser.read(event);
    const turnResult = streamParser.end();
    const usage = activityEvents.flatMap((activityEvent) =>
      activityEvent.type === 'usage' ? activityEvent.usage : [],
    );
    return {
      ending: turnResult,
      said: loggedLines,
      usage,
      calls: activityEvents.filter(({ type }) => type !== 'usage'),
    };
  };
}

const UNKNOWN_EVENTS = [
  null,
  7,
  'text',
  [],
  {},
  { type: 'from_a_later_release' },
  { type: 'user' },
  { type: 'item.completed' },
];

describe("Claude's events", () => {
  const parseEvents = createEventParser(ClaudeStreamParser);
  const createAssistantEvent = (block: object, messageFields = {}) => ({
    type: 'assistant',
    message: { content: [block], ...messageFields },
  });
  const createToolUse = (id: string, name: string, input: object) =>
    createAssistantEvent({ type: 'tool_use', id, name, input });
  const createToolResult = (tool_use_id: string, is_error?: boolean) => ({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id, is_error }] },
  });
  const createResultEvent = (fields = {}) => ({
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: 'Bye',
    ...fields,
  });
  const usage = { input_tokens: 5, cache_creation_input_tokens: 30, cache_read_input_tokens: 900, output_tokens: 2 };

  it('end with the structured reply, else with the last text', () => {
    assert.deepEqual(parseEvents(createResultEvent({ structured_output: { status: 'done' } })).ending, {
      value: { status: 'done' },
    });
    assert.deepEqual(parseEvents(createResultEvent()).ending, { value: 'Bye' });
  });

  it('end in an error whatever the subtype says', () => {
    const parseFailure = (fields: object) =>
      parseEvents(createResultEvent({ is_error: true, result: undefined, ...fields })).ending;
    assert.deepEqual(parseFailure({ result: 'API Error: 529' }), { error: 'API Error: 529' });
    assert.deepEqual(parseFailure({ errors: ['Over budget.', 'Stopped.'] }), { error: 'Over budget. Stopped.' });
    assert.deepEqual(parseFailure({ subtype: 'error_max_turns' }), { error: 'error_max_turns' });
  });

  it('pair each tool call with its end, and leave out the reply tool', () => {
    const { calls } = parseEvents(
      createToolUse('a', 'Bash', { description: 'Test', command: 'npm\n  test' }),
      createToolUse('b', 'Read', { file_path: 'a.js' }),
      createToolResult('b'),
      createToolResult('a', true),
      createToolUse('c', 'StructuredOutput', { status: 'done' }),
      createToolResult('c'),
    );
    assert.deepEqual(calls, [
      { type: 'tool', call: 'a', name: 'Bash', detail: 'npm test' },
      { type: 'tool', call: 'b', name: 'Read', detail: 'a.js' },
      { type: 'toolEnded', call: 'b', failed: false },
      { type: 'toolEnded', call: 'a', failed: true },
    ]);
  });

  it('tell each denial once, with or without a result', () => {
    const listDenials = (...events: object[]) => parseEvents(...events).calls.filter(({ type }) => type === 'denied');
    const pushDenial = { type: 'denied', name: 'Bash', detail: 'git push' };
    const streamedEvents = [
      createToolUse('a', 'Bash', { command: 'git push' }),
      { type: 'system', subtype: 'permission_denied', tool_use_id: 'a' },
    ];
    const permission_denials = [
      { tool_use_id: 'a', tool_name: 'Bash', tool_input: { command: 'git push' } },
      { tool_use_id: 'b', tool_name: 'Edit', tool_input: { file_path: 'a.js' } },
    ];
    assert.deepEqual(listDenials(...streamedEvents), [pushDenial]);
    assert.deepEqual(listDenials(...streamedEvents, createResultEvent({ permission_denials })), [
      pushDenial,
      { type: 'denied', name: 'Edit', detail: 'a.js' },
    ]);
  });

  it('count cache writes as input, and cache reads beside it', () => {
    assert.deepEqual(parseEvents(createResultEvent({ usage, total_cost_usd: 0.25 })).usage, [
      { inputTokens: 35, cachedTokens: 900, outputTokens: 2, costUsd: 0.25 },
    ]);
  });

  it("add up every model's tokens, which covers subagents", () => {
    const modelUsage = { inputTokens: 10, cacheCreationInputTokens: 1, cacheReadInputTokens: 200, outputTokens: 3 };
    assert.deepEqual(
      parseEvents(createResultEvent({ usage, modelUsage: { large: modelUsage, small: modelUsage }, total_cost_usd: 1 }))
        .usage,
      [{ inputTokens: 22, cachedTokens: 400, outputTokens: 6, costUsd: 1 }],
    );
  });

  it('that stop short have no ending, and count each message once, at an unknown cost', () => {
    const parseResult = parseEvents(
      ...['m1', 'm1', 'm2'].map((id) => createAssistantEvent({ type: 'text', text: id }, { id, usage })),
    );
    assert.equal(parseResult.ending, undefined);
    assert.deepEqual(parseResult.usage, [{ inputTokens: 70, cachedTokens: 1800, outputTokens: 4, costUsd: undefined }]);
  });

  it('are passed over when unknown or malformed', () => {
    const blocks = [{ type: 'thinking' }, { type: 'text', text: 'Reading' }].map((block) =>
      createAssistantEvent(block),
    );
    assert.deepEqual(
      parseEvents(...UNKNOWN_EVENTS, ...blocks, createResultEvent({ modelUsage: 'none', permission_denials: null })),
      {
        ending: { value: 'Bye' },
        said: ['Reading'],
        usage: [],
        calls: [],
      },
    );
  });
});

describe("Codex's events", () => {
  const parseEvents = createEventParser(CodexStreamParser);
  const createItemStarted = (item: object) => ({ type: 'item.started', item });
  const createItemCompleted = (item: object) => ({ type: 'item.completed', item });
  const createMessageEvent = (text: string) => createItemCompleted({ id: text, type: 'agent_message', text });
  const TURN_COMPLETED = {
    type: 'turn.completed',
    usage: { input_tokens: 1000, cached_input_tokens: 900, output_tokens: 2 },
  };

  it('end with the last message, once the turn is complete', () => {
    const reasoningEvent = createItemCompleted({ id: 'r', type: 'reasoning', text: 'Hmm' });
    assert.deepEqual(
      parseEvents(createMessageEvent('First'), createMessageEvent('Last'), reasoningEvent, TURN_COMPLETED).ending,
      { value: 'Last' },
    );
    assert.equal(parseEvents(createMessageEvent('Last')).ending, undefined);
  });

  it('count cached tokens within the input, and no cost', () => {
    assert.deepEqual(parseEvents(TURN_COMPLETED).usage, [{ inputTokens: 100, cachedTokens: 900, outputTokens: 2 }]);
  });

  it("end in an error when the turn fails, in the API's own words", () => {
    const parseFailure = (message: string) => parseEvents({ type: 'turn.failed', error: { message } }).ending;
    assert.deepEqual(parseFailure('{"error":{"message":"No such model","code":400}}'), { error: 'No such model' });
    for (const rawMessage of ['stream closed', '{"detail":"Expired"}'])
      assert.deepEqual(parseFailure(rawMessage), { error: rawMessage });
  });

  it('only log an error that the turn survives', () => {
    const warnings = [
      createItemCompleted({ id: 'w', type: 'error', message: 'Old model' }),
      { type: 'error', message: 'Retry' },
    ];
    const { ending: turnResult, said: loggedLines } = parseEvents(
      ...warnings,
      createMessageEvent('Bye'),
      TURN_COMPLETED,
    );
    assert.deepEqual([turnResult, loggedLines], [{ value: 'Bye' }, ['Old model', 'Retry', 'Bye']]);
  });

  it('tell each call once, also one that is reported only when over', () => {
    const shellItem = { id: 'a', type: 'command_execution', command: 'npm test' };
    const { calls, said: loggedLines } = parseEvents(
      createItemStarted({ ...shellItem, status: 'in_progress' }),
      createItemCompleted({ ...shellItem, status: 'failed', aggregated_output: '1 failing' }),
      createItemCompleted({
        id: 'b',
        type: 'file_change',
        changes: [{ path: 'a.js' }, { path: 'b.js' }],
        status: 'completed',
      }),
    );
    assert.deepEqual(calls, [
      { type: 'tool', call: 'a', name: 'Shell', detail: 'npm test' },
      { type: 'toolEnded', call: 'a', failed: true },
      { type: 'tool', call: 'b', name: 'Edit', detail: 'a.js, b.js' },
      { type: 'toolEnded', call: 'b', failed: false },
    ]);
    assert.deepEqual(loggedLines, ['1 failing']);
  });

  it('tell a declined command as a denial', () => {
    const { calls } = parseEvents(
      createItemCompleted({ id: 'a', type: 'command_execution', command: 'git push', status: 'declined' }),
    );
    assert.deepEqual(calls.at(-1), { type: 'denied', name: 'Shell', detail: 'git push' });
  });

  it('are passed over when unknown or malformed', () => {
    const unknownEvent = createItemCompleted({ id: 'a', type: 'todo_list' });
    assert.deepEqual(parseEvents(...UNKNOWN_EVENTS, unknownEvent), {
      ending: undefined,
      said: [],
      usage: [],
      calls: [],
    });
  });
});

describe("an agent's reply", () => {
  const reply = { status: 'done', summary: 'Used ``` twice', outputs: { count: 0, plan: [{ a: null }] } };

  it('may be an object, JSON text, or JSON in a fence', () => {
    const text = JSON.stringify(reply);
    for (const rawReply of [reply, text, `\n\`\`\`json\n${text}\n\`\`\`\n`, `\`\`\`\r\n${text}\r\n\`\`\``]) {
      assert.deepEqual(parseReply(rawReply), { value: reply });
    }
  });

  it('needs only a status', () => {
    for (const rawReply of [{ status: 'blocked' }, { status: 'blocked', outputs: null }]) {
      assert.deepEqual(parseReply(rawReply), { value: { status: 'blocked', summary: '', outputs: {} } });
    }
  });

  it('is refused, and quoted in short, when it is not JSON', () => {
    const createParseError = (quotedReply: string) => ({
      error: `The agent did not end with a JSON reply. It said: ${quotedReply}`,
    });
    assert.deepEqual(parseReply(''), createParseError('""'));
    assert.deepEqual(parseReply('Sure: {"status":"done"}'), createParseError('"Sure: {\\"status\\":\\"done\\"}"'));
    assert.deepEqual(parseReply('a secret '.repeat(500)), createParseError(`"${'a secret '.repeat(33)}a …"`));
  });

  it('is refused, with the field at fault, when it has the wrong shape', () => {
    const invalidCases: [unknown, string][] = [
      ['[]', 'it must be an object'],
      [{ status: 'success' }, 'status must be one of done, failed, blocked, question'],
      [{ status: 'done', summary: 3 }, 'summary must be text'],
      [{ status: 'done', outputs: [] }, 'outputs must be an object'],
    ];
    for (const [rawReply, expectedReason] of invalidCases) {
      assert.deepEqual(parseReply(rawReply), { error: `The agent's reply is not valid: ${expectedReason}.` });
    }
  });
});
