import { extractText, TOKEN_COUNTS, type WireFormat } from './wire';

interface RequestBody {
  contents: { role: string; parts: { text?: string; functionResponse?: object }[] }[];
  tools?: { functionDeclarations?: { name: string }[] }[];
}

/** Google's Gemini API. */
export const google: WireFormat<RequestBody> = {
  path: ':streamGenerateContent',

  read({ contents, tools = [] }, url) {
    const userParts = contents.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts);
    return {
      model: /models\/(.*):/.exec(url)![1],
      prompt: extractText(userParts),
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
      results: userParts.flatMap(({ functionResponse }) =>
        functionResponse ? [JSON.stringify(functionResponse)] : [],
      ),
      turn: contents.filter(({ role }) => role === 'model').length,
    };
  },

  stream(answer) {
    const part = 'text' in answer ? answer : { functionCall: { name: answer.tool, args: answer.input } };
    const promptTokenCount = TOKEN_COUNTS.fresh + TOKEN_COUNTS.cacheWrite + TOKEN_COUNTS.cacheRead;
    const usageMetadata = {
      promptTokenCount,
      cachedContentTokenCount: TOKEN_COUNTS.cacheRead,
      candidatesTokenCount: TOKEN_COUNTS.output,
      totalTokenCount: promptTokenCount + TOKEN_COUNTS.output,
    };
    return [
      { candidates: [{ index: 0, finishReason: 'STOP', content: { role: 'model', parts: [part] } }], usageMetadata },
    ];
  },
};
