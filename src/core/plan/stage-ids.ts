import { toNameKey } from '../base/name-key';
import type { FieldReader } from '../base/fields';
import { type StageBlock, listChildBlocks, type LocatedName, type Stage, getStageWork } from './plan';

/** Returns the stage inside a `for_each` wrapper, or `stage` itself. */
export function unwrapStage(stage: Stage): Stage {
  return stage.kind === 'each' ? (stage.body[0] ?? stage) : stage;
}

/** Converts `text` to an id that is also a valid file name. */
export function toSafeId(text: string): string {
  return text.normalize('NFC').replace(/^\.+|[^\p{L}\p{M}\p{N}_.-]+/gu, '-');
}

function getTaskName(stage: Stage): string | undefined {
  const innerStage = unwrapStage(stage);
  const action = getStageWork(innerStage)?.action;
  const task = innerStage.kind === 'choice' ? innerStage.task : action?.kind === 'agent' ? action.task : undefined;
  return task?.replace(/\.md$/i, '');
}

/** Gives every stage of a workflow a unique id, and finds stages by id or task name. */
export class StageIdRegistry {
  private readonly stagesById = new Map<string, Stage>();
  private readonly stagesByTask = new Map<string, Stage[]>();
  private readonly prefixCounts = new Map<string, number>();
  private readonly explicitIds = new Set<string>();

  constructor(
    private readonly reader: FieldReader,
    body: StageBlock,
  ) {
    const listDeclaredStages = (block: StageBlock): Stage[] =>
      block.flatMap((stage) => [
        stage,
        ...(unwrapStage(stage).kind === 'choice'
          ? []
          : listChildBlocks(unwrapStage(stage)).flatMap(listDeclaredStages)),
      ]);
    const stages = listDeclaredStages(body);
    // Explicit ids are registered first, so that a generated id never collides with one.
    for (const stage of stages.filter(({ id }) => id)) {
      if (this.stagesById.has(stage.id)) {
        reader.report(
          stage.idRange ?? stage.range,
          'repeated-id',
          `Another stage has the id "${stage.id}". Rename one of them.`,
        );
        stage.id = '';
      } else this.stagesById.set(stage.id, stage);
      this.explicitIds.add(stage.id);
    }
    for (const stage of stages) {
      if (!stage.id) this.assignId(stage);
      this.assignVariantIds(unwrapStage(stage));
      const task = getTaskName(stage);
      if (task === undefined) continue;
      const taskStages = this.stagesByTask.get(toNameKey(task)) ?? [];
      taskStages.push(stage);
      this.stagesByTask.set(toNameKey(task), taskStages);
    }
  }

  /**
   * Generates an id for `stage`: its task name or card step, with a number if that is already used, or else its type
   * and a number.
   */
  assignId(stage: Stage): void {
    const innerStage = unwrapStage(stage);
    const taskName = getTaskName(stage);
    const task = taskName && toSafeId(taskName);
    const action = getStageWork(innerStage)?.action;
    const step =
      action?.kind === 'card' ? action.step : stage.kind === 'each' && stage.reviewAction ? 'consults' : undefined;
    const prefix =
      task ||
      step ||
      (stage.kind === 'each' && stage.workerCatalog
        ? 'workers'
        : innerStage.kind === 'work'
          ? innerStage.work.action.kind
          : innerStage.kind);
    let id: string;
    do {
      const count = (this.prefixCounts.get(prefix) ?? 0) + 1;
      this.prefixCounts.set(prefix, count);
      id = (task || step) && count === 1 ? prefix : `${prefix}-${count}`;
    } while (this.stagesById.has(id));
    stage.id = innerStage.id = id;
    this.stagesById.set(id, stage);
  }

  private assignVariantIds(stage: Stage): void {
    for (const [name, [variant]] of stage.kind === 'choice' ? stage.variants : []) {
      if (!variant) continue;
      variant.id = `${stage.id}.${name}`;
      if (this.stagesById.has(variant.id))
        this.reader.report(
          variant.range,
          'repeated-id',
          `Another stage has the id "${variant.id}". Rename one of them.`,
        );
    }
  }

  /**
   * Finds a stage by explicit id, else by generated id or task name. Reports a diagnostic if `name` matches no stage,
   * or several.
   */
  findStage({ name, range }: LocatedName): Stage | undefined {
    const taskStages = this.explicitIds.has(name) ? [] : (this.stagesByTask.get(toNameKey(name)) ?? []);
    const stage = taskStages.length > 1 ? undefined : (this.stagesById.get(name) ?? taskStages[0]);
    // Renaming a task also renames the stage whose id is generated from it.
    const isTaskMatch = stage && stage === taskStages[0];
    this.reader.references.push({
      kind: isTaskMatch ? 'task' : 'stage',
      name,
      range,
      stageRange: this.explicitIds.has(name) ? undefined : stage?.range,
    });
    if (taskStages.length > 1) {
      const message = `${taskStages.length} stages run the task "${name}". Give the one you mean an id, and use that.`;
      this.reader.report(range, 'unknown-stage', message);
    } else if (!stage)
      this.reader.reportUnknownName(range, 'unknown-stage', `No stage is named "${name}".`, name, [
        ...this.stagesById.keys(),
      ]);
    return stage;
  }
}
