import { type Content, extractText, TOKEN_COUNTS, type WireFormat } from './wire';

interface RequestBody {
  model: string;
  messages: { role: string; content?: Content }[];
  tools?: { function?: { name: string } }[];
}

/** OpenAI's Chat Completions API. */
export const chatCompletions: WireFormat<RequestBody> = {
  path: '/v1/chat/completions',

  read({ model, messages, tools = [] }) {
    const listTexts = (expectedRole: string) =>
      messages.filter(({ role }) => role === expectedRole).map(({ content }) => extractText(content ?? ''));
    return {
      model,
      prompt: listTexts('user').join('\n'),
      tools: tools.flatMap((tool) => tool.function?.name ?? []),
      results: listTexts('tool'),
      turn: listTexts('assistant').length,
    };
  },

  stream(answer, id, { model }) {
    const call = 'tool' in answer && { name: answer.tool, arguments: JSON.stringify(answer.input) };
    const messageDelta =
      'text' in answer
        ? { content: answer.text }
        : { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: call }] };
    const prompt_tokens = TOKEN_COUNTS.fresh + TOKEN_COUNTS.cacheWrite + TOKEN_COUNTS.cacheRead;
    const usage = {
      prompt_tokens,
      completion_tokens: TOKEN_COUNTS.output,
      total_tokens: prompt_tokens + TOKEN_COUNTS.output,
      prompt_tokens_details: { cached_tokens: TOKEN_COUNTS.cacheRead },
    };
    const chunk = { id: `chat_${id}`, object: 'chat.completion.chunk', created: 1, model };
    return [
      { ...chunk, choices: [{ index: 0, delta: { role: 'assistant', ...messageDelta }, finish_reason: null }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }], usage },
    ];
  },
};
