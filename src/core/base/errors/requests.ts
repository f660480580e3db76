import { defineInputError, defineStateError } from './definition';

export const REQUEST_ERRORS = {
  'request-empty': defineInputError('The request is empty. Describe a task, or ask a question.'),
  'request-is-command': defineInputError('"{request}" is not a request. Describe the task in words.'),
  'request-too-long': defineInputError('The request exceeds the limit of {limit} characters. Put the rest in a file.'),
  'triage-response-invalid': defineStateError(
    'No card was created: the triage response failed validation in 2 attempts. Last error: {reason}',
  ),
  'triage-runner-missing': defineInputError(
    'No runner is configured to classify this request. Configure one, or create the card manually.',
  ),
  'request-cancelled': defineStateError('The request was cancelled.'),
  'triage-failed': defineStateError(
    'No card was created: the runner failed to classify the request. {reason}\n{output}',
  ),
  'model-unavailable': defineStateError('The language model is unavailable. {reason}'),
  'model-request-failed': defineStateError('The request to {model} failed: {reason}'),
};
