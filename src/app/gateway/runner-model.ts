import { parseDocument } from 'yaml';
import { OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE, resolveRunnerConfig } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { stringifyValue } from '../../core/plan/value';
import type { TriageModel } from './triage';
import { createReadOnlyStage, executeScratchRun, createScratchWorkflow } from '../runs/scratch-run';

const MAX_LOG_TAIL_LENGTH = 500;

/** Returns a triage model that uses the runner of the `pm` agent. */
export function createRunnerModel(project: Project, signal?: AbortSignal): TriageModel {
  return async (instructions, inputs) => {
    const [runner, model] = [project.config.agentRunners.get('pm'), project.config.agentModels.get('pm')];
    if (!resolveRunnerConfig(project.config, { runner })) throw new OperationError('triage-runner-missing', {});
    const stages = [createReadOnlyStage('triage', instructions, inputs, 'triage', { runner, model })];
    return executeScratchRun(
      createScratchWorkflow(omitWorkspaceSetup(project), { stages }),
      { inputs, signal },
      ({ run }, report) => {
        if (signal?.aborted) throw new OperationError('request-cancelled', {});
        const { triage } = run.view.outputs;
        if (triage !== undefined) return stringifyValue(triage);
        const reason = report.needs[0]?.message ?? report.error ?? report.status;
        // The log is deleted with the scratch run, so the error includes its tail.
        const logTail = run.readLogTail('triage').slice(-MAX_LOG_TAIL_LENGTH);
        throw new OperationError('triage-failed', { reason, output: logTail });
      },
    );
  };
}

/** Returns `project` without `setup` and `carry`. Triage only reads files, and installing can take minutes. */
function omitWorkspaceSetup(project: Project): Project {
  const config = parseDocument(project.readText(CONFIG_FILE));
  for (const key of ['setup', 'carry']) config.delete(key);
  return project.forkWithText(CONFIG_FILE, config.toString());
}
