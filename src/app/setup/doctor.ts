import { CONFIG_FILE, type RunnerConfig } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { formatDiagnostic, isError } from '../../core/base/diagnostic';
import { checkGitVersion } from '../../system/git/git';
import { findRepository } from '../../system/git/repository';
import { captureStdout } from '../../system/process/capture';
import { findPossiblyMissingProgram } from '../../system/runners';
import { isCustomProgram, getRunnerCommand } from '../../system/runners/common/runner';
import { RunStore } from '../../system/storage/run-store';
import { deriveWorktreeSetup } from './init';
import { verifyCommands } from './verify-commands';
import { planWorkflow } from '../workflows/load';
import { readLightningConfig, findTarget, ORCHESTRATION_TARGET } from '../../core/learning/lightning';
import { listTraceExportWarnings } from '../project/trace-outbox';
import { selectChatModel } from '../../core/agent/chat';
import { getEditorModels } from '../../system/runners/vscode-lm';
import { listRunnerChoices } from '../project/runner-choices';

export interface DoctorCheck {
  name: string;
  status: 'ok' | 'warning' | 'error';
  detail: string;
}

/**
 * Checks git, the runners and the configured commands. Calls no model, so it cannot detect whether a CLI is signed in.
 */
export async function checkPrograms(project: Project): Promise<DoctorCheck[]> {
  const programChecks = await Promise.all([
    checkGit(project),
    checkAvailableRunners(project),
    ...[...project.config.runners].map(([name, config]) => checkRunner(project, name, config)),
  ]);
  return [...programChecks, ...verifyCommands(project)];
}

/** Checks the config, the workflows, the trace settings and the stored runs. */
export function checkFiles(project: Project): DoctorCheck[] {
  return [checkConfig(project), ...checkWorkflows(project), ...checkTargets(project), ...checkRuns(project)];
}

async function checkGit({ root }: Project): Promise<DoctorCheck> {
  const version = await readProgramVersion(['git'], root);
  if (version === undefined) return { name: 'git', status: 'warning', detail: 'Not installed.' };
  const versionError = checkGitVersion(version);
  if (versionError) return { name: 'git', status: 'warning', detail: versionError };
  return {
    name: 'git',
    status: 'ok',
    detail: findRepository(root) ? version : `${version}; this folder is not in a repository`,
  };
}

async function checkAvailableRunners({ root, config }: Project): Promise<DoctorCheck> {
  const labels = (await listRunnerChoices(root)).filter(({ isAvailable }) => isAvailable).map(({ label }) => label);
  const name = 'available runners';
  if (labels.length > 0) return { name, status: 'ok', detail: labels.join(', ') };
  const hasConfiguredRunner = [...config.runners.values()].some((runner) => !findPossiblyMissingProgram(runner, root));
  return { name, status: hasConfiguredRunner ? 'ok' : 'warning', detail: 'No known agent CLI is on PATH.' };
}

async function checkEditorModel(name: string, { model }: RunnerConfig): Promise<DoctorCheck> {
  const models = await getEditorModels()?.();
  if (!models)
    return {
      name,
      status: 'warning',
      detail: 'VS Code language models are available only to runs that start in VS Code.',
    };
  const modelResult = selectChatModel(models, model);
  return 'error' in modelResult
    ? { name, status: 'error', detail: modelResult.error }
    : { name, status: 'ok', detail: modelResult.value.name };
}

async function checkRunner({ root }: Project, runnerName: string, config: RunnerConfig): Promise<DoctorCheck> {
  const name = `runner ${runnerName}`;
  if (config.type === 'vscode-lm') return checkEditorModel(name, config);
  const missingProgramName = findPossiblyMissingProgram(config, root);
  if (missingProgramName !== undefined)
    return {
      name,
      status: 'error',
      detail: `"${missingProgramName}" is not installed, not on PATH or not executable. Install it, or choose another with "batuta init".`,
    };
  // The effect of `--version` on an arbitrary program is unknown, so do not run it.
  if (isCustomProgram(config)) return { name, status: 'ok', detail: [config.command].flat().join(' ') };
  const version = await readProgramVersion(getRunnerCommand(config) ?? [], root);
  return version === undefined
    ? { name, status: 'error', detail: `"${config.preset ?? config.type} --version" fails. Reinstall it.` }
    : { name, status: 'ok', detail: version };
}

function checkConfig(project: Project): DoctorCheck {
  const errorMessages = project.configDiagnostics.map((diagnostic) =>
    formatDiagnostic(project.locateDiagnostic(diagnostic)),
  );
  if (errorMessages.length > 0) return { name: 'config', status: 'error', detail: errorMessages.join('\n') };
  const [setupCommand] =
    project.config.runners.size > 0 && project.config.setup.length === 0 ? deriveWorktreeSetup(project).setup : [];
  if (setupCommand)
    return {
      name: 'config',
      status: 'warning',
      detail: `No "setup" is set, so workspaces have no packages. "batuta init" adds: ${setupCommand}`,
    };
  if (project.config.runners.size > 0) return { name: 'config', status: 'ok', detail: CONFIG_FILE };
  return {
    name: 'config',
    status: 'warning',
    detail: 'No runner is set, so agent stages cannot run. "batuta init" sets one.',
  };
}

function checkWorkflows(project: Project): DoctorCheck[] {
  const entries = project.listResources('workflows');
  if (entries.length === 0)
    return [{ name: 'workflows', status: 'warning', detail: 'None yet. "batuta init" adds some.' }];
  return entries.map(({ file }) => {
    const { outline, findings } = planWorkflow(project, file);
    const workflowFindings = findings.filter((finding) => finding.file !== CONFIG_FILE);
    const status = workflowFindings.some(isError) ? 'error' : workflowFindings.length > 0 ? 'warning' : 'ok';
    const stageCountText = outline?.stages.length === 1 ? '1 stage' : `${outline?.stages.length ?? 0} stages`;
    return {
      name: `workflow ${project.getWorkflowId(file)}`,
      status,
      detail: workflowFindings.map(formatDiagnostic).join('\n') || stageCountText,
    };
  });
}

function checkTargets(project: Project): DoctorCheck[] {
  const { targets } = readLightningConfig(project);
  const files = targets.length > 0 ? project.listResources('workflows') : [];
  const stages = files.flatMap(({ file }) => planWorkflow(project, file).outline?.stages ?? []);
  const unusedTargets = targets.filter(
    (target) => !findTarget([target], ORCHESTRATION_TARGET, ...stages.flatMap(({ id, task }) => [id, task])),
  );
  return [
    ...listTraceExportWarnings(project).map(formatDiagnostic),
    ...unusedTargets.map(
      ({ name }) => `No workflow has a task or a stage named "${name}", so that target's metrics are never used.`,
    ),
  ].map((detail) => ({ name: 'traces', status: 'warning', detail }));
}

function checkRuns({ root }: Project): DoctorCheck[] {
  return new RunStore(root)
    .list()
    .filter(({ status }) => status === 'interrupted')
    .map(({ id }) => ({
      name: `run ${id}`,
      status: 'warning',
      detail: `Interrupted. "batuta resume ${id}" finishes it.`,
    }));
}

async function readProgramVersion([program = '', ...args]: string[], cwd: string): Promise<string | undefined> {
  return (await captureStdout(program, [...args, '--version'], { cwd, timeoutMs: 20_000 }))?.trim();
}
