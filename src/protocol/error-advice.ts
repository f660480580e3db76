import { USER_ROLE } from '../core/project/card-enums';
import {
  type AdviceTable,
  formatErrorWithAdvice,
  hasErrorCode,
  type OperationError,
} from '../core/base/errors/operation-error';
import type { Translate } from '../core/base/translate';

function suggestManualStart(_: object, t: Translate): string {
  return t('To start it manually, use "{0}".', t('Start Cards Manually'));
}

function suggestResolve(_: object, t: Translate): string {
  return t('Resolve it with "{0}".', t('Resolve Card'));
}

function suggestRunner(_: object, t: Translate): string {
  return t('Select a runner with "{0}".', t('Initialize Project'));
}

const EDITOR_ADVICE: AdviceTable = {
  'card-already-assigned': (_, t) => t('If that agent has stopped, assign the card again.'),
  'card-log-conflict': suggestResolve,
  'card-log-corrupted': suggestResolve,
  'card-not-found': (_, t) => t('"{0}" lists the cards.', t('Open Board')),
  'card-not-started': suggestManualStart,
  'card-run-requires-git': suggestManualStart,
  'project-has-no-workflows': (_, t) => t('"{0}" adds some.', t('Initialize Project')),
  'push-contains-secret': (_, t) =>
    t('To redact the secrets and sync, run this in a terminal: {0}', 'batuta board sync --redact'),
  'report-required': (_, t) => t("The card's agent submits the report with the work."),
  'runner-not-configured': suggestRunner,
  'start-authorization-missing': suggestManualStart,
  'start-authorization-stale': suggestManualStart,
  'triage-runner-missing': suggestRunner,
  'workflow-requires-card': (_, t) => t('Use "{0}".', t('Start Cards')),
};

export function formatEditorError(error: OperationError, t: Translate): string {
  // The user reads this message, so omit the allowed roles if the user is the only one.
  const allowedRoles = error.who.every((role) => role === USER_ROLE) ? [] : error.who;
  return formatErrorWithAdvice(error, EDITOR_ADVICE, t, allowedRoles);
}

/** Whether the notification for `error` offers the `batuta.init` command as a button. */
export function isFixedByInit(error: OperationError): boolean {
  return hasErrorCode(error, 'project-has-no-workflows', 'runner-not-configured', 'triage-runner-missing');
}
