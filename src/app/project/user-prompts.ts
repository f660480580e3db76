import { type ErrorCode } from '../../core/base/errors/catalog';
import { OperationError } from '../../core/base/errors/operation-error';
import type { UserAnswer, PendingRequest } from '../../core/journal/input-request';

/** The only source of answers: a dialog in the editor, or a prompt at a terminal that no agent is driving. */
export interface UserPrompter {
  /** Resolves to undefined if the user postpones the answer. */
  decide(request: PendingRequest): Promise<UserAnswer | undefined>;
}

/**
 * Obtains the user's confirmation of one action: a click in Batuta's view, a modal dialog, or `y` at a terminal that no
 * agent controls.
 */
export interface ConfirmationPrompter {
  /** `patch` is the diff that the user would approve. */
  confirm(question: string, details: string[], patch?: string): Promise<boolean>;
}

/** Excludes CODEX_HOME and CODEX_API_KEY, which users set themselves. */
const AGENT_VARIABLE =
  /^(BATUTA_(RUN|STAGE|SESSION_.*)|CLAUDECODE|CLAUDE_CODE_ENTRYPOINT|CODEX_(?!HOME$|API_KEY$).*|GEMINI_CLI|OPENCODE|COPILOT_CLI|CURSOR_AGENT|AI_AGENT)$/;

/** Returns the name of an environment variable which shows that an agent or a stage started this process, if any. */
export function findAgentVariable(): string | undefined {
  return Object.keys(process.env).find((name) => AGENT_VARIABLE.test(name));
}

/** Throws the error `code` if a stage started this process. */
export function assertOutsideStage(code: Extract<ErrorCode, `${string}-inside-stage`>): void {
  if (!Object.keys(process.env).some((name) => /^BATUTA_(RUN|STAGE|SESSION_)/.test(name))) return;
  throw new OperationError(code, {});
}
