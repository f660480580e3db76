import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import { type FieldReader, isRecord } from '../base/fields';
import { MAX_STAGE_DEPTH } from '../base/limits';
import { findClosestMatch } from '../base/suggest';
import type { YamlPath } from '../base/yaml';
import { readYamlValue } from '../plan/yaml-value';
import { readInputs, readName, readNames, readOutputs } from './declarations';
import { compileExpression, type Expression } from '../plan/expression';
import { readJumps } from './jumps';
import {
  type StageBlock,
  type LocatedName,
  type Plan,
  type SetAction,
  type Stage,
  type StageBase,
  createStageBase,
} from '../plan/plan';
import { readCardStage } from './read-card';
import { readBranches, readFork, readJoin } from './read-forks';
import { readChoice } from './read-variants';
import type { WorkReader } from './read-work';
import {
  FORM_KEYS,
  inferStageForm,
  listRequiredKeys,
  STAGE_TYPES,
  type StageFields,
  type StageForm,
  stageShapes,
} from './schema';

/** The `needs` and `wait_for` names of each stage, to be resolved once every stage has an id. */
export interface DeclaredOrder {
  needs: Map<Stage, LocatedName[]>;
  waitFor: Map<Stage, LocatedName[]>;
}

export interface WorkflowContext {
  project: Project;
  reader: FieldReader;
  workReader: WorkReader;
  organizer?: LocatedName;
  /** Compiles a called workflow. Reports a diagnostic and returns undefined if it cannot be called. */
  compileCall: (name: string, range: SourceRange) => Plan | undefined;
}

/**
 * Converts a YAML list of stages to a block in declaration order, with each fork's branches directly after the fork.
 */
export class StageReader {
  readonly order: DeclaredOrder = { needs: new Map(), waitFor: new Map() };
  private readonly reader: FieldReader;
  private readonly workReader: WorkReader;

  constructor(private readonly context: WorkflowContext) {
    this.reader = context.reader;
    this.workReader = context.workReader;
  }

  /** Each nesting level adds two segments to `path`: a key and an index. */
  readBlock(path: YamlPath, items: unknown[] = []): StageBlock {
    if (path.length <= 2 * MAX_STAGE_DEPTH) return items.flatMap((item, i) => this.readItem([...path, i], item));
    this.reader.report(this.reader.yaml.getRange(path), 'limit', `Stages nest deeper than ${MAX_STAGE_DEPTH} levels.`);
    return [];
  }

  /**
   * Reads one list item, which yields several stages if it is a fork with branches. An `id` of '' is generated later.
   */
  private readItem(path: YamlPath, raw: unknown): Stage[] {
    const { yaml } = this.reader;
    if (!isRecord(raw)) {
      this.reader.report(
        yaml.getRange(path),
        'bad-value',
        'Expected a stage, such as "run: npm test" or "task: review".',
      );
      return [];
    }
    const fragment = ['fork', 'join'].find((key) => key in raw) as 'fork' | 'join' | undefined;
    if (fragment) {
      for (const key of Object.keys(raw).filter((other) => other !== fragment)) {
        this.reader.report(yaml.getRange([...path, key], 'key'), 'unknown-key', `Indent "${key}" under "${fragment}".`);
      }
      return this.readStage([...path, fragment], raw[fragment] ?? {}, fragment);
    }
    const form = this.detectForm(path, raw);
    if (form) return this.readStage(path, raw, form);
    // An empty group replaces the invalid stage, so that references to it cause no further diagnostics.
    const outputs = readOutputs(this.reader, [...path, 'outputs'], raw.outputs ?? undefined);
    return [
      {
        ...createStageBase(yaml.getRange(path)),
        id: typeof raw.id === 'string' ? raw.id : '',
        outputs,
        kind: 'group',
        body: [],
      },
    ];
  }

  /** Determines the stage's form from `type`, else from a distinguishing key, else from a misspelling of such a key. */
  private detectForm(path: YamlPath, raw: Record<string, unknown>): StageForm | undefined {
    const inferredForm = inferStageForm(raw);
    if (typeof raw.type === 'string') {
      const form = (findClosestMatch(raw.type, STAGE_TYPES) as StageForm | undefined) ?? inferredForm;
      const range = this.reader.yaml.getRange([...path, 'type']);
      if (!form)
        this.reader.reportUnknownName(range, 'bad-value', `Unknown type "${raw.type}".`, raw.type, [...STAGE_TYPES]);
      return form;
    }
    if (inferredForm) return inferredForm;
    const nearestKey = Object.keys(raw)
      .map((key) => findClosestMatch(key, Object.keys(FORM_KEYS)))
      .find(Boolean);
    if (nearestKey) return FORM_KEYS[nearestKey];
    const message = 'This stage does nothing. Give it one of: run, task, set, workflow, stages, type.';
    this.reader.report(this.reader.yaml.getRange(path), 'missing-key', message);
    return undefined;
  }

  private readStage(path: YamlPath, raw: unknown, form: StageForm): Stage[] {
    const subject = `${form.startsWith('a') ? 'an' : 'a'} ${form} stage`;
    const fields = this.reader.readFields(
      path,
      raw,
      stageShapes[form],
      subject,
      listRequiredKeys(form, raw) as never[],
    ) as StageFields;
    const innerStage = this.buildStage(path, fields, form);
    const stage = this.wrapForEach(path, fields, innerStage);
    stage.ask = fields.ask;
    stage.jumps = readJumps(
      this.context,
      path,
      fields,
      (valuePath, source) => this.readExpression(valuePath, source, true) ?? INVALID_EXPRESSION,
    );
    if (fields.needs !== undefined)
      this.order.needs.set(stage, readNames(this.reader, [...path, 'needs'], fields.needs));
    if (fields.wait_for !== undefined)
      this.order.waitFor.set(stage, readNames(this.reader, [...path, 'wait_for'], fields.wait_for));
    if (stage.kind !== 'fork') return [stage];
    return [
      stage,
      ...readBranches(this.context, path, fields, stage, (valuePath, item) => this.readItem(valuePath, item)),
    ];
  }

  private buildStage(path: YamlPath, fields: StageFields, form: StageForm): Stage {
    const { project, compileCall } = this.context;
    const base = this.readBase(path, fields);
    const context = this.readExpression([...path, 'context'], fields.context, false);
    if (fields.variants) return { ...readChoice(this.context, path, fields, base), context };
    if (context)
      this.reader.report(
        this.reader.yaml.getRange([...path, 'context'], 'key'),
        'missing-key',
        'Add "variants": "context" says what to choose one by.',
      );
    switch (form) {
      case 'command':
      case 'agent': {
        const action =
          form === 'agent'
            ? this.workReader.readAgentAction((key) => this.reader.yaml.getRange([...path, key]), fields)
            : { kind: form, command: this.reader.readCommand([...path, 'run'], fields.run ?? '') };
        return { ...base, kind: 'work', work: this.workReader.readWork(path, fields, action) };
      }
      case 'approval': {
        const message = fields.message ?? fields.name ?? 'Go on?';
        return {
          ...base,
          note: message,
          kind: 'work',
          work: this.workReader.readWork(path, fields, { kind: form, message }),
        };
      }
      case 'card':
        return readCardStage(this.context, path, fields, base);
      case 'set':
        return this.readSetStage(path, fields, base);
      case 'workflow': {
        const plan = fields.workflow && compileCall(fields.workflow, this.reader.yaml.getRange([...path, 'workflow']));
        return plan ? { ...base, kind: 'workflow', plan } : { ...base, kind: 'group', body: [] };
      }
      case 'group':
        return { ...base, kind: 'group', body: this.readBlock([...path, 'stages'], fields.stages) };
      case 'loop': {
        const body = this.readBlock([...path, 'stages'], fields.stages);
        const until =
          fields.until === undefined
            ? undefined
            : (this.readExpression([...path, 'until'], fields.until, true) ?? INVALID_EXPRESSION);
        const counter = readNames(this.reader, [...path, 'counter'], fields.counter).map(({ name, range }) =>
          readName(this.reader, name, range),
        )[0]?.name;
        return {
          ...base,
          kind: 'loop',
          body,
          until,
          counter,
          maxTurns: fields.max_turns ?? project.config.limits.loopTurns,
        };
      }
      case 'conditional': {
        const ifTrue = this.readBlock([...path, 'if_true'], fields.if_true);
        const ifFalse = this.readBlock([...path, 'if_false'], fields.if_false);
        return {
          ...base,
          condition: undefined,
          kind: 'conditional',
          guard: base.condition ?? INVALID_EXPRESSION,
          ifTrue,
          ifFalse,
        };
      }
      case 'fork':
        return readFork(this.context, path, fields, base);
      case 'join':
        return readJoin(this.context, path, fields, base);
    }
  }

  private readBase(path: YamlPath, fields: StageFields): StageBase {
    const { reader } = this;
    const [id] = readNames(reader, [...path, 'id'], fields.id).map(({ name, range }) => readName(reader, name, range));
    if (id) reader.references.push({ kind: 'stage', ...id, defines: true });
    return {
      ...createStageBase(reader.yaml.getRange(path)),
      id: id?.name ?? '',
      idRange: id?.range,
      declaredKeys: Object.keys(fields),
      name: fields.name,
      note: fields.description,
      condition: this.readExpression([...path, 'condition'], fields.condition, true),
      continueOnError: fields.continue_on_error ?? false,
      timeoutMs: fields.timeout,
      inputs: readInputs(reader, [...path, 'inputs'], fields.inputs),
      outputs: readOutputs(reader, [...path, 'outputs'], fields.outputs),
    };
  }

  private readSetStage(path: YamlPath, fields: StageFields, base: StageBase): Stage {
    const action: SetAction = { kind: 'set', values: [] };
    for (const [rawName, raw] of Object.entries(fields.set ?? {})) {
      const valuePath = [...path, 'set', rawName];
      const output = readName(this.reader, rawName, this.reader.yaml.getRange(valuePath, 'key'));
      // Only a string is an expression. Any other YAML value is a literal.
      const value = readYamlValue(this.reader, valuePath, raw);
      const literal: Expression = { source: JSON.stringify(value), variables: [], isLiteral: true };
      const expression =
        typeof raw === 'string' ? (this.readExpression(valuePath, raw, false) ?? INVALID_EXPRESSION) : literal;
      action.values.push([output.name, expression]);
      base.outputs.push({ ...output, type: 'json' });
    }
    return { ...base, kind: 'work', work: this.workReader.readWork(path, fields, action) };
  }

  /**
   * Wraps `stage` in an `each` stage if `fields` has `for_each`. A condition that reads the item is evaluated for each
   * item, and any other condition once, on the wrapper.
   */
  private wrapForEach(path: YamlPath, fields: StageFields, stage: Stage): Stage {
    const { reader } = this;
    const [list] = readNames(this.reader, [...path, 'for_each'], fields.for_each);
    const [alias] = readNames(this.reader, [...path, 'as'], fields.as);
    if (alias && !list) reader.report(alias.range, 'missing-key', 'Add "for_each": "as" names its item.');
    if (!list) return stage;
    if (list.name.startsWith('[')) {
      reader.report(
        list.range,
        'bad-name',
        '"for_each" takes the name of a list. Give this one a name in a "set" stage.',
      );
      return stage;
    }
    const item = alias ? readName(reader, alias.name, alias.range).name : 'item';
    const { id, idRange, name, note, range, condition, continueOnError } = stage;
    if (alias) reader.references.push({ kind: 'value', ...alias, defines: true });
    const isPerItemCondition = condition?.variables.some((variable) => variable.name === item);
    if (!isPerItemCondition) stage.condition = undefined;
    return {
      ...createStageBase(range),
      ...{ id, idRange, name, note, continueOnError, condition: isPerItemCondition ? undefined : condition },
      ...{ kind: 'each', body: [stage], list: readName(reader, list.name, list.range), item },
    };
  }

  private readExpression(
    path: YamlPath,
    raw: string | number | boolean | undefined,
    isCondition: boolean,
  ): Expression | undefined {
    if (raw === undefined) return undefined;
    const { yaml } = this.reader;
    const source = String(raw).trim();
    const range = yaml.getRange(path);
    const compiled = compileExpression(source, range, isCondition, yaml.text.slice(range.start, range.end));
    if ('source' in compiled) return compiled;
    this.reader.diagnostics.push(compiled);
    return undefined;
  }
}

/** The placeholder for an expression that failed to compile. A plan with errors is drawn, but never run. */
const INVALID_EXPRESSION: Expression = { source: '?', variables: [] };
