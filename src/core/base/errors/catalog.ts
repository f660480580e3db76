import { AUTHORIZATION_ERRORS } from './authorization';
import { CARD_RUN_ERRORS } from './card-runs';
import { CARD_ERRORS } from './cards';
import { GIT_ERRORS } from './git';
import { LEARNING_ERRORS } from './learning';
import { PROJECT_ERRORS } from './project';
import { REQUEST_ERRORS } from './requests';
import { RUN_ERRORS } from './runs';
import { TRACE_ERRORS } from './traces';

/** Every error, by its code. Codes are stable. Templates name no CLI command, flag or editor command. */
export const ERROR_CATALOG = {
  ...AUTHORIZATION_ERRORS,
  ...CARD_RUN_ERRORS,
  ...CARD_ERRORS,
  ...GIT_ERRORS,
  ...LEARNING_ERRORS,
  ...PROJECT_ERRORS,
  ...REQUEST_ERRORS,
  ...RUN_ERRORS,
  ...TRACE_ERRORS,
};

export type ErrorCode = keyof typeof ERROR_CATALOG;
