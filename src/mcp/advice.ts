import { type AdviceTable, formatErrorWithAdvice, type OperationError } from '../core/base/errors/operation-error';

function suggestManualStart({ cardId }: { cardId: string }): string {
  return `Ask the user to run: batuta card start ${cardId} --manual.`;
}

function suggestEdit({ cardId }: { cardId: string }): string {
  return `Ask the user to run: batuta card edit ${cardId}.`;
}

function suggestResolve({ cardId }: { cardId: string }): string {
  return `Ask the user to run: batuta card resolve ${cardId}.`;
}

const MCP_ADVICE: AdviceTable = {
  'card-already-assigned': ({ cardId }) =>
    `If that agent has stopped, ask the user to run: batuta card dispatch ${cardId} --replace.`,
  'card-ambiguous': suggestEdit,
  'card-conflicted': suggestEdit,
  'card-incomplete': suggestEdit,
  'card-log-conflict': suggestResolve,
  'card-log-corrupted': suggestResolve,
  'card-not-found': () => 'The tool card_list lists the cards.',
  'card-not-started': suggestManualStart,
  'move-reason-required': () => 'Pass it as "text".',
  'move-summary-required': () => 'Pass it as "text".',
  'report-required': () => 'Pass its path as "report".',
  'start-authorization-missing': suggestManualStart,
  'start-authorization-stale': suggestManualStart,
};

export function formatMcpError(error: OperationError): string {
  return formatErrorWithAdvice(error, MCP_ADVICE);
}
