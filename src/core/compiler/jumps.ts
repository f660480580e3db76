import { computeSum } from '../base/lists';
import { type FieldReader, isRecord, listItemsWithPaths } from '../base/fields';
import type { YamlPath } from '../base/yaml';
import { readNames } from './declarations';
import type { Expression } from '../plan/expression';
import {
  type StageBlock,
  listChildBlocks,
  END_TARGET,
  type StageJump,
  type LocatedName,
  isPredecessor,
  type Stage,
  walkStages,
} from '../plan/plan';
import type { WorkflowContext } from './read-stages';
import { jumpShape, type StageFields } from './schema';

const TRIGGERS_BY_KEY = { goto: 'succeeded', on_failure: 'failed', on_skip: 'skipped' } as const;

/** Reads a stage's `goto`, `on_failure` and `on_skip` keys. Returns undefined if it has no jumps. */
export function readJumps(
  { reader, project }: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  compileCondition: (path: YamlPath, source: string | number | boolean) => Expression,
): StageJump[] | undefined {
  const jumps = (Object.keys(TRIGGERS_BY_KEY) as (keyof typeof TRIGGERS_BY_KEY)[]).flatMap((key) =>
    listItemsWithPaths<unknown>([...path, key], fields[key]).map(([jumpPath, raw]): StageJump => {
      const { when, to, fail, max } = reader.readFields(
        jumpPath,
        isRecord(raw) ? raw : { to: raw },
        jumpShape,
        'a jump',
      );
      if ((to === undefined) === (fail === undefined))
        reader.report(reader.yaml.getRange(jumpPath), 'missing-key', 'Give a jump either "to" or "fail".');
      return {
        on: TRIGGERS_BY_KEY[key],
        when: when === undefined ? undefined : compileCondition([...jumpPath, 'when'], when),
        to: readNames(reader, isRecord(raw) ? [...jumpPath, 'to'] : jumpPath, to)[0],
        fail,
        maxCount: max ?? project.config.limits.loopTurns - 1,
      };
    }),
  );
  return jumps.length > 0 ? jumps : undefined;
}

/** A stage and the block that contains it. */
interface StageLocation {
  stage: Stage;
  block: StageBlock;
}

/** Validates each jump's target, and links each backward jump to its loop. The blocks of `body` must be sorted. */
export function linkJumps(reader: FieldReader, body: StageBlock): void {
  /** Maps each stage id to the stage's ancestors, outermost first, followed by the stage itself. */
  const ancestryById = new Map<string, StageLocation[]>();
  const indexBlock = (block: StageBlock, ancestors: StageLocation[]): void => {
    for (const stage of block) {
      if (!ancestryById.has(stage.id)) ancestryById.set(stage.id, [...ancestors, { stage, block }]);
      for (const childBlock of listChildBlocks(stage)) indexBlock(childBlock, [...ancestors, { stage, block }]);
    }
  };
  const stages = [...walkStages(body)];
  const jumpingStages = stages.filter(({ jumps }) => jumps);
  if (jumpingStages.length > 0) indexBlock(body, []);
  for (const { id, jumps = [] } of jumpingStages)
    for (const jump of jumps) if (jump.to) linkJump(reader, ancestryById, id, jump, jump.to);

  const jumps = jumpingStages.flatMap((stage) => stage.jumps ?? []);
  for (const stage of stages) {
    if (stage.kind !== 'loop' || stage.until) continue;
    const loopJumps = jumps.filter(({ loop }) => loop === stage);
    if (loopJumps.length === 0)
      reader.report(stage.range, 'missing-key', 'Add "until": a loop stage needs it, or a "goto" that leads back.');
    if (!stage.declaredKeys?.includes('max_turns'))
      stage.maxTurns = 1 + computeSum(loopJumps.map(({ maxCount }) => maxCount));
  }
}

/**
 * Reports a jump whose target is unknown, or that crosses parallel stages or enters a conditional. A backward jump
 * requires both ends to be in the same loop's body, and gets that loop as `jump.loop`.
 */
function linkJump(
  reader: FieldReader,
  ancestryById: Map<string, StageLocation[]>,
  sourceId: string,
  jump: StageJump,
  { name, range }: LocatedName,
): void {
  const [sourcePath = [], targetPath] = [ancestryById.get(sourceId), ancestryById.get(name)];
  if (targetPath) reader.references.push({ kind: 'stage', name, range });
  else if (name !== END_TARGET)
    return reader.reportUnknownName(range, 'unknown-stage', `No stage is named "${name}".`, name, [
      ...ancestryById.keys(),
      END_TARGET,
    ]);
  // The depth at which the two paths diverge. A jump to an enclosing stage restarts that stage.
  const divergenceDepth = targetPath
    ? sourcePath.findIndex(
        ({ stage }, i) => stage !== targetPath[i]?.stage || i === sourcePath.length - 1 || i === targetPath.length - 1,
      )
    : 0;
  const [sourceLocation, targetLocation] = [sourcePath[divergenceDepth], targetPath?.[divergenceDepth]];
  const isSequential = ({ stage, block }: StageLocation): boolean =>
    block.every((other) => other === stage || isPredecessor(other, stage) || isPredecessor(stage, other));
  const crossedContainers = [
    ...sourcePath.slice(divergenceDepth, -1),
    ...(targetPath?.slice(divergenceDepth, -1) ?? []),
  ];
  const canCrossContainers = crossedContainers.every(
    (location) =>
      ['group', 'loop'].includes(location.stage.kind) ||
      (location.stage.kind === 'conditional' && sourcePath.includes(location)),
  );
  const crossedStages = [...sourcePath.slice(divergenceDepth), ...(targetPath?.slice(divergenceDepth) ?? [])];
  if (
    !canCrossContainers ||
    !crossedStages.every(isSequential) ||
    crossedStages.some(({ stage }) => stage.fork) ||
    (targetLocation && sourceLocation?.block !== targetLocation.block)
  )
    return reader.report(
      range,
      'fork-join',
      `A jump cannot enter or leave stages that run in parallel, or enter a conditional, as this one to "${name}" would.`,
    );
  if (!sourceLocation || !targetLocation || isPredecessor(sourceLocation.stage, targetLocation.stage)) return;
  const loop = sourcePath[divergenceDepth - 1]?.stage;
  if (loop?.kind === 'loop') jump.loop = loop;
  else reader.report(range, 'cycle', `"${name}" has run by now. To go back to it, put both stages in a "type: loop".`);
}

export function describeJump({ on, when, to }: StageJump): string {
  const trigger = [{ succeeded: '', failed: 'on failure', skipped: 'if skipped' }[on], when && `if ${when.source}`]
    .filter(Boolean)
    .join(' ');
  return `→ ${to?.name ?? 'fails'}${trigger && ` ${trigger}`}`;
}
