import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { type RunBudget, CONFIG_FILE, DEFAULT_RUNNER, resolveRunnerConfig } from '../../core/project/config';
import { type JournalEntry, type JournalEvent, type RawInputs, JOURNAL_VERSION } from '../../core/journal/entry';
import { ResumeCache } from '../../core/engine/resume-cache';
import { computePermissions } from '../../core/compiler/permissions';
import { simulateRun } from '../../core/engine/simulate';
import type { JobExecutor } from '../../core/engine/ports';
import { type EntryListener, type LiveRun, RunExecutor } from '../../core/engine/run-executor';
import type { RunOptions } from '../../core/engine/state';
import { RunView } from '../../core/journal/view';
import { createError } from '../../core/base/diagnostic';
import { formatSuggestion } from '../../core/base/suggest';
import { buildOutline } from '../../core/compiler/build-outline';
import { walkWorkDefinitions } from '../../core/plan/plan';
import { serializePlan } from '../../core/plan/serialize';
import { recoverCheckout } from '../../system/git/checkout-update';
import { Git } from '../../system/git/git';
import { findRepository } from '../../system/git/repository';
import { takeSnapshot } from '../../system/git/trees';
import { findMissingProgram } from '../../system/runners';
import type { RunnerRegistry } from '../../system/runners/common/session';
import { JournalWriter } from '../../system/storage/journal';
import type { RunDirectory } from '../../system/storage/run-directory';
import { RunStore } from '../../system/storage/run-store';
import { createWorkspaceRoot } from '../../system/workspaces/workspace-store';
import { openWorkspaceStore, createRunContext, findIsolationRepository } from './run-context';
import { bindInputs, assertInputsDeclared } from '../workflows/inputs';
import { loadSchedulingHints } from './scheduling-hints';
import { LocalJobExecutor, LocalJournal, LocalRequestInbox, systemClock } from './local-ports';
import { PermissionMonitor } from './permission-monitor';
import { enqueueTraceExport } from '../project/trace-outbox';
import type { ValidatedWorkflow } from '../workflows/load';
import { getEditorModels } from '../../system/runners/vscode-lm';

export interface RunRequest {
  inputs: RawInputs;
  /** Overrides the configured `limits.parallel`. */
  parallel?: number;
  /** A user is present to answer, so the run stays in this process while it waits for input. */
  isAttended?: boolean;
  onEntry?: EntryListener;
  /** The commit to start from, instead of a snapshot of the user's working tree. */
  snapshot?: string;
  /** Marks the run as a trial of prompt optimization, with this budget. */
  trialBudget?: RunBudget;
  /** Replaces the built-in runners. */
  runners?: RunnerRegistry;
  /** Replaces the local job executor, or wraps the result of `createLocalExecutor`. Runners are then not checked. */
  createJobExecutor?: (createLocalExecutor: () => JobExecutor) => JobExecutor;
}

/** Validates `request`, creates the run's directory and snapshot, and starts the run with this process as its owner. */
export async function startRun(workflow: ValidatedWorkflow, request: RunRequest): Promise<LiveRun> {
  const { project, plan } = workflow;
  assertInputsDeclared(plan, request.inputs);
  const options = createRunOptions(workflow, request);
  if (!request.createJobExecutor) assertRunnersAvailable(workflow);
  assertRequiredCard(workflow);
  // A killed accept or apply may have left the checkout half updated.
  if (findRepository(project.root)) await recoverCheckout(project.root);
  const repository = await findIsolationRepository(workflow, request.snapshot === undefined ? undefined : 'worktree');
  const repositoryHome = repository && createWorkspaceRoot(repository);
  const snapshot = repository && (request.snapshot ?? (await takeSnapshot(new Git(repository.top))));
  const store = new RunStore(project.root, request.trialBudget ? 'trials' : 'runs');
  const runDirectory = store.create();
  const ownerId = runDirectory.claimOwnership();
  if (ownerId === undefined) throw new OperationError('run-locked', { runId: runDirectory.id });
  const header = createRunHeader(runDirectory.id, workflow, store.projectPath, request.inputs);
  try {
    await workflow.card?.claim(runDirectory.id);
  } catch (claimError) {
    rmSync(runDirectory.path, { recursive: true });
    throw claimError;
  }
  if (repositoryHome && snapshot) {
    header.isolation = { snapshot, home: join(repositoryHome, runDirectory.id) };
    await openWorkspaceStore(project.root, header)?.updateRef('snapshot', snapshot);
  }
  const view = new RunView(header);
  const resumeCache = new ResumeCache();
  resumeCache.applyEvent(header);
  const openJournal = (): JournalWriter => {
    const writer = new JournalWriter(runDirectory.journalPath, 0);
    writer.append(header);
    writer.flush();
    return writer;
  };
  const ownership = { ownerId, runDirectory, view, openJournal };
  return executeRun(workflow, request, { ...options, snapshot, resumeCache }, ownership);
}

/** Simulates a run of `workflow`. Starts no process, prompts for nothing and writes no file. */
export function executeDryRun(workflow: ValidatedWorkflow, request: RunRequest): RunView {
  const { project, plan } = workflow;
  assertInputsDeclared(plan, request.inputs);
  const header = createRunHeader('dry-run', workflow, '', request.inputs);
  const view = new RunView(header, true);
  const events = simulateRun(plan, createRunOptions(workflow, request, true));
  for (const event of [
    { type: 'session', outline: buildOutline(project, plan), inputs: request.inputs } as const,
    ...events,
  ]) {
    const entry = { ...event, at: header.at };
    view.apply(entry);
    request.onEntry?.(entry, view);
  }
  return view;
}

export function createRunOptions(
  workflow: ValidatedWorkflow,
  { inputs, parallel, trialBudget }: RunRequest,
  isDryRun = false,
): RunOptions {
  const { limits } = workflow.project.config;
  return {
    inputs: bindInputs(workflow, inputs, isDryRun),
    parallel: parallel ?? limits.parallel,
    budget: trialBudget ?? limits.budget,
    ...(!isDryRun && !trialBudget && loadSchedulingHints(workflow)),
  };
}

/**
 * Throws if an agent stage has no usable runner, before any stage runs. Batuta never selects a paid agent implicitly.
 */
export function assertRunnersAvailable({ project, plan }: ValidatedWorkflow): void {
  const checkedRunners = new Set<unknown>();
  for (const { id, stage, work } of walkWorkDefinitions(plan)) {
    if (work.action.kind !== 'agent') continue;
    const runner = resolveRunnerConfig(project.config, work.action);
    if (runner?.type === 'vscode-lm' && !getEditorModels()) {
      const message = `"${id}" runs on VS Code language models (vscode-lm). Start it in VS Code, or give it another runner in ${CONFIG_FILE}.`;
      throw new OperationError(
        'runner-requires-editor',
        { stageId: id },
        { findings: [project.locateDiagnostic(createError(stage.range, 'no-runner', message))] },
      );
    }
    const missingProgramName = runner && !checkedRunners.has(runner) && findMissingProgram(runner, project.root);
    checkedRunners.add(runner);
    if (runner && !missingProgramName) continue;
    const message = missingProgramName
      ? `"${id}" is run by "${missingProgramName}", which is not installed, not on PATH or not executable. Install it, or change ${CONFIG_FILE}.`
      : `No runner is set for "${id}". Set runners.default in ${CONFIG_FILE}.${formatSuggestion(DEFAULT_RUNNER, project.config.runners.keys()) && ' Check how that key is spelt there.'}`;
    throw new OperationError(
      missingProgramName ? 'runner-program-missing' : 'runner-not-configured',
      { stageId: id },
      { findings: [project.locateDiagnostic(createError(stage.range, 'no-runner', message))] },
    );
  }
}

/** Throws if the workflow has a `card` stage and the run belongs to no card. */
function assertRequiredCard({ plan, card }: ValidatedWorkflow): void {
  if (card || ![...walkWorkDefinitions(plan)].some(({ work }) => work.action.kind === 'card')) return;
  throw new OperationError('workflow-requires-card', { workflowId: plan.id });
}

/** A run whose lock this process has acquired. */
interface RunOwnership {
  ownerId: string;
  runDirectory: RunDirectory;
  /** The state computed from the journal so far. */
  view: RunView;
  /** Called once the run's context is ready. */
  openJournal: () => JournalWriter;
  /** An agent ran under an earlier owner. */
  hasAgentRun?: boolean;
  /** Journaled before this owner's `session` event. */
  precedingEvents?: JournalEvent[];
}

/** Assembles the local ports of a new or resumed run, and starts its executor. */
export async function executeRun(
  workflow: ValidatedWorkflow,
  request: RunRequest,
  runOptions: RunOptions,
  { ownerId, runDirectory, view, openJournal, hasAgentRun = false, precedingEvents = [] }: RunOwnership,
): Promise<LiveRun> {
  const { project, plan, card } = workflow;
  const { inputs, trialBudget, createJobExecutor } = request;
  const runContext = await createRunContext(workflow, view, runDirectory, ownerId, request.runners);
  const permissionMonitor =
    card || trialBudget ? undefined : new PermissionMonitor(project.root, plan.file, hasAgentRun);
  const createLocalExecutor = (): JobExecutor => new LocalJobExecutor(runContext, permissionMonitor);
  const jobExecutor = createJobExecutor ? createJobExecutor(createLocalExecutor) : createLocalExecutor();
  const journal = new LocalJournal(runDirectory, openJournal(), runContext.masker, view.header.isolation !== undefined);
  const requestInbox = new LocalRequestInbox(runDirectory, ownerId, journal);
  const sessionEvent: JournalEvent = {
    type: 'session',
    outline: buildOutline(project, plan),
    inputs,
    parallel: runOptions.parallel,
    expected: runOptions.expected,
    permissions: computePermissions(project.config, plan),
  };
  return new RunExecutor(
    { journal, jobExecutor, clock: systemClock, requestInbox },
    {
      runId: runDirectory.id,
      plan: serializePlan(plan),
      runOptions,
      view,
      initialEvents: [...precedingEvents, sessionEvent],
      // A trial is not listed anywhere, so no user could answer.
      permissionTimeoutMs: trialBudget ? 0 : project.config.limits.permissionWaitMs,
      isAttended: request.isAttended,
      onEntry: request.onEntry,
      onEnded: async () => {
        if (!trialBudget) enqueueTraceExport(project, view);
        await card?.syncCardWithRun(view);
      },
      onStorageLost: async () => card?.syncCardWithRun(view),
    },
  );
}

function createRunHeader(
  runId: string,
  { plan, card }: ValidatedWorkflow,
  projectDirectory: string,
  inputs: RawInputs,
): JournalEntry & { type: 'run' } {
  return {
    type: 'run',
    version: JOURNAL_VERSION,
    id: runId,
    workflow: plan.id,
    file: plan.file,
    project: projectDirectory,
    inputs,
    card: card && { id: card.id, base: card.base, spentBefore: card.spentBefore },
    at: Date.now(),
  };
}
