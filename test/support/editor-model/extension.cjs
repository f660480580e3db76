// A language model provider whose every reply comes from the test, through `../editor-model.ts`.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- VS Code loads it as CommonJS
const vscode = require('vscode');

const MODEL = { id: 'scripted', name: 'Scripted', family: 'scripted', version: '1', isUserSelectable: true };
const LIMITS = { maxInputTokens: 20_000, maxOutputTokens: 10_000, capabilities: { toolCalling: true } };

async function postToTest(path, body, signal) {
  const options = { method: 'POST', body: JSON.stringify(body), signal };
  return (await fetch(process.env.SCRIPTED_MODEL + path, options)).json();
}

const extractText = (parts) => parts.map(({ value }) => (typeof value === 'string' ? value : '')).join('');

async function provideLanguageModelChatResponse(_model, messages, { tools = [] }, progress, token) {
  const abortController = new AbortController();
  token.onCancellationRequested(() => abortController.abort());
  const parts = messages.flatMap(({ content }) => content);
  const results = parts.filter((part) => part instanceof vscode.LanguageModelToolResultPart);
  const request = {
    prompt: messages.map(({ content }) => extractText(content)).join('\n'),
    tools: tools.map(({ name }) => name),
    results: results.map(({ content }) => extractText(content)),
  };
  for (const { text, tool, input, error, code } of await postToTest('/reply', request, abortController.signal)) {
    if (error !== undefined) throw code ? vscode.LanguageModelError[code](error) : new Error(error);
    progress.report(
      tool === undefined
        ? new vscode.LanguageModelTextPart(text)
        : new vscode.LanguageModelToolCallPart(crypto.randomUUID(), tool, input),
    );
  }
}

exports.activate = ({ subscriptions }) => {
  subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider('scripted', {
      provideLanguageModelChatInformation: () => [{ ...MODEL, ...LIMITS }],
      provideLanguageModelChatResponse,
      provideTokenCount: async (_model, text) =>
        Math.ceil((typeof text === 'string' ? text : extractText(text.content)).length / 4),
    }),
    // The chat has no model until one is selected.
    vscode.commands.registerCommand('scripted.chat', async () => {
      await vscode.lm.selectChatModels({ vendor: 'scripted' });
      const options = { query: await postToTest('/query', {}), modelSelector: { vendor: 'scripted' } };
      await vscode.commands.executeCommand('workbench.action.chat.open', options);
    }),
  );
};
