import { findStrictSchemaErrors } from './strict-schema';
import { type ModelResponse, type Content, extractText, TOKEN_COUNTS, type WireFormat } from './wire';

interface Tool {
  type: string;
  name?: string;
  /** A namespace's members. */
  tools?: Tool[];
}

interface RequestBody {
  model: string;
  input: { type: string; role?: string; content?: Content; output?: Content; tools?: Tool[] }[];
  tools?: Tool[];
  text?: { format?: { strict?: boolean; schema: object } };
}

/** OpenAI's Responses API. */
export const openai: WireFormat<RequestBody> = {
  path: '/v1/responses',

  read: ({ model, input, tools = [], text }) => ({
    model,
    prompt: input.flatMap(({ role, content }) => (role === 'user' ? extractText(content) : [])).join('\n'),
    tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(listToolNames),
    results: input.filter(({ type }) => type.endsWith('_call_output')).map(({ output }) => extractText(output)),
    turn: input.filter(({ type, role }) => role === 'assistant' || type.endsWith('_call')).length,
    schema: text?.format?.schema,
  }),

  findRequestError: ({ text }) => (text?.format?.strict ? findStrictSchemaErrors(text.format.schema)[0] : undefined),

  stream(answer, id) {
    // Cached tokens are counted within the input.
    const input_tokens = TOKEN_COUNTS.fresh + TOKEN_COUNTS.cacheWrite + TOKEN_COUNTS.cacheRead;
    const usage = {
      input_tokens,
      input_tokens_details: { cached_tokens: TOKEN_COUNTS.cacheRead, cache_write_tokens: TOKEN_COUNTS.cacheWrite },
      output_tokens: TOKEN_COUNTS.output,
      total_tokens: input_tokens + TOKEN_COUNTS.output,
    };
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', item: { id: `item_${id}`, ...toOutputItem(answer, `call_${id}`) } },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ];
  },
};

function listToolNames({ type, name, tools }: Tool): string[] {
  return tools?.flatMap(listToolNames) ?? [name ?? type];
}

function toOutputItem(answer: ModelResponse, call_id: string): object {
  if ('text' in answer) {
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer.text }] };
  }
  const { tool: name, input } = answer;
  return typeof input === 'string'
    ? { type: 'custom_tool_call', call_id, name, input }
    : { type: 'function_call', call_id, name, arguments: JSON.stringify(input) };
}
