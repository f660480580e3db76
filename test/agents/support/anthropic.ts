import { type Content, extractText, TOKEN_COUNTS, type WireFormat } from './wire';

interface RequestBody {
  model: string;
  messages: { role: string; content: Content<{ type: string; content?: Content }> }[];
  tools?: { name: string; input_schema: object }[];
}

/** The tool through which Claude asks the model for a structured reply. */
export const REPLY_TOOL = 'StructuredOutput';

/** Anthropic's Messages API. */
export const anthropic: WireFormat<RequestBody> = {
  path: '/v1/messages',

  read({ model, messages, tools = [] }) {
    const userContents = messages.filter(({ role }) => role === 'user').map(({ content }) => content);
    const blocks = userContents.flatMap((content) => (typeof content === 'string' ? [] : content));
    return {
      model,
      prompt: userContents.map(extractText).join('\n'),
      tools: tools.map(({ name }) => name),
      results: blocks.filter(({ type }) => type === 'tool_result').map(({ content }) => extractText(content)),
      turn: messages.filter(({ role }) => role === 'assistant').length,
      schema: tools.find(({ name }) => name === REPLY_TOOL)?.input_schema,
    };
  },

  stream(answer, id, { model }) {
    const [block, delta, stop_reason] =
      'text' in answer
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: answer.text }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: answer.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) },
            'tool_use',
          ];
    // Cached tokens are counted beside the input. The output count is final only at the end.
    const usage = {
      input_tokens: TOKEN_COUNTS.fresh,
      cache_creation_input_tokens: TOKEN_COUNTS.cacheWrite,
      cache_read_input_tokens: TOKEN_COUNTS.cacheRead,
      output_tokens: 1,
    };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: TOKEN_COUNTS.output } },
      { type: 'message_stop' },
    ];
  },
};
