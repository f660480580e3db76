import type { ControlReader } from './control';
import type { TranslatedNode, TranslationContext } from './translated-node';
import { isParallel, listNodeItems, normalizeStepName, toScalarText, type AiosStep } from './steps';
import { listNamedItems, getNameStem } from './values';

/**
 * Returns the indices in `parentStep.children` that each child depends on. A child that depends only on its predecessor
 * is omitted. Children that run in parallel form a group. A child depends on its `depends_on` entries, or else on the
 * previous group, and also on the earlier children whose outputs it reads.
 */
export function computeDependencies(parentStep: AiosStep, reader: ControlReader): Map<AiosStep, number[]> {
  const { children } = parentStep;
  const isFork = parentStep.isFork || (isParallel(parentStep) && children.length > 1);
  const isBranch = (step: AiosStep | undefined): boolean =>
    step !== undefined && (isFork || (isParallel(step) && step.children.length <= 1));
  const dependencies = new Map<AiosStep, number[]>();
  let [previousGroup, currentGroup]: [number[], number[]] = [[], []];
  for (const [i, step] of children.entries()) {
    const parallelSteps = listNodeItems(step.peekKey('parallel_with')).map(({ value }) =>
      reader.findStep(toScalarText(value) ?? ''),
    );
    if (
      !(isBranch(step) && isBranch(children[i - 1])) &&
      !currentGroup.some((j) => parallelSteps.includes(children[j]))
    )
      [previousGroup, currentGroup] = [currentGroup, []];
    const namedDependencies = listNodeItems(step.peekKey('depends_on')).map(({ value }) =>
      reader.findStep(toScalarText(value) ?? '')?.ancestry.find((candidate) => candidate.parent === parentStep),
    );
    const indices = namedDependencies.flatMap((candidate) =>
      candidate && children.indexOf(candidate) < i ? children.indexOf(candidate) : [],
    );
    const declaredIndices =
      indices.length > 0 || (Array.isArray(step.peekKey('depends_on')?.value) && namedDependencies.length === 0)
        ? indices
        : previousGroup;
    const producerIndices = children
      .slice(0, i)
      .flatMap((candidate, j) => (declaredIndices.join() !== String(i - 1) && isProducer(candidate, step) ? j : []));
    const dependencyIndices = [...new Set([...declaredIndices, ...producerIndices])];
    if (dependencyIndices.join() !== (i > 0 ? String(i - 1) : '')) dependencies.set(step, dependencyIndices);
    currentGroup.push(i);
  }
  return dependencies;
}

/** Returns an approval stage for each `depends_on` entry that names no earlier step. */
export function createDependencyStops(
  context: TranslationContext,
  step: AiosStep,
  reader: ControlReader,
): TranslatedNode[] {
  const allSteps = [...context.root.walkSteps()];
  return listNodeItems(step.peekKey('depends_on')).flatMap((node): TranslatedNode[] => {
    const name = toScalarText(node.value) ?? JSON.stringify(node.value);
    const dependency = reader.findStep(name);
    if (/^(none|null)$/i.test(name) || (dependency && allSteps.indexOf(dependency) < allSteps.indexOf(step))) return [];
    return [context.createStopStage(step, node, `"depends_on" names "${name}", which is no earlier step.`)];
  });
}

/** Returns whether `step` references `earlier` or one of its outputs. */
function isProducer(earlier: AiosStep, step: AiosStep): boolean {
  const collectNames = (subtree: AiosStep, keys: string[]): ReturnType<typeof listNamedItems> =>
    [...subtree.walkSteps()].flatMap((candidate) => keys.flatMap((key) => listNamedItems(candidate.peekKey(key))));
  const outputNames = collectNames(earlier, ['creates', 'outputs', 'output']).map(({ name }) =>
    normalizeStepName(getNameStem(name)),
  );
  const producedNames = new Set([...outputNames, ...[...earlier.walkSteps()].flatMap(({ names }) => names)]);
  return collectNames(step, ['requires', 'inputs', 'input', 'updates']).some(({ name, detail }) => {
    /** The paths in placeholders such as `{step.output}`. */
    const paths = [...JSON.stringify([name, detail]).matchAll(/\{([\w.-]+)/g)];
    const candidateNames = [name, toScalarText(detail) ?? '', ...paths.flatMap(([, path = '']) => path.split('.'))];
    return candidateNames.some((word) => producedNames.has(normalizeStepName(getNameStem(word))));
  });
}
