import { isExactNumber } from '../base/exact-json';
import { computeSum } from '../base/lists';
import { truncateText } from '../base/truncate';
import { type Value, stringifyValue } from '../plan/value';

/** The reward that one choice of a variant earned. */
export interface Observation {
  variant: string;
  /** The key, from `toContextKey`, of the stage's `context` value at the time of the choice. */
  context?: string;
  /** From 0 to 1. */
  reward: number;
}

/** The observations from earlier runs by stage id, newest first. */
export type VariantHistory = Record<string, Observation[]>;

/** The weight of an observation relative to the next newer one, so that about the last twenty dominate. */
const DISCOUNT_FACTOR = 0.95;
/** Scales the bonus that a rarely tried variant adds to its mean reward. */
const EXPLORATION_WEIGHT = 0.25;
/** The maximum total weight, in observations, of a variant's results in other contexts. */
const PRIOR_WEIGHT = 0.5;

/**
 * Returns the context key of `rawValue`. Numbers are bucketed by power of ten (350 becomes `100+`), because exact
 * values rarely repeat.
 */
export function toContextKey(rawValue: Value): string {
  const value = isExactNumber(rawValue) ? Number(rawValue) : rawValue;
  if (typeof value !== 'number' || value === 0) return truncateText(stringifyValue(value), 100);
  return `${Number(value.toExponential().replace(/[\d.]+e/, '1e'))}+`;
}

/**
 * A multi-armed bandit: selects among one stage's variants (its alternative implementations), balancing the best mean
 * reward against trying the others. Uses discounted UCB (upper confidence bound), in which old rewards weigh less.
 */
export class Bandit {
  /** Choices without a reward yet. Each counts as a trial, which spreads concurrent choices across variants. */
  private readonly pendingChoices: Omit<Observation, 'reward'>[] = [];

  /** `observations` are ordered newest first. */
  constructor(private readonly observations: Observation[]) {}

  /** Returns the variant with the highest score in `context`, the first on a tie, and counts it as a pending trial. */
  choose(variants: string[], context?: string): string {
    const contextObservations = this.observations.filter((observation) => observation.context === context);
    const otherObservations = this.observations.filter((observation) => observation.context !== context);
    const arms = variants.map((variant) => {
      const [contextTotals, otherTotals] = [
        sumDiscountedRewards(contextObservations, variant),
        sumDiscountedRewards(otherObservations, variant),
      ];
      const priorWeight = Math.min(PRIOR_WEIGHT, otherTotals.weight);
      const pendingCount = this.pendingChoices.filter(
        (observation) => observation.variant === variant && observation.context === context,
      ).length;
      const mean =
        (contextTotals.total + (priorWeight && (priorWeight * otherTotals.total) / otherTotals.weight)) /
        (contextTotals.weight + priorWeight);
      // A variant without observations gets the maximum mean, so that it is tried.
      return { variant, tries: contextTotals.weight + pendingCount, mean: Number.isNaN(mean) ? 1 : mean };
    });
    const logTrialCount = Math.log(1 + computeSum(arms.map(({ tries: trialCount }) => trialCount)));
    const computeScore = ({ mean, tries: trialCount }: (typeof arms)[number]): number =>
      mean + EXPLORATION_WEIGHT * Math.sqrt(logTrialCount / Math.max(trialCount, Number.EPSILON));
    const { variant } = arms.reduce((best, arm) => (computeScore(arm) > computeScore(best) ? arm : best));
    this.pendingChoices.push({ variant, context });
    return variant;
  }
}

function sumDiscountedRewards(newestFirst: Observation[], variant: string): { weight: number; total: number } {
  let [weight, total] = [0, 0];
  for (const [age, observation] of newestFirst.entries()) {
    if (observation.variant !== variant) continue;
    weight += DISCOUNT_FACTOR ** age;
    total += DISCOUNT_FACTOR ** age * observation.reward;
  }
  return { weight, total };
}
