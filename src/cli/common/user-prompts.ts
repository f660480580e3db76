import { findAgentVariable, type ConfirmationPrompter, type UserPrompter } from '../../app/project/user-prompts';
import { USER_ROLE } from '../../core/project/card-enums';
import { type ErrorDescriptor, OperationError } from '../../core/base/errors/operation-error';
import type { UserAnswer, PendingRequest } from '../../core/journal/input-request';
import { stringifyValue } from '../../core/plan/value';
import {
  confirmAtTerminal,
  isInteractive,
  applyStyle,
  stripControlCharacters,
  promptForLine,
  printToStderr,
} from './terminal';

/** Returns the reason that terminal input cannot be attributed to a user, or undefined if it can. */
function findUnattendedCause(): ErrorDescriptor | undefined {
  if (!isInteractive()) return { code: 'terminal-not-interactive', parameters: {} };
  const variable = findAgentVariable();
  return variable ? { code: 'terminal-controlled-by-agent', parameters: { variable } } : undefined;
}

export function isAttended(): boolean {
  return findUnattendedCause() === undefined;
}

export function assertAttended(): void {
  const cause = findUnattendedCause();
  if (cause) throw new OperationError('answer-requires-user', { cause });
}

/** Throws if an agent started this process. Unlike `assertAttended`, it allows a user's non-interactive script. */
export function assertNotAgent(): void {
  const variable = findAgentVariable();
  if (variable) throw new OperationError('import-requires-user', { variable }, { who: [USER_ROLE] });
}

/** Confirms at the terminal. Throws `answer-requires-user` if no user is present. */
export const answerConfirmationPrompter: ConfirmationPrompter = {
  confirm(question, details, patch) {
    assertAttended();
    if (patch)
      printToStderr(
        `${stripControlCharacters(patch).replace(/^[+-].*/gm, (line) => applyStyle(line.startsWith('+') ? 'green' : 'red', line))}\n`,
      );
    printToStderr(stripControlCharacters(details.join('\n')));
    return confirmAtTerminal(question);
  },
};

/** Confirms at the terminal. Throws `confirmation-requires-user`, which names the question, if no user is present. */
export const boardConfirmationPrompter: ConfirmationPrompter = {
  confirm(question, details, patch) {
    const cause = findUnattendedCause();
    if (cause) throw new OperationError('confirmation-requires-user', { question, cause }, { who: [USER_ROLE] });
    return answerConfirmationPrompter.confirm(question, details, patch);
  },
};

const PROMPTS_BY_KIND: Record<Exclude<PendingRequest['kind'], 'question'>, string> = {
  approval: 'Approve? y = yes, n = reject',
  conflict: 'Resolved? y = yes, a = resolve with agent, n = abort',
  condition: 'y = yes, n = no',
  quota: 'Try again now? y = yes, n = abort',
  model: 'Try again now? y = yes, n = abort',
  permission: 'Allow it, this once? y = yes, n = deny',
  budget: 'Allow the same budget again? y = yes, n = abort',
};

/** `signal` withdraws the prompt, for example when another window has answered the request. */
export function createTerminalPrompter(runId: string, signal?: AbortSignal): UserPrompter {
  return {
    async decide(request): Promise<UserAnswer | undefined> {
      assertAttended();
      printToStderr(
        `\n${applyStyle('yellow', `${request.key}: action required.`)} ${stripControlCharacters([request.message, ...formatRequestDetails(runId, request)].join('\n  '))}`,
      );
      if (request.kind === 'question') {
        const text = await promptForLine('Your answer (Enter = later):', signal);
        return text ? { choice: 'yes', text } : undefined;
      }
      for (;;) {
        const reply = (await promptForLine(`${PROMPTS_BY_KIND[request.kind]}, Enter = later:`, signal))?.toLowerCase();
        if (!reply) return undefined;
        if (/^y(es)?$/.test(reply)) return { choice: 'yes' };
        if (/^no?$/.test(reply)) return { choice: 'no' };
        if (reply === 'a' && request.kind === 'conflict') return { choice: 'agent' };
      }
    },
  };
}

export function formatRequestDetails(runId: string, request: PendingRequest): string[] {
  if (request.kind === 'conflict') {
    const { folder, files } = request.conflict;
    return [
      `Edit these in ${folder} ("git add" one that has no markers to keep it as it is):`,
      ...files.map((file) => `  ${file}`),
    ];
  }
  if (request.kind !== 'approval') return [];
  const inputs = Object.entries(request.inputs).map(([name, value]) => `${name}: ${stringifyValue(value)}`);
  return request.commit === undefined ? inputs : [...inputs, `To see the changes: batuta diff ${runId} ${request.key}`];
}
