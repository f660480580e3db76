// Runs the workflow "main" as the editor does, with a stub model that replies immediately.
import { openProject } from '../../src/app/project/open';
import { registerEditorModels } from '../../src/app/project/runner-choices';
import { startRun } from '../../src/app/runs/start';
import { loadWorkflow } from '../../src/app/workflows/load';
import type { ChatModel } from '../../src/core/agent/chat';

const model: ChatModel = {
  name: 'Instant',
  aliases: ['instant'],
  maxInputTokens: 100_000,
  count: (text) => Promise.resolve(text.length >> 2),
  send: () => Promise.resolve({ text: '{"status":"done"}', calls: [] }),
};
registerEditorModels(() => Promise.resolve([model]));
void startRun(loadWorkflow(openProject(process.cwd()), '.aios-core/workflows/main.yaml'), { inputs: {} }).then(
  ({ id }) => console.log(id),
);
