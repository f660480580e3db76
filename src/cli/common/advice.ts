import { getCardNumber } from '../../core/board/card';
import { type AdviceTable, formatErrorWithAdvice, type OperationError } from '../../core/base/errors/operation-error';

const FLAGS_BY_FIELD: Record<string, string> = { criteria: ' --criteria "…"', 'files in scope': ' --in-scope "…"' };

function suggestManualStart({ cardId }: { cardId: string }): string {
  return `To start it manually: batuta card start ${cardId} --manual.`;
}

function suggestEdit({ cardId, missingFieldNames }: { cardId: string; missingFieldNames: string[] }): string {
  const flags = missingFieldNames.map((name) => FLAGS_BY_FIELD[name] ?? '').join('');
  return `Run: batuta card edit ${getCardNumber(cardId)}${flags}.`;
}

function suggestResolve({ cardId }: { cardId: string }): string {
  return `Resolve it with "batuta card resolve ${cardId}".`;
}

const CLI_ADVICE: AdviceTable = {
  'answer-requires-user': () => 'Use your own terminal, or the editor.',
  'apply-conflict': ({ runId }) => `Or commit your edit and run: batuta diff ${runId} | git apply --3way`,
  'card-already-assigned': () => 'If that agent has stopped, assign it again with --replace.',
  'card-ambiguous': suggestEdit,
  'card-conflicted': suggestEdit,
  'card-incomplete': suggestEdit,
  'card-log-conflict': suggestResolve,
  'card-log-corrupted': suggestResolve,
  'card-not-found': () => '"batuta card list" lists the cards.',
  'card-not-started': suggestManualStart,
  'card-run-requires-git': suggestManualStart,
  'cards-not-specified': () => 'Name the cards to accept, or pass --all.',
  'commit-message-for-several-cards': () => 'Name one card, or omit --message.',
  'commit-message-rejected': ({ cardId }) => `To give another: batuta card accept ${cardId} --message "<subject>"`,
  'confirmation-requires-user': () => 'An agent moves a card with the token from "card dispatch".',
  'move-reason-required': () => 'Pass --reason "…"',
  'move-summary-required': () => 'Pass --summary "…"',
  'permission-changes-unconfirmed': ({ runId }) =>
    `Confirm them in the editor or in your own interactive terminal: batuta resume ${runId}`,
  'project-has-no-workflows': () => '"batuta init" adds some.',
  'push-contains-secret': () =>
    'Run "batuta board sync --redact" to replace each with *** in the events that no remote has yet, and sync.',
  'report-required': () => 'Pass --report <file>',
  'rerun-unconfirmed': ({ runId, stageIds }) =>
    `To repeat it: batuta resume ${runId}${stageIds.map((id) => ` --rerun ${id}`).join('')}`,
  'run-not-found': () => '"batuta runs" lists the runs.',
  'run-not-succeeded': ({ runId }) => `To apply what it had finished: batuta apply ${runId} --partial`,
  'run-selection-invalid': () => 'Name one run, or pass --all.',
  'runner-command-required': () => 'Pass --command "node agent.mjs"',
  'runner-command-unexpected': () => 'Omit --command.',
  'runner-not-configured': () => 'Choose one with "batuta init".',
  'start-authorization-missing': suggestManualStart,
  'start-authorization-stale': suggestManualStart,
  'triage-runner-missing': () => 'Choose a runner with "batuta init".',
  'workflow-requires-card': () => 'Run: batuta card start <card>',
};

export function formatCliError(error: OperationError): string {
  return formatErrorWithAdvice(error, CLI_ADVICE);
}
