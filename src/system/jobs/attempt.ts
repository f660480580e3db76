import { wrapInCodeFence } from '../../core/base/code-fence';
import { createFailedResult, type JobResult } from '../../core/engine/job';
import { truncateText } from '../../core/base/truncate';
import { type AgentAction, type CardAction, type CommandAction, formatCommand } from '../../core/plan/plan';
import { CODEBASE_INPUT, type ValueMap } from '../../core/plan/value';
import { formatProcessFailure } from '../process/process-result';
import type { TurnResult } from '../runners/common/session';
import { runAgentTurn } from './agent-turn';
import { launchProcess, launchCheck, type JobContext } from './job-context';

/** Runs one attempt of `action`: executes the command or agent turn, collects its outputs, then runs its checks. */
export async function runAttempt(
  context: JobContext,
  action: AgentAction | CommandAction | CardAction,
  extraInputs: ValueMap = {},
): Promise<JobResult> {
  if (action.kind === 'card')
    return context.cardStageHandler?.(context, action) ?? createFailedResult("Only a card's run can move a card.");
  const { job, directory, ioDirectory } = context;
  const hasCodebaseInput = job.stage.inputNames.includes(CODEBASE_INPUT);
  const inputs = { ...(hasCodebaseInput && { [CODEBASE_INPUT]: directory }), ...job.inputs, ...extraInputs };
  ioDirectory.writeInputs(inputs);
  if (action.kind === 'command') {
    const errorMessage = formatProcessFailure(await launchProcess(context, action.command));
    return errorMessage === undefined ? verifyAttempt(context) : createFailedResult(errorMessage);
  }
  const denials: string[] = [];
  const result = await toJobResult(context, await runAgentTurn(context, action, inputs, denials));
  if (result.status !== 'failed' || denials.length === 0) return result;
  return { ...result, reason: `${result.reason} Permission denied: ${denials.slice(0, 3).join('; ')}.` };
}

async function toJobResult(context: JobContext, turnResult: TurnResult): Promise<JobResult> {
  if ('pause' in turnResult) return { status: 'waiting', ask: turnResult.pause };
  if ('isInterrupted' in turnResult) return createFailedResult('Stopped.');
  if ('error' in turnResult) return createFailedResult(turnResult.error);
  const { status, outputs } = turnResult.value;
  const summary = turnResult.value.summary || undefined;
  if (status === 'done') return { ...(await verifyAttempt(context, outputs)), summary };
  if (status === 'question' && summary) return { status: 'waiting', ask: { kind: status, message: summary } };
  const reasonPrefix = {
    failed: 'The agent failed',
    blocked: 'The agent is blocked',
    question: 'The agent has a question, but did not ask it',
  }[status];
  return createFailedResult(summary ? `${reasonPrefix}: ${truncateText(summary, 1000)}` : `${reasonPrefix}.`, summary);
}

async function verifyAttempt(context: JobContext, replyOutputs?: ValueMap): Promise<JobResult> {
  const { job, ioDirectory, directory, log } = context;
  const outputs = ioDirectory.collectOutputs(job.outputs, directory, replyOutputs);
  // An organizer receives the error as feedback, so that it gets one attempt to repair invalid outputs.
  if ('error' in outputs)
    return { ...createFailedResult(outputs.error), feedback: job.stage.kind === 'fork' ? outputs.error : undefined };
  for (const check of job.work.checks) {
    log.writeHeading(`check: ${formatCommand(check)}`);
    const errorMessage = formatProcessFailure(await launchCheck(context, check));
    if (errorMessage === undefined) continue;
    const reason = `The check "${formatCommand(check)}" failed. ${errorMessage}`;
    return {
      ...createFailedResult(reason),
      feedback: `${reason} The output ends with:\n\n${wrapInCodeFence(log.tail)}`,
    };
  }
  return { status: 'succeeded', outputs: outputs.value };
}
