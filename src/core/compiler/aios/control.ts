import { isRecord } from '../../base/fields';
import { END_TARGET } from '../../plan/plan';
import { getNodeEntries, listNodeItems, normalizeStepName, toScalarText, AiosStep, type SourceNode } from './steps';
import type { ValueResolver } from './values';

/**
 * A control transfer that an AIOS step specifies. `halt` fails the run, and `escalate` asks the user whether to
 * continue.
 */
export type ControlEffect =
  | { kind: 'next' }
  | { kind: 'jump'; to: AiosStep | typeof END_TARGET; maxCount?: number }
  | { kind: 'halt'; reason: string }
  | { kind: 'escalate'; reason: string }
  /** The target is neither a step of the file nor a known action. */
  | { kind: 'unknown'; text: string; isDescendantTarget?: boolean };

export interface ControlRule {
  /** The original condition text. Evaluated as CEL if it can be translated, and otherwise asked of the user. */
  condition?: string;
  /** The rule applies if the step's agent returns this verdict. */
  verdict?: string;
  /** If set, the user's answer to this question decides whether the rule applies. */
  question?: string;
  effect: ControlEffect;
  node: SourceNode;
}

/** A step's control rules. */
export interface StepControl {
  /** Evaluated in order after the step succeeds. */
  rules: ControlRule[];
  /** Applies if the step fails, or with `isFromCheckpoint` if its checkpoint (a review after the step) is rejected. */
  failure?: ControlRule & { retries?: SourceNode; isFromCheckpoint?: boolean };
  /** Applies if the step is skipped. */
  skip?: ControlRule;
}

/** This and the next two patterns match action names after `normalizeStepName`: lowercase, without separators. */
const END_PATTERN =
  /^(end|complete[d]?|done|finish(ed)?|exit|success|(end|complete)workflow|workflow(end|completed?))$/;
const CONTINUE_PATTERN = /^(continue|proceed|next|tonextstep|skip|warn|log|ignore)$/;
const HALT_PATTERN = /^(halt|abort|stop|fail|block|(halt|abort|stop)workflow)$/;
const TARGET_KEYS = [
  'next',
  'next_step',
  'next_phase',
  'goto',
  'go_to',
  'skip_to',
  'return_to',
  'returns_to',
  'target',
];
/** Matches the keys of a control map that do not affect control flow. */
const COMMENT_KEY_PATTERN =
  /^(log|message|notes?|description|notify|notification|emit|status|fallback|output|pass|dynamic_phases)$/;

export const isCommentNode = ({ value }: SourceNode): boolean =>
  isRecord(value) && Object.keys(value).every((key) => COMMENT_KEY_PATTERN.test(key));

/** Reads the control keys of each step. Every step must already have its id, so that a jump can target a later step. */
export class ControlReader {
  private readonly steps: AiosStep[];

  constructor(root: AiosStep) {
    this.steps = [...root.walkSteps()].slice(1);
  }

  read(step: AiosStep): StepControl {
    const readUnconditionalRules = (node: SourceNode | undefined): ControlRule[] =>
      node ? [{ effect: this.readEffect(node, step), node }] : [];
    const failure = step.consumeKey('on_failure', 'on_fail', 'on_error');
    const [skip] = readUnconditionalRules(step.consumeKey('on_skip'));
    const rules = [
      ...this.readVerdictRules(step),
      ...this.readConditionCheckRules(step),
      ...this.readRepeatRules(step),
      ...[
        step.consumeKey('returns_to', 'return_to', 'loop_back_to', 'loop_to'),
        step.consumeKey(...['on_success', 'on_pass', 'on_complete'].filter((key) => !step.isConsumed(key))),
      ].flatMap(readUnconditionalRules),
      ...listNodeItems(step.consumeKey('next', 'next_step', 'next_phase')).flatMap((node, _, items) =>
        isRecord(node.value)
          ? this.readConditionalRule(node, step)
          : items.length === 1
            ? readUnconditionalRules(node)
            : { effect: { kind: 'unknown', text: toScalarText(node.value) ?? '' } as const, node },
      ),
    ];
    const isNoOp = ({ effect, condition, verdict }: ControlRule): boolean =>
      effect.kind === 'next' && condition === undefined && verdict === undefined;
    return {
      rules: rules.filter((rule) => !isNoOp(rule)),
      failure: failure ? this.readFailureRule(failure, step) : this.readCheckpointRule(step),
      skip,
    };
  }

  /** Finds a step by one of its names, or else by its `phase` key, so that `phase 2` matches `phase: 2`. */
  findStep(name: string): AiosStep | undefined {
    const normalizedName = normalizeStepName(name);
    const matchesPhaseNumber = (step: AiosStep): boolean =>
      [normalizedName, normalizedName.replace(/^phase/, '')].includes(normalizeStepName(step.getText('phase') ?? '-'));
    return (
      this.steps.find(({ names }) => names.includes(normalizedName)) ??
      (normalizedName ? this.steps.find(matchesPhaseNumber) : undefined)
    );
  }

  private readConditionalRule(node: SourceNode, step: AiosStep): ControlRule {
    const condition = new AiosStep(node).getText('condition', 'if', 'when');
    return {
      condition: /^(default|else|otherwise)$/i.test(condition ?? '') ? undefined : condition,
      effect: this.readEffect(node, step),
      node,
    };
  }

  /** Reads a map from the agent's verdict to a control transfer, such as `on_verdict: { GO: deploy, NO_GO: halt }`. */
  private readVerdictRules(step: AiosStep): ControlRule[] {
    const isVerdictMap = (key: string): boolean => {
      const keys = [...getNodeEntries(step.peekKey(key) ?? { value: {}, path: [] }).keys()];
      return keys.length > 0 && (key === 'on_verdict' || keys.every((verdict) => verdict === verdict.toUpperCase()));
    };
    const verdictMap = step.consumeKey(
      ...['on_verdict', 'on_complete', 'on_result', 'on_decision'].filter(isVerdictMap),
    );
    const rules = [...(verdictMap ? getNodeEntries(verdictMap) : [])].map(
      ([verdict, node]): ControlRule & { verdict: string } => ({
        verdict,
        effect: this.readEffect(node, step),
        node,
      }),
    );
    // A key such as `on_go` duplicates the verdict map's entry for the verdict `GO`.
    for (const { verdict } of rules) step.consumeKey(`on_${verdict.toLowerCase()}`);
    return rules;
  }

  /** Reads a step that repeats itself (`repeats`), or that ends a cycle by jumping back to an earlier step. */
  private readRepeatRules(step: AiosStep): ControlRule[] {
    const repeats = step.consumeKey('repeats', 'repeat', 'repeat_for');
    const repeatText = toScalarText(repeats?.value)?.replaceAll('_', ' ');
    const siblings = step.parent?.children ?? [];
    // If a later step ends a cycle, `repeats` only marks the start of that cycle.
    if (repeats && siblings.slice(siblings.indexOf(step) + 1).some(isCycleEnd)) return [];
    if (repeats && repeats.value !== false)
      return [
        {
          question: `${step.id} repeats${repeatText ? ` ${repeatText}` : ''}. Run it again?`,
          effect: { kind: 'jump', to: step },
          node: repeats,
        },
      ];
    if (!isCycleEnd(step)) return [];
    // BMAD names no target: the cycle starts at the last preceding step that has `repeats`.
    const [targetNode] = listNodeItems(step.consumeKey('target_steps', 'target'));
    const to = targetNode
      ? this.findStep(toScalarText(targetNode.value) ?? '')
      : siblings.slice(0, siblings.indexOf(step)).findLast((sibling) => sibling.peekKey('repeats'));
    const condition = toScalarText(step.consumeKey('condition')?.value);
    const effect: ControlEffect = to
      ? { kind: 'jump', to }
      : { kind: 'unknown', text: toScalarText(targetNode?.value) ?? 'repeat' };
    return [
      {
        condition,
        question: condition === undefined && to ? `Repeat from ${to.id}?` : undefined,
        effect,
        node: targetNode ?? step.node,
      },
    ];
  }

  /** Returns a rule only if the checkpoint's `on_failure` is a jump. Any other value is treated as a comment. */
  private readCheckpointRule(step: AiosStep): StepControl['failure'] {
    const node = new AiosStep(step.peekKey('checkpoint', 'gate') ?? { value: {}, path: [] }).peekKey(
      'on_failure',
      'on_fail',
    );
    const effect = node && this.readEffect(node, step);
    return node && effect?.kind === 'jump' ? { effect, node, isFromCheckpoint: true } : undefined;
  }

  /** Reads `condition_check`: a list of conditional rules, or a single condition with `on_true` and `on_false`. */
  private readConditionCheckRules(step: AiosStep): ControlRule[] {
    const check = step.consumeKey('condition_check');
    const condition = toScalarText(check?.value);
    if (condition === undefined || !step.peekKey('on_true', 'on_false'))
      return listNodeItems(check).map((node) => this.readConditionalRule(node, step));
    const [trueNode, falseNode] = [step.consumeKey('on_true'), step.consumeKey('on_false')];
    const falseRules: ControlRule[] = falseNode ? [{ effect: this.readEffect(falseNode, step), node: falseNode }] : [];
    return [
      {
        condition,
        effect: trueNode ? this.readEffect(trueNode, step) : { kind: 'next' },
        node: trueNode ?? step.node,
      },
      ...falseRules,
    ];
  }

  /** Reads `on_failure`. With a retry, `effect` applies once the retries are exhausted. The default effect is a halt. */
  private readFailureRule(node: SourceNode, step: AiosStep): StepControl['failure'] {
    const fields = new AiosStep(node);
    const retries = fields.peekKey('max_retries', 'retries', 'retry');
    if (!/^retry/.test(toScalarText(node.value) ?? fields.getText('action') ?? (retries ? 'retry' : ''))) {
      const hasOnlyCommentKeys = isCommentNode(node) && !fields.peekKey('fallback');
      return { effect: hasOnlyCommentKeys ? { kind: 'halt', reason: '' } : this.readEffect(node, step), node };
    }
    const onExhaustedNode = fields.peekKey('on_exhausted', 'then');
    return {
      effect: onExhaustedNode ? this.readEffect(onExhaustedNode, step) : { kind: 'halt', reason: '' },
      retries: retries ?? { ...node, value: 1 },
      node: onExhaustedNode ?? node,
    };
  }

  /**
   * Reads the control transfer in `node`, which is an action's name or a map with a target or an action. The first that applies
   * wins: a jump to a step of the file, a halt, an escalation, the end of the workflow, the next step, and else `unknown`.
   */
  private readEffect(node: SourceNode, step: AiosStep): ControlEffect {
    const fields = new AiosStep(node);
    const reason = fields.getText('reason', 'error', 'message', 'log') ?? '';
    const [target, action] = [
      fields.getText(...TARGET_KEYS),
      fields.getText('action', 'then') ?? toScalarText(node.value),
    ];
    const maxCount =
      Number(fields.getText('max_iterations', 'max_attempts', 'max_retries') ?? step.getText('max_iterations')) ||
      undefined;
    const normalizedAction = normalizeStepName(action ?? '');
    const targetName = target ?? action;
    const to =
      targetName === undefined
        ? undefined
        : (this.findStep(targetName) ??
          this.findStep(targetName.replace(/^(return|go|loop|back|skip)[ _-]?(back[ _-])?to[ _-]/i, '')));
    if (to) return { kind: 'jump', to: to.isEnd ? END_TARGET : to, maxCount };
    if (HALT_PATTERN.test(normalizedAction)) return { kind: 'halt', reason };
    if (normalizedAction.startsWith('escalate')) return { kind: 'escalate', reason };
    if (fields.peekKey('complete')?.value === true || END_PATTERN.test(normalizeStepName(targetName ?? '')))
      return { kind: 'jump', to: END_TARGET };
    const shouldContinue =
      targetName === undefined
        ? [...fields.keys.keys()].every((key) => COMMENT_KEY_PATTERN.test(key) || /^(condition|if|when)$/.test(key)) &&
          !Array.isArray(node.value)
        : target === undefined && CONTINUE_PATTERN.test(normalizedAction);
    return shouldContinue ? { kind: 'next' } : { kind: 'unknown', text: targetName ?? JSON.stringify(node.value) };
  }
}

function isCycleEnd(step: AiosStep): boolean {
  return step.getText('meta') === 'repeat' || (step.children.length === 0 && /^repeat_/.test(step.label ?? ''));
}

/** Returns the non-negative integer in `node`, which may be a config placeholder, or undefined if there is none. */
export function parseCount(node: SourceNode | undefined, values: ValueResolver): number | undefined {
  const count = Number(values.substituteSettings(toScalarText(node?.value) ?? 'none'));
  return Number.isInteger(count) && count >= 0 ? count : undefined;
}

/** Replaces each jump from `step` to one of its descendants with an `unknown` effect, which prompts the user. */
export function replaceInwardJumps(step: AiosStep, control: StepControl): StepControl {
  for (const rule of [...control.rules, control.failure ?? [], control.skip ?? []].flat()) {
    const { effect } = rule;
    if (effect.kind === 'jump' && effect.to !== END_TARGET && effect.to.parent?.ancestry.includes(step))
      rule.effect = { kind: 'unknown', text: effect.to.id, isDescendantTarget: true };
  }
  return control;
}
