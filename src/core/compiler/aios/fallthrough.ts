import { END_TARGET } from '../../plan/plan';
import type { StepControl } from './control';
import type { AiosStep } from './steps';

/** A branch `target` of `decisionStep` that another branch would fall through to in declaration order. */
export interface BranchFallthrough {
  target: AiosStep;
  decisionStep: AiosStep;
}

/** Returns the fallthroughs, keyed by the step that precedes each target. The user decides whether one is intended. */
export function findFallthroughs(
  root: AiosStep,
  controls: Map<AiosStep, StepControl>,
): Map<AiosStep, BranchFallthrough> {
  const stepIndexes = new Map([...root.walkSteps()].map((step, i) => [step, i]));
  const getStepIndex = (step: AiosStep): number => stepIndexes.get(step) ?? 0;
  const fallthroughs = new Map<AiosStep, BranchFallthrough>();
  for (const [decisionStep, { rules, failure }] of controls) {
    const listForwardTargets = (controlRules: StepControl['rules']): AiosStep[] =>
      controlRules
        .flatMap(({ effect }) => (effect.kind === 'jump' && effect.to !== END_TARGET ? effect.to : []))
        .filter((to) => getStepIndex(to) > getStepIndex(decisionStep) && !to.isEnd)
        .sort((a, b) => getStepIndex(a) - getStepIndex(b));
    const [successTargets, failureTargets] = [listForwardTargets(rules), listForwardTargets(failure ? [failure] : [])];
    const isOnSuccessPath = (target: AiosStep): boolean =>
      successTargets.some((other) => getStepIndex(other) >= getStepIndex(target));
    /**
     * Targets that another path from `decisionStep` would also reach: each success target but the first, and each
     * failure target that no success jump reaches or passes.
     */
    const ambiguousTargets = [
      ...successTargets.filter((to) => to !== successTargets[0]),
      ...failureTargets.filter((to) => !isOnSuccessPath(to)),
    ];
    for (const target of ambiguousTargets.filter(
      (to) => !to.peekKey('condition', 'when', 'if', 'skip_if', 'optional'),
    )) {
      const previousStep = findPreviousStep(target);
      const lastDescendant = previousStep && [...previousStep.walkSteps()].at(-1);
      const hasExplicitSuccessor = ({ condition, verdict, question, effect }: StepControl['rules'][number]): boolean =>
        (condition ?? verdict ?? question) === undefined || (effect.kind === 'jump' && effect.to === target);
      if (
        previousStep &&
        lastDescendant &&
        !lastDescendant.isEnd &&
        ![previousStep, lastDescendant].some((candidate) => controls.get(candidate)?.rules.some(hasExplicitSuccessor))
      )
        fallthroughs.set(previousStep, { target, decisionStep });
    }
  }
  return fallthroughs;
}

function findPreviousStep(step: AiosStep): AiosStep | undefined {
  const siblings = step.parent?.children ?? [];
  return siblings[siblings.indexOf(step) - 1] ?? (step.parent && findPreviousStep(step.parent));
}
