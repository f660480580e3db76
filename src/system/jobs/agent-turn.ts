import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import PQueue from 'p-queue';
import { buildPrompt } from '../../core/agent/prompt';
import { resolveRunnerConfig } from '../../core/project/config';
import type { AgentActivity } from '../../core/journal/entry';
import { type AgentAction, formatCommand } from '../../core/plan/plan';
import type { ValueMap } from '../../core/plan/value';
import type { SessionOptions, TurnResult } from '../runners/common/session';
import { launchProcess, type JobContext } from './job-context';
import { IdleMonitor } from './idle-monitor';

/** Opens a session, sends it the stage's prompt, and closes it after the turn. Appends denied tool calls to `denials`. */
export async function runAgentTurn(
  context: JobContext,
  action: AgentAction,
  inputs: ValueMap,
  denials: string[],
): Promise<TurnResult> {
  const { job, config, ioDirectory, log, report } = context;
  const runnerConfig = resolveRunnerConfig(config, action);
  if (!runnerConfig) return { error: 'No runner is configured for it.' };
  const reportedTypes = new Set<AgentActivity['type']>();
  const onActivity = (activity: AgentActivity): void => {
    reportedTypes.add(activity.type);
    if (activity.type === 'tool') log.writeLine(`> ${activity.name} ${activity.detail}`);
    if (activity.type === 'denied') {
      denials.push(`${activity.name} ${activity.detail}`.trim());
      log.writeLine(`Denied: ${activity.name} ${activity.detail}`);
    }
    report(
      activity.type === 'usage' ? { ...activity, runner: runnerConfig.type, model: runnerConfig.model } : activity,
    );
  };
  const idleMonitor = new IdleMonitor(config.limits.silenceMs, report);
  let result: TurnResult;
  try {
    const session = context.runners[runnerConfig.type].startSession({
      config: runnerConfig,
      access: action.access,
      outputs: job.outputs,
      allowedCommands: [...job.work.checks.map(formatCommand), ...config.allow],
      remainingBudgetUsd: job.remainingBudgetUsd,
      workingDirectory: context.directory,
      projectRoot: context.projectRoot,
      tempDirectory: ioDirectory.path,
      signal: context.signal,
      log,
      requestPermission: createPermissionQueue(context, idleMonitor),
      runProcess: (command, options) => launchProcess(context, command, options),
    });
    session.events.on('activity', onActivity);
    session.events.on('text', (text) => log.writeLine(text));
    session.events.on('heartbeat', idleMonitor.recordActivity);
    try {
      result = await session.sendMessage(preparePrompt(context, action, inputs, session.replyFile));
    } finally {
      await session.close();
    }
  } finally {
    idleMonitor.close();
  }
  // A turn that reports no usage still had a cost, so the run's total must not look exact.
  if (!reportedTypes.has('usage'))
    onActivity({ type: 'usage', usage: { inputTokens: 0, cachedTokens: 0, outputTokens: 0 } });
  return result;
}

/** Returns the stage's prompt, and saves a masked copy in the run's directory. */
function preparePrompt(
  { job, run, ioDirectory, masker }: JobContext,
  action: AgentAction,
  inputs: ValueMap,
  replyFile: string | undefined,
): string {
  const directories = { inputsDirectory: ioDirectory.inputs, outputsDirectory: ioDirectory.outputs };
  const prompt = buildPrompt({ ...job, ...directories, action, inputs, checks: job.work.checks, replyFile });
  const copyPath = run.getPromptPath(job.key, job.attempt);
  mkdirSync(dirname(copyPath), { recursive: true });
  writeFileSync(copyPath, masker.maskText(prompt));
  return prompt;
}

/** A stage has at most one pending request. After one has timed out, the later ones are denied without waiting. */
function createPermissionQueue(
  { requestPermission }: JobContext,
  idleMonitor: IdleMonitor,
): SessionOptions['requestPermission'] {
  const queue = new PQueue({ concurrency: 1 });
  let hasExpired = false;
  return (detail, signal) =>
    queue.add(async () => {
      const isWithdrawn = (): boolean => signal.aborted;
      if (hasExpired || isWithdrawn()) return false;
      const permission = await idleMonitor.suspendMonitoring(() => requestPermission(detail, signal));
      hasExpired = permission === 'lapsed' && !isWithdrawn();
      return permission === 'granted';
    });
}
