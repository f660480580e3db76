import { createWarning } from '../base/diagnostic';
import type { FieldReader } from '../base/fields';
import { findClosestMatch, formatSuggestion } from '../base/suggest';
import {
  type StageBlock,
  listChildBlocks,
  type CallStage,
  type LocatedName,
  listStageReads,
  type StageOutput,
  isPredecessor,
  type RunInput,
  type Stage,
} from '../plan/plan';
import { CODEBASE_INPUT, type ValueType } from '../plan/value';

/** The stage that reads a name, the producers in its block, and the enclosing scope. */
interface Scope {
  stage: Stage;
  producers: Map<string, Stage[]>;
  parentScope?: Scope;
}

interface ValueRead extends LocatedName {
  optional?: boolean;
  type?: ValueType;
}

/**
 * Checks that every name a stage reads comes from an earlier stage or from the run, and returns the run's inputs. Also
 * sets the `outputs` of each composite stage to those of its children.
 */
export function analyzeDataflow(
  reader: FieldReader,
  body: StageBlock,
  declaredInputs: RunInput[] | undefined,
): RunInput[] {
  const analyzer = new DataflowAnalyzer(reader, declaredInputs);
  analyzer.collectOutputs(body);
  analyzer.checkBlock(body);
  return [...analyzer.inputs.values()];
}

/** Returns the outputs of the stages in `block`. If two have the same name, the later one is kept. */
export function listBlockOutputs(block: StageBlock): StageOutput[] {
  return [...new Map(block.flatMap(({ outputs }) => outputs).map((output) => [output.name, output])).values()];
}

class DataflowAnalyzer {
  readonly inputs: Map<string, RunInput>;
  private readonly firstProducers = new Map<string, Stage>();

  constructor(
    private readonly reader: FieldReader,
    private readonly declaredInputs: RunInput[] | undefined,
  ) {
    this.inputs = new Map(declaredInputs?.map((input) => [input.name, input]));
  }

  collectOutputs(block: StageBlock): void {
    for (const stage of block) {
      const childStages = listChildBlocks(stage).flat();
      if (childStages.length > 0) {
        this.collectOutputs(childStages);
        stage.outputs = listBlockOutputs(childStages).map((output) =>
          stage.kind === 'each' ? { ...output, type: 'json' } : output,
        );
      }
      for (const { name } of stage.outputs) if (!this.firstProducers.has(name)) this.firstProducers.set(name, stage);
    }
  }

  checkBlock(block: StageBlock, parentScope?: Scope): void {
    const producers = this.indexProducers(block);
    for (const stage of block) {
      const scope = { stage, producers, parentScope };
      for (const read of listStageReads(stage)) this.checkRead(read, scope);
      if (stage.kind === 'workflow') this.checkCall(stage);
      for (const childBlock of listChildBlocks(stage)) this.checkBlock(childBlock, scope);
      // These conditions are evaluated after the stage, so they can read its outputs.
      const conditions = [
        stage.kind === 'loop' ? stage.until : undefined,
        ...(stage.jumps ?? []).map(({ when }) => when),
      ];
      for (const variable of conditions.flatMap((condition) => condition?.variables ?? []))
        if (!hasOutput(stage, variable.name)) this.checkRead(variable, scope);
    }
  }

  private indexProducers(block: StageBlock): Map<string, Stage[]> {
    const producers = new Map<string, Stage[]>();
    for (const stage of block) {
      for (const { name, range } of stage.outputs) {
        const earlierProducers = producers.get(name) ?? [];
        const lastProducer = earlierProducers.at(-1);
        if (lastProducer && !isPredecessor(lastProducer, stage)) {
          const message = `"${lastProducer.id}" and "${stage.id}" run in parallel, and both produce "${name}". Rename one.`;
          this.reader.report(range, 'repeated-output', message);
        }
        earlierProducers.push(stage);
        producers.set(name, earlierProducers);
      }
    }
    return producers;
  }

  /**
   * Checks that a value is available to the stage of `scope`: from a predecessor, a `for_each` item or a loop counter
   * (innermost scope first), or else as a run input. If the workflow declares no inputs, an unknown name becomes one.
   */
  private checkRead(valueRead: ValueRead, scope: Scope): void {
    const { name, range, optional = false, type } = valueRead;
    let parallelProducer: Stage | undefined;
    let isFromPreviousIteration = false;
    for (let currentScope: Scope | undefined = scope; currentScope; currentScope = currentScope.parentScope) {
      const { stage } = currentScope;
      const producers = currentScope.producers.get(name) ?? [];
      if (producers.some((producer) => isPredecessor(producer, stage))) return;
      if (currentScope !== scope && stage.kind === 'each' && stage.item === name) return;
      if (stage.kind === 'loop' && stage.counter === name) return;
      isFromPreviousIteration ||= currentScope !== scope && stage.kind === 'loop' && hasOutput(stage, name);
      parallelProducer ??= producers.find((producer) => producer !== stage && !isPredecessor(stage, producer));
    }

    const runInput = this.inputs.get(name);
    if (runInput) {
      if (this.declaredInputs) return;
      runInput.optional &&= optional;
      if (runInput.type === 'text' && type) runInput.type = type;
    } else if (isFromPreviousIteration && optional) {
      // The value is absent in the first iteration, which an optional read allows.
    } else if (parallelProducer) {
      const hint = `Move this stage after it, or add it to "needs".`;
      this.reader.report(
        range,
        'unknown-name',
        `"${name}" comes from "${parallelProducer.id}", which may not have run yet. ${hint}`,
      );
    } else if (this.declaredInputs || scope.stage.kind === 'join') {
      this.reader.report(
        range,
        'unknown-name',
        `No earlier stage produces "${name}", and it is not an input.${this.formatHint(name)}`,
        this.firstProducers.has(name) ? [] : this.reader.createSpellingFixes(range, name, this.availableNames),
      );
    } else {
      this.inputs.set(name, { name, range, optional, type: type ?? 'text' });
      const suggestion = this.firstProducers.has(name) ? undefined : findClosestMatch(name, this.firstProducers.keys());
      const message = `No stage produces "${name}", so the run will ask for it. Did you mean "${String(suggestion)}"?`;
      if (suggestion)
        this.reader.diagnostics.push(
          createWarning(range, 'near-output', message, this.reader.createSpellingFixes(range, name, [suggestion])),
        );
    }
  }

  private get availableNames(): string[] {
    return [...this.inputs.keys(), ...this.firstProducers.keys()];
  }

  private formatHint(name: string): string {
    const laterProducer = this.firstProducers.get(name);
    if (laterProducer) return ` It comes from "${laterProducer.id}", which has not run by then.`;
    return formatSuggestion(name, this.availableNames) || ' Add it to the workflow\'s "inputs".';
  }

  private checkCall({ plan, inputs, outputs, range }: CallStage): void {
    const { reader } = this;
    const inputNames = plan.inputs.map(({ name }) => name);
    const outputNames = listBlockOutputs(plan.body).map(({ name }) => name);
    for (const input of inputs.filter(({ name }) => name !== CODEBASE_INPUT && !inputNames.includes(name))) {
      reader.reportUnknownName(
        input.range,
        'unknown-name',
        `The workflow "${plan.id}" has no input "${input.name}".`,
        input.name,
        inputNames,
      );
    }
    for (const output of outputs.filter(({ name }) => !outputNames.includes(name))) {
      reader.reportUnknownName(
        output.range,
        'unknown-name',
        `The workflow "${plan.id}" does not produce "${output.name}".`,
        output.name,
        outputNames,
      );
    }
    for (const { name, optional, default: defaultValue } of plan.inputs) {
      if (optional || defaultValue !== undefined || inputs.some((input) => input.name === name)) continue;
      reader.report(
        range,
        'unknown-name',
        `The workflow "${plan.id}" needs "${name}". Add it to this stage's "inputs".`,
      );
    }
  }
}

function hasOutput({ outputs }: Stage, name: string): boolean {
  return outputs.some((output) => output.name === name);
}
