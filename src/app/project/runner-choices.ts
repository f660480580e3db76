import type { RunnerConfig } from '../../core/project/config';
import { findPossiblyMissingProgram, findMissingProgram } from '../../system/runners';
import { getEditorModels } from '../../system/runners/vscode-lm';

export { findPossiblyMissingProgram };
export { registerEditorModels } from '../../system/runners/vscode-lm';

export interface RunnerChoice {
  runner: RunnerConfig;
  label: string;
  /** The runner's program is on PATH, or VS Code has a language model. */
  isAvailable: boolean;
}

const CLI_RUNNERS: Pick<RunnerChoice, 'runner' | 'label'>[] = [
  { runner: { type: 'claude' }, label: 'Claude Code' },
  { runner: { type: 'codex' }, label: 'Codex' },
  { runner: { type: 'acp', preset: 'gemini' }, label: 'Gemini CLI' },
  { runner: { type: 'acp', preset: 'opencode' }, label: 'OpenCode' },
  { runner: { type: 'acp', preset: 'copilot' }, label: 'Copilot CLI' },
];

/** Lists the runners that need no custom command. Available ones come first, led by VS Code language models. */
export async function listRunnerChoices(root: string): Promise<RunnerChoice[]> {
  const hasEditorModel = ((await getEditorModels()?.()) ?? []).length > 0;
  const editorChoice: RunnerChoice = {
    runner: { type: 'vscode-lm' },
    label: "The editor's models",
    isAvailable: hasEditorModel,
  };
  const cliChoices = CLI_RUNNERS.map((choice): RunnerChoice => ({
    ...choice,
    isAvailable: !findMissingProgram(choice.runner, root),
  }));
  const choices = hasEditorModel ? [editorChoice, ...cliChoices] : [...cliChoices, editorChoice];
  return choices.sort((left, right) => Number(right.isAvailable) - Number(left.isAvailable));
}

export { installCliCommand } from '../../system/process/cli-command';
