import type { ChatModel } from '../../core/agent/chat';
import type { Card } from '../../core/board/card';
import type { ResumePreview } from '../../core/engine/resume';
import type { RawInputs } from '../../core/journal/entry';
import type { RunReport } from '../../core/journal/report';
import type { RunInput } from '../../core/plan/plan';

/** Identifies a run by its project's root directory and its id. */
export interface RunRef {
  root: string;
  id: string;
}

export interface RunEndEvent extends Pick<RunReport, 'status' | 'workflow' | 'error' | 'changed'> {
  failedStageKey?: string;
  card?: Card;
}

/** The callbacks from the engine worker to the extension host: dialogs, notifications and language models. */
export interface EngineHost {
  askInputs(root: string, missingInputs: RunInput[]): Promise<RawInputs>;
  confirmPermissions(changes: string[]): Promise<boolean>;
  confirmResume(preview: ResumePreview): Promise<boolean>;
  logWarning(line: string): void;
  /** Opens the diagram of `workflowFile`, which is undefined for a card's run. */
  onRunStarted(run: RunRef, workflowFile?: string): void;
  onRunEnded(run: RunRef, event: RunEndEvent): void;
  onRunError(run: RunRef, error: unknown): Promise<void>;
  onCardStartFailed(cardId: string, errorMessage: string): void;
  listModels(): Promise<Omit<ChatModel, 'count' | 'send'>[]>;
  countTokens(modelAliases: string[], text: string): Promise<number>;
  sendChatRequest(modelAliases: string[], ...args: Parameters<ChatModel['send']>): ReturnType<ChatModel['send']>;
}
