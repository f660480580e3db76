import { proxy } from 'comlink';
import * as vscode from 'vscode';
import { Board } from '../../../app/board/board';
import { getCardNumber } from '../../../core/board/card';
import type { Project } from '../../../core/project/project';
import type { BoardRequest } from '../../../protocol/board';
import { openChanges } from '../../common/diff-editor';
import { requireTrust } from '../../common/messages';
import type { EngineClient } from '../../common/worker-client';
import type { CardPrompter, CardRequestResult } from '../../workers/card-requests';

/** Executes `request` for the board page or for a command, which differ only in `prompter`. */
export async function executeBoardRequest(
  engine: EngineClient,
  project: Project,
  request: BoardRequest,
  prompter: CardPrompter,
): Promise<CardRequestResult> {
  if (!['save', 'note', 'resolve'].includes(request.type)) requireTrust();
  if (request.type === 'openChanges') {
    await showChanges(new Board(project), request.card, request.path);
    return { cards: [] };
  }
  const result = await engine.getService(project).executeCardRequest(request, proxy(prompter));
  // Completes a step of the walkthrough.
  if (request.type === 'save') void vscode.commands.executeCommand('setContext', 'batuta.hasWrittenCard', true);
  if (result.brief !== undefined) await vscode.env.clipboard.writeText(result.brief);
  return result;
}

async function showChanges(board: Board, card: string, selectedPath: string | undefined): Promise<void> {
  const [{ repository }, { id, submission }] = [board.store, board.getCard(card)];
  if (!submission?.trees || !repository) return;
  // A side that lacks the file is served as empty.
  const files = submission.files
    .filter(({ path }) => selectedPath === undefined || path === selectedPath)
    .map(({ path }) => ({ path, status: 'modified' as const }));
  await openChanges(vscode.l10n.t('{0}: changes', getCardNumber(id)), {
    repositoryRoot: repository.top,
    ...submission.trees,
    files,
  });
}
