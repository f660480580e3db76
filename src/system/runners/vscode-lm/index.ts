import type { ChatModelProvider } from '../../../core/agent/chat';
import { createRunner } from '../common/session';

/** Process-wide, so that every run that this process owns can use the models, however it was started. */
let registeredModels: ChatModelProvider | undefined;

export function registerEditorModels(models: ChatModelProvider): void {
  registeredModels = models;
}

/** Returns the provider of VS Code's language models, or undefined outside the editor. */
export function getEditorModels(): ChatModelProvider | undefined {
  return registeredModels;
}

/** Runs VS Code's language models with Batuta's tools. */
export const vscodeLmRunner = createRunner(() => ({
  async runTurn(turn) {
    const { runModelTurn } = await import('./loop');
    return runModelTurn(turn, (await registeredModels?.()) ?? []);
  },
}));
