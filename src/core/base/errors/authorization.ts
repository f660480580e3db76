import { defineBoardError, defineStateError } from './definition';

export const AUTHORIZATION_ERRORS = {
  'assign-inside-stage': defineStateError(
    'A stage cannot assign a card to an agent. Only the user who started the run can.',
  ),
  'start-inside-stage': defineStateError('A stage cannot start a card. Only the user who started the run can.'),
  'apply-inside-stage': defineStateError('A stage cannot apply a run. Only the user who started the run can.'),
  'clean-inside-stage': defineStateError('A stage cannot clean a run. Only the user who started the run can.'),
  'request-inside-stage': defineStateError('A stage cannot make a request. Only the user who started the run can.'),
  'answer-requires-user': defineStateError('Only the user can answer, and {cause}.'),
  'import-requires-user': defineBoardError(
    'person-only',
    'An agent cannot import cards, because they keep their state, and {variable} is set.',
  ),
  'confirmation-requires-user': defineBoardError('person-only', 'Only the user can answer "{question}", and {cause}.'),
  'terminal-not-interactive': defineStateError('this is not an interactive terminal'),
  'terminal-controlled-by-agent': defineStateError('{variable} is set, so an agent may be controlling this terminal'),
};
