import { computeMean } from '../base/lists';

/** The result of running one prompt on one case. */
export interface TrialResult {
  /** From 0 to 1. */
  score: number;
  /** The trial's inputs, outputs and check results, as text for the critic. */
  report: string;
}

export interface SearchParameters {
  rounds: number;
  /** The number of prompts retained after each round. */
  beam: number;
  /** The number of rewrites of each retained prompt in a round. */
  branches: number;
}

/**
 * The operations that a search needs. Each trial, critique and rewrite costs one run, and returns undefined once the
 * budget is exhausted.
 */
export interface PromptEvaluator<Case> {
  runTrials(prompt: string, cases: Case[], label: string): Promise<TrialResult[] | undefined>;
  critiquePrompt(prompt: string, reports: string[]): Promise<string | undefined>;
  rewritePrompt(prompt: string, critique: string): Promise<string | undefined>;
  hasBudget(runCount: number): boolean;
}

interface ScoreComparison {
  before: number;
  after: number;
}

export interface SearchResult {
  /** The number of rewrites that were scored. */
  tried: number;
  /** Absent if the budget did not cover the original prompt's trials. */
  trainingScores?: ScoreComparison;
  /** Absent if the budget ran out, or if no rewrite scored higher on the training set. */
  holdoutScores?: ScoreComparison;
  /** The rewrite that scored higher on both sets, if any. */
  prompt?: string;
}

export const DEFAULT_SEARCH_PARAMETERS: SearchParameters = { rounds: 2, beam: 2, branches: 2 };
const MAX_CRITIQUED_CASE_COUNT = 3;
/** A smaller gain is as likely to be timing noise as an effect of the prompt. */
const MIN_SCORE_GAIN = 0.05;

/** Assigns every third case, counting from the last, to the holdout set, and the rest to the training set. */
export function splitCases<Case>(cases: Case[]): { trainingCases: Case[]; holdoutCases: Case[] } {
  const isHoldout = (index: number): boolean => (cases.length - 1 - index) % 3 === 0;
  return {
    trainingCases: cases.filter((_, index) => !isHoldout(index)),
    holdoutCases: cases.filter((_, index) => isHoldout(index)),
  };
}

/**
 * Returns the number of runs that a search takes if it never stops early. Each rewrite takes 2 runs (critique and
 * rewrite) plus its training trials. The holdout set is run twice: with the original and with the best rewrite.
 */
export function computeMaxRunCount(cases: unknown[], { rounds, beam, branches }: SearchParameters): number {
  const { trainingCases, holdoutCases } = splitCases(cases);
  let [beamSize, rewriteCount] = [1, 0];
  for (let round = 0; round < rounds; round++) {
    rewriteCount += beamSize * branches;
    beamSize = Math.min(beam, beamSize * (1 + branches));
  }
  return trainingCases.length + rewriteCount * (2 + trainingCases.length) + 2 * holdoutCases.length;
}

interface Candidate {
  prompt: string;
  score: number;
  /** Sorted by ascending score. */
  trials: TrialResult[];
}

/** A beam search: critique a prompt from its worst cases, rewrite it, score the rewrite, and keep the best. */
export async function searchPrompts<Case>(
  seed: string,
  cases: Case[],
  parameters: SearchParameters,
  evaluator: PromptEvaluator<Case>,
): Promise<SearchResult> {
  const { trainingCases, holdoutCases } = splitCases(cases);
  const evaluatePrompt = async (prompt: string, caseSubset: Case[], label: string): Promise<Candidate | undefined> => {
    const trials = await evaluator.runTrials(prompt, caseSubset, label);
    return (
      trials && {
        prompt,
        score: computeMean(trials.map((trial) => trial.score)) ?? 0,
        trials: trials.toSorted((a, b) => a.score - b.score),
      }
    );
  };
  const evaluatedPrompts = new Set([seed]);
  /** Each `branch` starts at a different trial, so that the rewrites of one prompt get different critiques. */
  const createRewrite = async ({ prompt, trials }: Candidate, branch: number): Promise<Candidate | undefined> => {
    // Reserve the budget for the final holdout trials.
    if (!evaluator.hasBudget(2 + trainingCases.length + 2 * holdoutCases.length)) return undefined;
    const reports = [...trials.slice(branch), ...trials.slice(0, branch)]
      .slice(0, MAX_CRITIQUED_CASE_COUNT)
      .map(({ report }) => report);
    const critique = await evaluator.critiquePrompt(prompt, reports);
    const rewritten = critique && (await evaluator.rewritePrompt(prompt, critique))?.trim();
    if (!rewritten || evaluatedPrompts.has(rewritten)) return undefined;
    evaluatedPrompts.add(rewritten);
    return evaluatePrompt(rewritten, trainingCases, `Rewrite ${evaluatedPrompts.size - 1}`);
  };

  const baseline = await evaluatePrompt(seed, trainingCases, 'The prompt as it is');
  if (!baseline) return { tried: 0 };
  let [beam, tried] = [[baseline], 0];
  for (let round = 0; round < parameters.rounds && (beam[0]?.score ?? 0) < 1; round++) {
    const children: Candidate[] = [];
    for (const parent of beam)
      for (let branch = 0; branch < parameters.branches; branch++)
        children.push(...[(await createRewrite(parent, branch)) ?? []].flat());
    tried += children.length;
    // The sort is stable, so a rewrite has to beat its parent.
    beam = [...beam, ...children].sort((a, b) => b.score - a.score).slice(0, parameters.beam);
  }
  const [bestCandidate = baseline] = beam;
  const result: SearchResult = { tried, trainingScores: { before: baseline.score, after: bestCandidate.score } };
  const baselineHoldout =
    bestCandidate === baseline
      ? undefined
      : await evaluatePrompt(seed, holdoutCases, 'The prompt as it is, on the holdout set');
  const bestHoldout =
    baselineHoldout &&
    (await evaluatePrompt(bestCandidate.prompt, holdoutCases, 'The best rewrite, on the holdout set'));
  if (!baselineHoldout || !bestHoldout) return result;
  const prompt = bestHoldout.score >= baselineHoldout.score + MIN_SCORE_GAIN ? bestCandidate.prompt : undefined;
  return { ...result, holdoutScores: { before: baselineHoldout.score, after: bestHoldout.score }, prompt };
}
