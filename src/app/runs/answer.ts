import { setTimeout as sleep } from 'node:timers/promises';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import type { PendingRequest } from '../../core/journal/input-request';
import { getStageId } from '../../core/journal/entry';
import type { LiveRun } from '../../core/engine/run-executor';
import type { UserPrompter } from '../project/user-prompts';
import { createPromptExpiredError, type ResumeRequest, resumeRun } from './resume';
import { openRun, type StoredRun } from './stored-run';
import { listPendingRequests } from '../../core/journal/summarize';

const ANSWER_TIMEOUT_MS = 15_000;

/** Lists the run's pending input requests, or only those of `stageIdOrKey`. Throws if there is none. */
export function requirePendingRequests(
  { view, directory, status }: StoredRun,
  stageIdOrKey?: string,
): PendingRequest[] {
  const allRequests = listPendingRequests(view, status);
  if (allRequests.length === 0) throw new OperationError('no-pending-prompt', { runId: directory.id });
  const matchingRequests = allRequests.filter(
    ({ key }) => stageIdOrKey === undefined || stageIdOrKey === key || stageIdOrKey === getStageId(key),
  );
  if (matchingRequests.length > 0) return matchingRequests;
  throw new OperationError('stage-not-waiting', {
    name: stageIdOrKey ?? '',
    candidates: allRequests.map(({ key }) => key),
  });
}

/**
 * Prompts the user for an answer to `pendingRequest`. Returns `sent` if the run's owner received it, `later` if the
 * user postponed it, and otherwise the run, resumed in this process.
 */
export async function answerRun(
  project: Project,
  runId: string,
  pendingRequest: PendingRequest,
  prompter: UserPrompter,
  resumeRequest: ResumeRequest,
): Promise<LiveRun | 'sent' | 'later'> {
  const answer = await prompter.decide(pendingRequest);
  if (!answer) return 'later';
  const { key, fingerprint } = pendingRequest;
  const answeredKeys: string[] = [];
  const run = openRun(project.root, runId, (entry) => {
    if (entry.type === 'answered' || (entry.type === 'decided' && entry.decision !== 'lapsed'))
      answeredKeys.push(entry.key);
  });
  const { directory, view } = run;
  if (view.pendingRequests.get(key)?.fingerprint !== fingerprint) throw createPromptExpiredError(key);
  answeredKeys.length = 0;
  const ownerId = directory.getOwnerId();
  if (ownerId !== undefined) directory.sendRequest(ownerId, { type: 'answer', key, fingerprint, answer });
  for (const deadline = Date.now() + ANSWER_TIMEOUT_MS; ownerId !== undefined; await sleep(25)) {
    // The owner may pause the run and release its lock while the answer is being sent.
    const hasOwnerChanged = directory.getOwnerId() !== ownerId;
    run.refresh();
    if (answeredKeys.includes(key)) return 'sent';
    if (hasOwnerChanged) break;
    if (pendingRequest.kind === 'permission' && view.pendingRequests.get(key)?.fingerprint !== fingerprint) break;
    if (Date.now() > deadline) throw new OperationError('answer-timeout', { runId: directory.id, stageKey: key });
  }
  if (pendingRequest.kind === 'permission') throw createPromptExpiredError(key);
  return resumeRun(project, runId, resumeRequest, { type: 'answered', key, fingerprint, answer });
}
