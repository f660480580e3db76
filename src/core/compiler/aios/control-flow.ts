import { END_TARGET } from '../../plan/plan';
import { formatAsQuestion, listComparisons, translateCondition } from './conditions';
import { type StepControl, parseCount, type ControlEffect, type ControlRule } from './control';
import type { TranslatedNode, TranslationContext } from './translated-node';
import { describeExpectedValue } from './gates';
import type { AiosStep, SourceNode } from './steps';
import type { OutputScope, ValueResolver } from './values';
import type { TranslatedWork } from './work';

/** The jump limit for a loop that the user or a counter ends, and that therefore needs no low limit. */
const MAX_BOUNDED_JUMP_COUNT = 99;

/** Translates a step's control rules to jumps on its stage, and to additional stages after it. */
export class ControlFlowTranslator {
  /**
   * The stages to insert after the step's stage. A stop stage among them is an approval for an unsupported construct.
   */
  readonly stages: TranslatedNode[] = [];
  /** Additional instructions for the agent. */
  readonly hints: string[] = [];
  /** The stage that receives the next jump. Undefined after a stage that may be skipped. */
  private jumpSource?: TranslatedNode;

  constructor(
    private readonly context: TranslationContext,
    private readonly values: ValueResolver,
    private readonly step: AiosStep,
    private readonly scope: OutputScope,
    /** `onward` returns the id of the next stage, and `exit` the id of the stage after an approved escalation. */
    private readonly targetResolvers: Record<'onward' | 'exit', () => string>,
  ) {}

  /**
   * Adds `failure` and `rules` to `stage`. A condition that cannot be translated to CEL becomes a question for the
   * user. `work` is the step's only agent stage, which produces the verdict.
   */
  addControl(stage: TranslatedNode, { rules, failure }: StepControl, work?: TranslatedWork): void {
    this.jumpSource = stage;
    if (failure) this.addFailure(stage, failure);
    const verdict = this.declareVerdictOutput(rules, work);
    const conditions = rules.map((rule) =>
      rule.verdict === undefined
        ? rule.condition && translateCondition(rule.condition, this.step, this.scope, this.values)
        : verdict && `${verdict} == ${JSON.stringify(rule.verdict)}`,
    );
    // The rules are assumed to list every value only if one of them explicitly continues to the next step.
    const isExhaustive =
      rules.some((rule, i) => conditions[i] && (rule.effect.kind === 'next' || isRedundantJump(rule, this.step))) &&
      conditions.every(Boolean);
    this.declareOutputChoices(
      conditions.filter((condition, i) => condition && rules[i]?.verdict === undefined) as string[],
      isExhaustive,
    );
    for (const [i, rule] of rules.entries()) {
      if (i === rules.length - 1 && isRedundantJump(rule, this.step)) continue;
      const [when, conditionText] = [
        conditions[i] || undefined,
        rule.condition ?? (rule.verdict && `the verdict is ${rule.verdict}`),
      ];
      this.addRule(
        rule,
        when,
        rule.question ?? (conditionText && !when ? `${this.step.id}: ${formatAsQuestion(conditionText)}` : undefined),
        rules.slice(i + 1),
      );
    }
  }

  /**
   * `when` is the rule's condition in CEL, and `ask` is the question for the user. With neither, the rule always
   * applies.
   */
  private addRule(
    { effect, node }: ControlRule,
    when: string | undefined,
    ask: string | undefined,
    laterRules: ControlRule[],
  ): void {
    const { context, step } = this;
    // A `next` effect needs a jump only to bypass a later unconditional rule.
    if (
      effect.kind === 'next' &&
      !laterRules.some((rule) => rule.condition === undefined && rule.verdict === undefined)
    )
      return;
    if (effect.kind === 'unknown' || effect.kind === 'escalate') {
      const message = `${step.id} escalates to you. ${effect.kind === 'escalate' ? this.values.substituteSettings(effect.reason).replace(/[^.]$/, '$&.') : ''} Go on regardless?`;
      const stopStage =
        effect.kind === 'unknown'
          ? context.createStopStage(
              step,
              node,
              `"${getNodeKey(node)}" leads to ${describeUnknownTarget(effect)}.`,
              when,
            )
          : context.createNode(node, {
              id: context.reserveId(`${step.id}-escalation`),
              type: 'approval',
              condition: when,
              message: message.replace(/ +/g, ' '),
              goto: [{ to: this.targetResolvers.exit() }],
            });
      this.stages.push(Object.assign(stopStage, ask && { ask }));
      this.jumpSource = undefined;
      return;
    }
    if (ask !== undefined || !this.jumpSource)
      this.stages.push((this.jumpSource = context.createNode(node, { id: context.reserveId(`${step.id}-next`), ask })));
    const isBounded =
      ask !== undefined || (this.values.counter !== undefined && when?.includes(this.values.counter) === true);
    this.jumpSource.goto = [
      ...((this.jumpSource.goto ?? []) as TranslatedNode[]),
      context.createNode(node, { when, ...this.translateJump(effect, isBounded, when) }),
    ];
    if (ask !== undefined) this.jumpSource = undefined;
  }

  /** `isBounded` means that the user or a counter ends the loop. `when` is '' for an unconditional jump. */
  private translateJump(effect: ControlEffect, isBounded = false, when = ''): TranslatedNode {
    if (effect.kind === 'halt')
      return {
        fail: this.values.substituteSettings(effect.reason) || `The workflow halts${when && `, since ${when}`}.`,
      };
    if (effect.kind !== 'jump') return { to: this.targetResolvers.onward() };
    return {
      to: effect.to === END_TARGET ? END_TARGET : effect.to.id,
      max: effect.maxCount ?? (isBounded ? (this.computeJumpLimit(when) ?? MAX_BOUNDED_JUMP_COUNT) : undefined),
    };
  }

  /** Returns the number of backward jumps that a counter condition such as `turn < 5` allows. */
  private computeJumpLimit(when: string): number | undefined {
    const [, name, orEqual, limit] = /^(\w+) <(=?) (\d+)$/.exec(when) ?? [];
    return name && name === this.values.counter ? Math.max(1, Number(limit) - (orEqual ? 0 : 1)) : undefined;
  }

  private addFailure(stage: TranslatedNode, { effect, retries, node }: NonNullable<StepControl['failure']>): void {
    const { context, step } = this;
    // Only an agent stage can be retried.
    if (retries && 'outputs' in stage) stage.retries = parseCount(retries, this.values) ?? 1;
    // A failure already stops the run and notifies the user, which satisfies `halt` and `escalate`.
    if (effect.kind === 'halt' || effect.kind === 'escalate') return;
    if (effect.kind === 'next') return void (stage.continue_on_error = true);
    this.hints.push('If what you are to check or do does not pass, end as failed, and say why in your summary.');
    if (effect.kind === 'jump') return void (stage.on_failure = context.createNode(node, this.translateJump(effect)));
    const stopStage = context.createStopStage(
      step,
      node,
      `If "${step.id}" fails, "${getNodeKey(node)}" leads to ${describeUnknownTarget(effect)}.`,
    );
    this.jumpSource = context.createNode(node, { id: context.reserveId(`${step.id}-next`), set: {} });
    Object.assign(stage, { on_failure: stopStage.id, goto: [{ to: this.jumpSource.id }] });
    this.stages.push(stopStage, this.jumpSource);
  }

  /**
   * Restricts the agent's `verdict` or `decision` output to the verdicts of `rules`, and returns that output's name.
   */
  private declareVerdictOutput(rules: ControlRule[], work: TranslatedWork | undefined): string | undefined {
    const verdicts = rules.flatMap(({ verdict }) => verdict ?? []);
    if (!work || verdicts.length === 0) return undefined;
    const name = ['verdict', 'decision'].find((outputName) => Object.hasOwn(work.outputs, outputName)) ?? 'verdict';
    work.outputs[name] = { one_of: verdicts };
    return name;
  }

  /**
   * Declares the output values that `conditions` compare with, because any other value would silently match no rule.
   */
  private declareOutputChoices(conditions: string[], isExhaustive: boolean): void {
    for (const [name, comparisons] of Map.groupBy(
      conditions.flatMap(listComparisons),
      (comparison) => comparison.name,
    )) {
      const texts = [...new Set(comparisons.map(({ text }) => text))];
      const outputs = this.scope.findLast((stepOutput) => Object.hasOwn(stepOutput.outputs, name))?.outputs;
      if (outputs && isExhaustive && texts.length > 1 && !conditions.some((condition) => condition.includes('!=')))
        outputs[name] = { ...outputs[name], one_of: texts };
      else for (const text of texts) describeExpectedValue(this.scope, name, text);
    }
  }
}

const describeUnknownTarget = ({ text, isDescendantTarget }: Extract<ControlEffect, { kind: 'unknown' }>): string =>
  `"${text}", which is ${isDescendantTarget ? 'a part of that same step' : 'no step of this workflow'}`;

/** Returns the innermost map key in the node's YAML path. */
const getNodeKey = ({ path }: SourceNode): string => String(path.findLast((segment) => typeof segment === 'string'));

/** Returns the id of the step after `step` in declaration order, or `END_TARGET`. */
export function getNextStepId(step: AiosStep): string {
  const siblings = step.parent?.children ?? [];
  const next = siblings[siblings.indexOf(step) + 1];
  return next ? (next.isEnd ? END_TARGET : next.id) : step.parent ? getNextStepId(step.parent) : END_TARGET;
}

/** Returns whether the rule jumps to the step that follows `step` anyway. */
export function isRedundantJump({ effect }: ControlRule, step: AiosStep): boolean {
  return effect.kind === 'jump' && (effect.to === END_TARGET ? END_TARGET : effect.to.id) === getNextStepId(step);
}
