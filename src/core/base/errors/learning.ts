import { defineInputError, defineStateError } from './definition';

export const LEARNING_ERRORS = {
  'cases-file-missing': defineInputError('{file} is missing or empty.'),
  'cases-file-invalid': defineInputError('Nothing was started: fix {file} first.'),
  'lightning-config-invalid': defineInputError('Operation aborted: fix "agent_lightning" first.'),
  'too-few-cases-in-file': defineInputError(
    'Optimization requires at least 2 cases, and the file has {caseCount}. Write them in {file}.',
  ),
  'too-few-cases-in-history': defineInputError(
    'Optimization requires at least 2 cases, and past runs give {caseCount}. Write them in {file}.',
  ),
  'case-input-missing': defineInputError(
    'Case {caseNumber} needs "{name}", which is neither among its inputs nor an output.',
  ),
  'run-budget-too-small': defineInputError(
    'Evaluating one rewrite on these cases takes {runCount} runs, and the budget is {limit}.',
  ),
  'proposal-stale': defineStateError(
    '{file} has changed since the search began, so it was not modified. The proposal is {proposalPath}.',
  ),
  'task-not-found': defineInputError('No task is named "{name}".{suggestion}'),
  'organizer-not-found': defineInputError('No workflow has a top-level fork or join with an organizer.'),
  'organizer-ambiguous': defineInputError('Several workflows have an organizer. Specify one: {workflowIds}.'),
  'organizer-definition-missing': defineInputError(
    'The organizer "{agent}" has no definition file, so it has no prompt to optimize.',
  ),
};
