import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { findTarget, readLightningConfig, type OptimizationTarget } from '../../core/learning/lightning';
import {
  computeMaxRunCount,
  searchPrompts,
  type SearchResult,
  splitCases,
  DEFAULT_SEARCH_PARAMETERS,
} from '../../core/learning/search';
import { resolvePromptUnderTest } from '../../core/learning/prompt-under-test';
import type { Project } from '../../core/project/project';
import type { TokenUsage } from '../../core/journal/usage';
import { createIgnoredDirectory } from '../../system/fs/ignored-directory';
import { openProject } from '../../system/storage/project';
import { rewriteText } from '../../system/fs/text';
import { Git } from '../../system/git/git';
import { takeSnapshot } from '../../system/git/trees';
import { RunStore } from '../../system/storage/run-store';
import { findIsolationRepository } from '../runs/run-context';
import { listMissingInputs } from '../workflows/inputs';
import type { ConfirmationPrompter } from '../project/user-prompts';
import { assertValidConfig } from '../project/open';
import { assertRunnersAvailable } from '../runs/start';
import { loadCases, collectCasesFromHistory, getDefaultCasesFile } from './cases';
import { type EvaluationContext, createTrialWorkflow, RunPromptEvaluator } from './prompt-evaluator';
import { formatRunMetrics } from '../../core/journal/describe';

export interface OptimizeRequest extends Pick<EvaluationContext, 'signal' | 'onProgress'> {
  /** The project-relative path of the cases file. */
  cases?: string;
  /** The project-relative path of the only workflow in which to look for the prompt. */
  workflow?: string;
  rounds?: number;
  maxRuns?: number;
  /** The budget in dollars. Defaults to the config's budget for a run. */
  usd?: number;
}

export interface PromptProposal {
  /** The prompt's project-relative path. */
  file: string;
  /** The absolute path of a copy with the proposed text. */
  path: string;
  patch: string;
  before: string;
  after: string;
}

export interface OptimizeResult extends Omit<SearchResult, 'prompt'> {
  runs: number;
  usage?: TokenUsage;
  /** The reason why the search stopped early or skipped a rewrite. */
  problem?: string;
  proposal?: PromptProposal;
}

/**
 * Returns the target `name` from core-config.yaml. An unlisted target has no metrics, and is scored by its checks
 * alone.
 */
export function resolveOptimizationTarget(project: Project, name: string): OptimizationTarget {
  assertValidConfig(project);
  const { targets, diagnostics } = readLightningConfig(project);
  const findings = diagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic));
  if (findings.length > 0) throw new OperationError('lightning-config-invalid', {}, { findings });
  return findTarget(targets, name) ?? { name, metrics: [] };
}

/**
 * Searches for a better prompt after the user confirms the budget, or returns undefined if they decline. Modifies no
 * project file.
 */
export async function optimizePrompt(
  project: Project,
  { name, metrics }: OptimizationTarget,
  request: OptimizeRequest,
  prompter: ConfirmationPrompter,
): Promise<OptimizeResult | undefined> {
  const caseFile = loadCases(project, name, request.cases);
  const promptUnderTest = resolvePromptUnderTest(project, name, caseFile ?? {}, request.workflow);
  const repository = await findIsolationRepository(
    createTrialWorkflow(project, promptUnderTest, { inputs: {}, checks: [], expect: [] }),
    'worktree',
  );
  const cases = caseFile?.cases ?? (await collectCasesFromHistory(project, promptUnderTest));
  if (cases.length < 2) {
    throw new OperationError(caseFile ? 'too-few-cases-in-file' : 'too-few-cases-in-history', {
      caseCount: cases.length,
      file: request.cases ?? getDefaultCasesFile(name),
    });
  }
  for (const evaluationCase of cases) {
    const trialWorkflow = createTrialWorkflow(project, promptUnderTest, evaluationCase);
    assertRunnersAvailable(trialWorkflow);
    const [missingInput] = listMissingInputs(trialWorkflow.plan, evaluationCase.inputs);
    if (missingInput)
      throw new OperationError('case-input-missing', {
        caseNumber: cases.indexOf(evaluationCase) + 1,
        name: missingInput.name,
      });
  }
  const searchParameters = { ...DEFAULT_SEARCH_PARAMETERS, rounds: request.rounds ?? DEFAULT_SEARCH_PARAMETERS.rounds };
  const minRunCount = computeMaxRunCount(cases, { rounds: 1, beam: 1, branches: 1 });
  const { usd, tokens } = project.config.limits.budget;
  const budget = {
    runs: Math.min(request.maxRuns ?? Infinity, computeMaxRunCount(cases, searchParameters)),
    usd: request.usd ?? usd,
    tokens,
  };
  if (budget.runs < minRunCount)
    throw new OperationError('run-budget-too-small', { runCount: minRunCount, limit: budget.runs });
  const { file } = promptUnderTest.entry;
  const details = [
    `${cases.length} cases from ${caseFile ? (request.cases ?? getDefaultCasesFile(name)) : 'past runs'}, ${splitCases(cases).holdoutCases.length} of them in the holdout set.`,
    `The optimization stops at ${budget.runs} runs of agents, $${budget.usd} or ${budget.tokens} tokens, whichever comes first.`,
    'Each run is in a workspace of its own. Your files are not changed.',
  ];
  if (!(await prompter.confirm(`Search for a better ${file}?`, details))) return undefined;

  const git = new Git(repository?.top ?? project.root);
  const originalText = project.readText(file);
  const evaluator = new RunPromptEvaluator({
    project,
    promptUnderTest,
    metrics,
    budget,
    snapshot: await takeSnapshot(git),
    signal: request.signal,
    onProgress: request.onProgress,
  });
  const { prompt, ...result } = await searchPrompts(
    originalText.replaceAll('\r\n', '\n').trim(),
    cases,
    searchParameters,
    evaluator,
  );
  const proposal = prompt === undefined ? undefined : await writeProposal(project, file, originalText, prompt);
  return {
    ...result,
    runs: evaluator.runs,
    usage: evaluator.usage,
    problem: evaluator.agentError ? `An agent failed. ${evaluator.agentError}` : evaluator.stopReason,
    proposal,
  };
}

/** Writes the old and the new text under `a/` and `b/`, so that their diff has git's usual path prefixes. */
async function writeProposal({ root }: Project, file: string, before: string, prompt: string): Promise<PromptProposal> {
  const after = `${prompt}\n`.replace(/\r?\n/g, before.includes('\r\n') ? '\r\n' : '\n');
  const proposalDirectory = join(RunStore.getInstance(root).getSiblingDirectory('proposals'), String(Date.now()));
  createIgnoredDirectory(proposalDirectory);
  for (const [side, text] of Object.entries({ a: before, b: after })) {
    mkdirSync(dirname(join(proposalDirectory, side, file)), { recursive: true });
    writeFileSync(join(proposalDirectory, side, file), text);
  }
  const diffArguments = [
    'diff',
    '--no-index',
    '--no-prefix',
    '--no-color',
    '--no-ext-diff',
    '--',
    `a/${file}`,
    `b/${file}`,
  ];
  const patch = await new Git(proposalDirectory).run(diffArguments, { allowsExitCodeOne: true });
  return { file, path: join(proposalDirectory, 'b', file), patch: patch.toString(), before, after };
}

/** Writes the proposed text to the prompt's file. Throws if that file has changed since the search began. */
export function applyProposal({ root }: Project, { file, path, before, after }: PromptProposal): void {
  if (openProject(root).readText(file) !== before)
    throw new OperationError('proposal-stale', { file, proposalPath: path });
  rewriteText(join(root, file), after);
}

export function formatOptimizeResult({
  tried,
  trainingScores,
  holdoutScores,
  runs,
  usage,
  problem,
  proposal,
}: OptimizeResult): string[] {
  const formatScoreLine = (splitLabel: string, scores: SearchResult['trainingScores']): string[] =>
    scores ? [`Score ${splitLabel}: ${scores.before.toFixed(2)} before, ${scores.after.toFixed(2)} after.`] : [];
  const improvedOnTrainingSet = trainingScores !== undefined && trainingScores.after > trainingScores.before;
  const outcomeText = holdoutScores
    ? 'The best rewrite is no clear gain on the holdout set'
    : tried === 0
      ? 'No rewrite was tried'
      : !improvedOnTrainingSet
        ? 'No rewrite beat the prompt'
        : 'The search was stopped before its final scores';
  return [
    [`Rewrites tried: ${tried}`, `runs: ${runs}`, ...formatRunMetrics({ usage }, 0)].join(' · '),
    ...formatScoreLine('on the training set', trainingScores),
    ...formatScoreLine('on the holdout set', holdoutScores),
    ...(problem ? [problem] : []),
    ...(proposal ? [] : [`${outcomeText}, so nothing is proposed.`]),
  ];
}
