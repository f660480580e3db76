import { CRITIQUE_PROMPT, REWRITE_PROMPT } from '../../core/agent/builtin-prompts';
import type { EvaluationCase } from '../../core/learning/cases';
import { MetricsCalculator } from '../../core/learning/metrics-calculator';
import { computeReward } from '../../core/learning/reward';
import type { PromptEvaluator, TrialResult } from '../../core/learning/search';
import type { PromptUnderTest } from '../../core/learning/prompt-under-test';
import { computeMean } from '../../core/base/lists';
import type { RunBudget } from '../../core/project/config';
import { toNameKey } from '../../core/base/name-key';
import { type Project } from '../../core/project/project';
import { addUsage, type TokenUsage } from '../../core/journal/usage';
import { truncateText } from '../../core/base/truncate';
import { formatCommand } from '../../core/plan/plan';
import { listBlockOutputs } from '../../core/compiler/dataflow';
import { stringifyValue } from '../../core/plan/value';
import type { TracedRun } from '../runs/traced-run';
import { type ValidatedWorkflow } from '../workflows/load';
import { createScratchWorkflow, createReadOnlyStage, executeScratchRun } from '../runs/scratch-run';

interface SearchBudget extends RunBudget {
  runs: number;
}

export interface EvaluationContext {
  project: Project;
  promptUnderTest: PromptUnderTest;
  metrics: string[];
  budget: SearchBudget;
  /** The commit that records the user's files at the start of the search. */
  snapshot: string;
  signal?: AbortSignal;
  onProgress?: (progress: { doing: string; runs: number; usage?: TokenUsage }) => void;
}

const MAX_REPORT_LENGTH = 6000;

/**
 * Builds a workflow of the prompt's stages, followed by one stage for each check and expectation of the case. Checks
 * receive every input and output.
 */
export function createTrialWorkflow(
  project: Project,
  promptUnderTest: PromptUnderTest,
  { inputs, checks, expect }: EvaluationCase,
): ValidatedWorkflow {
  const workflow = promptUnderTest.createWorkflow(Object.keys(inputs));
  const { plan } = createScratchWorkflow(project, workflow, promptUnderTest.entry.resourceRoot);
  const optionalInputs = [...plan.inputs, ...listBlockOutputs(plan.body)].map(({ name }) => ({
    [name]: { optional: true },
  }));
  const scoringStages = [
    ...checks.map((run, index) => ({
      id: `check-${index + 1}`,
      run,
      inputs: Object.assign({}, ...optionalInputs) as object,
      continue_on_error: true,
    })),
    ...expect.map((condition, index) => ({
      id: `expect-${index + 1}`,
      set: { [`met_${index + 1}`]: condition },
      continue_on_error: true,
    })),
  ];
  return createScratchWorkflow(
    project,
    { ...workflow, stages: [...workflow.stages, ...scoringStages] },
    promptUnderTest.entry.resourceRoot,
  );
}

/**
 * Evaluates prompts with real runs in temporary worktrees. Runs are sequential, so the budget is checked before each.
 */
export class RunPromptEvaluator implements PromptEvaluator<EvaluationCase> {
  runs = 0;
  usage?: TokenUsage;
  /** The reason why the evaluator stopped starting runs. */
  stopReason?: string;
  /** The most recent failure of the critic or the rewriter. */
  agentError?: string;
  /** The duration of the original prompt on each case. */
  private readonly baselineMsByCase = new Map<EvaluationCase, number>();

  constructor(private readonly context: EvaluationContext) {}

  /** True if `runCount` more runs fit the budget, at the mean cost of the runs so far. Otherwise sets `stopReason`. */
  hasBudget(runCount: number): boolean {
    const { budget, signal } = this.context;
    const remainingBudget = this.getRemainingBudget();
    const isCovered = (key: keyof RunBudget): boolean =>
      remainingBudget[key] > 0 &&
      remainingBudget[key] >= ((budget[key] - remainingBudget[key]) / (this.runs || 1)) * runCount;
    if (signal?.aborted) this.stopReason = 'The optimization was cancelled.';
    else if (this.runs + runCount > budget.runs || !isCovered('usd') || !isCovered('tokens'))
      this.stopReason = 'The optimization budget is exhausted.';
    else return true;
    return false;
  }

  async runTrials(prompt: string, cases: EvaluationCase[], label: string): Promise<TrialResult[] | undefined> {
    const { project, promptUnderTest } = this.context;
    const trials: TrialResult[] = [];
    for (const [index, evaluationCase] of cases.entries()) {
      const workflow = createTrialWorkflow(
        project.forkWithText(promptUnderTest.entry.file, prompt),
        promptUnderTest,
        evaluationCase,
      );
      const trial = await this.executeRun(
        workflow,
        evaluationCase,
        `${label}: case ${index + 1} of ${cases.length}`,
        (tracedRun) => this.scoreTrial(tracedRun, evaluationCase),
      );
      if (!trial) return undefined;
      trials.push(trial);
    }
    return trials;
  }

  critiquePrompt(prompt: string, reports: string[]): Promise<string | undefined> {
    return this.runAdvisorAgent(
      'Critiquing',
      CRITIQUE_PROMPT,
      { prompt, accounts: reports.join('\n\n---\n\n') },
      'critique',
    );
  }

  rewritePrompt(prompt: string, critique: string): Promise<string | undefined> {
    return this.runAdvisorAgent('Rewriting', REWRITE_PROMPT, { prompt, critique }, 'new_prompt');
  }

  /**
   * Runs a read-only agent with `instructions`, and returns its output `outputName`. Sets `agentError` if that is
   * missing.
   */
  private runAdvisorAgent(
    progressLabel: string,
    instructions: string,
    inputs: EvaluationCase['inputs'],
    outputName: string,
  ): Promise<string | undefined> {
    const { project, promptUnderTest } = this.context;
    const {
      agent = '',
      runner = project.config.agentRunners.get(toNameKey(agent)),
      model,
    } = promptUnderTest.agentOptions;
    const stages = [
      createReadOnlyStage(progressLabel.toLowerCase(), instructions, inputs, outputName, { runner, model }),
    ];
    return this.executeRun(
      createScratchWorkflow(project, { stages }, promptUnderTest.entry.resourceRoot),
      { inputs },
      progressLabel,
      ({ run }) => {
        const value = run.view.outputs[outputName];
        if (value === undefined)
          this.agentError = [run.view.ended?.reason, run.readLogTail(progressLabel.toLowerCase()).trim().slice(-300)]
            .join(' ')
            .trim();
        return value === undefined ? undefined : stringifyValue(value);
      },
    );
  }

  private getRemainingBudget(): RunBudget {
    const { usd, tokens } = this.context.budget;
    const { costUsd = 0, inputTokens = 0, outputTokens = 0 } = this.usage ?? {};
    return { usd: usd - costUsd, tokens: tokens - inputTokens - outputTokens };
  }

  /**
   * Runs `workflow`, and returns the result of `readResult`. Returns undefined if a limit or a cancellation prevents or
   * aborts the run.
   */
  private async executeRun<T>(
    workflow: ValidatedWorkflow,
    { inputs, from }: Pick<EvaluationCase, 'inputs' | 'from'>,
    progressLabel: string,
    readResult: (tracedRun: TracedRun) => T,
  ): Promise<T | undefined> {
    const { snapshot, signal, onProgress } = this.context;
    if (!this.hasBudget(1)) return undefined;
    onProgress?.({ doing: progressLabel, runs: this.runs, usage: this.usage });
    const declaredInputs = Object.entries(inputs).filter(([name]) =>
      workflow.plan.inputs.some((input) => input.name === name),
    );
    const request = {
      inputs: Object.fromEntries(declaredInputs),
      from: from ?? snapshot,
      budget: this.getRemainingBudget(),
      signal,
    };
    return executeScratchRun(workflow, request, (tracedRun, { usage, needs }) => {
      this.runs++;
      if (usage) this.usage = addUsage(this.usage, usage);
      // A run that was aborted by a limit is no evidence about its prompt, so it is not scored.
      const abortReason = signal?.aborted
        ? 'The optimization was cancelled.'
        : needs.find(({ kind }) => ['budget', 'quota', 'model'].includes(kind))?.message;
      this.stopReason = abortReason ?? this.stopReason;
      return abortReason === undefined ? readResult(tracedRun) : undefined;
    });
  }

  /**
   * The score is the fraction of checks that passed, times the reward of the target's metrics if it has any. A failed
   * run scores 0.
   */
  private scoreTrial(tracedRun: TracedRun, evaluationCase: EvaluationCase): TrialResult {
    const { run } = tracedRun;
    const { executions, outputs } = run.view;
    const checkResults = [
      ...evaluationCase.checks.map((check, index) => {
        const passed = executions.get(`check-${index + 1}`)?.status === 'succeeded';
        return {
          passed,
          text: `Check ${formatCommand(check)}: ${passed ? 'passed' : `failed\n${run.readLogTail(`check-${index + 1}`).slice(-800)}`}`,
        };
      }),
      ...evaluationCase.expect.map((condition, index) => {
        const passed = outputs[`met_${index + 1}`] === true;
        return { passed, text: `Expected ${condition}: ${passed ? 'met' : 'not met'}` };
      }),
    ];
    const success =
      run.status === 'succeeded' ? (computeMean(checkResults.map(({ passed }) => Number(passed))) ?? 1) : 0;
    const performance = { ...new MetricsCalculator(tracedRun.getTrace()).measureRun(), success: Math.ceil(success) };
    if (!this.baselineMsByCase.has(evaluationCase)) this.baselineMsByCase.set(evaluationCase, performance.ms);
    const { metrics } = this.context;
    const reward =
      metrics.length > 0 ? computeReward(performance, metrics, this.baselineMsByCase.get(evaluationCase)) : undefined;
    const reportLines = [
      ...checkResults.map(({ text }) => text),
      `The run ${run.status}. ${run.view.ended?.reason ?? ''}`,
      reward && `Metrics: ${JSON.stringify(reward.metrics)}`,
      ...[...executions.values()].map(({ key, summary }) => summary && `${key} said: ${summary}`),
      `Inputs: ${truncateText(JSON.stringify(evaluationCase.inputs), MAX_REPORT_LENGTH / 3)}`,
      `Outputs: ${JSON.stringify(outputs)}`,
    ];
    return {
      score: success * (reward?.reward ?? 1),
      report: truncateText(reportLines.filter(Boolean).join('\n'), MAX_REPORT_LENGTH),
    };
  }
}
