import { isRecord } from '../../base/fields';
import { formatAsQuestion, listComparisons, listBooleanVariables, translateCondition } from './conditions';
import { isCommentNode } from './control';
import type { TranslatedNode, TranslationContext } from './translated-node';
import { isNoteStep, getNodeEntries, listNodeItems, toScalarText, AiosStep, type SourceNode } from './steps';
import type { OutputScope, ValueResolver } from './values';

/**
 * These three patterns match the AIOS control-flow keys that apply before a step, to the workflow, and after a step. A
 * matching key that the translation has not consumed is unsupported.
 */
export const PRE_STEP_KEY_PATTERN = /^(pre_?(flight|checks?)|validations)$/;
export const WORKFLOW_KEY_PATTERN =
  /^(sequence|phases|steps|on_(failure|fail|error)|loop|while|until|transitions|timeout)$/;
export const POST_STEP_KEY_PATTERN =
  /^(on_.*|else|then|otherwise|goto|skip_to|branch(es|ing)?|switch|cases|conditional|loop(_until)?|while|until|for_?each|retry|retries|decision(_point)?|transitions?|rollback|wait_for|workflow|sub_?workflow)$/;

/**
 * Translates the `condition`, `skip_if` and `optional` keys of `step` to CEL if possible, and otherwise to a question.
 */
export function translateGates(step: AiosStep, scope: OutputScope, values: ValueResolver): TranslatedNode {
  const [conditions, questions]: [string[], string[]] = [[], []];
  for (const [keys, isSkip] of [
    [['condition', 'when', 'if', 'run_if'], false],
    [['skip_if', 'unless', 'skip_when'], true],
  ] as const) {
    for (const { value } of listNodeItems(step.consumeKey(...keys))) {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const cel = /^always$/i.test(text) ? 'true' : translateCondition(text, step, scope, values);
      if (cel) conditions.push(isSkip ? `!(${cel})` : cel);
      else
        questions.push(
          isSkip
            ? `Run ${step.id}? It is to be skipped if: ${formatAsQuestion(text).slice(0, -1)}.`
            : `Run ${step.id}? Only if: ${formatAsQuestion(text).slice(0, -1)}.`,
        );
      for (const { name, text: literal } of listComparisons(cel ?? '')) describeExpectedValue(scope, name, literal);
      for (const name of listBooleanVariables(cel ?? ''))
        for (const { outputs } of scope)
          if (Object.hasOwn(outputs, name)) outputs[name] = { type: 'boolean', ...outputs[name] };
    }
  }
  if (step.consumeKey('enabled')?.value === false) conditions.push('false');
  if (step.consumeKey('optional')?.value === true && conditions.length + questions.length === 0)
    questions.push(`Run ${step.id}? It is optional.`);
  const condition = conditions.length > 1 ? conditions.map((clause) => `(${clause})`).join(' && ') : conditions[0];
  return { ...(condition && { condition }), ...(questions.length > 0 && { ask: questions.join(' ') }) };
}

/**
 * Adds `text` to the description of the output `name`, so that the agent knows the value that a later condition tests.
 */
export function describeExpectedValue(scope: OutputScope, name: string, text: string): void {
  for (const { outputs } of scope) {
    const declaration = Object.hasOwn(outputs, name) ? outputs[name] : undefined;
    const description = toScalarText(declaration?.description) ?? '';
    if (declaration && !declaration.one_of && !description.includes(`"${text}"`))
      declaration.description = `${description} A later step tests it for "${text}".`.trim();
  }
}

/** Returns an approval stage for each unconsumed key of `step` that matches `keyPattern`. */
export function createUnsupportedKeyStops(
  context: TranslationContext,
  step: AiosStep,
  keyPattern: RegExp,
): TranslatedNode[] {
  return step.unconsumedEntries
    .filter(
      ([key, node]) =>
        keyPattern.test(key) &&
        !isCommentNode(node) &&
        node.value !== false &&
        getNodeEntries(node).get('enabled')?.value !== false,
    )
    .map(([key, node]) => context.createStopStage(step, node, `Batuta cannot carry out "${key}".`));
}

/**
 * Matches the keys that request the user's review, such as `human_gate`, `approval_required` and
 * `requires_confirmation`.
 */
const USER_APPROVAL_KEY_PATTERN =
  /^(human|user|manual)_(gate|review|approval|checkpoint|validation|in_(the_)?loop)|^approval(_required)?$|^requires_(approval|human|confirmation)/;

/**
 * Returns an approval stage for the checkpoint of `step`, which is a review after the step, unless the step's agent can
 * verify the checkpoint itself.
 */
export function translateCheckpoint(context: TranslationContext, step: AiosStep): TranslatedNode[] {
  const node = step.peekKey(
    'checkpoint',
    ...[...step.keys.keys()].filter((key) => USER_APPROVAL_KEY_PATTERN.test(key)),
  );
  if (!node || node.value === false) return [];
  const checkpoint = new AiosStep(node);
  const requiresUser = ([key, { value }]: [string, SourceNode]): boolean =>
    (/human|approval|elicit|question|options/.test(key) && value !== false) ||
    (/^(type|reviewer|approver|by)$/.test(key) && /human|user|manual|approval/i.test(toScalarText(value) ?? ''));
  // A phase has no agent to verify its checkpoint.
  const isAgentChecked = node === step.peekKey('checkpoint') && step.children.length === 0 && !isNoteStep(step);
  if (
    isAgentChecked &&
    (isRecord(node.value)
      ? ![...checkpoint.keys].some(requiresUser)
      : node.value !== true && !/human|user|usu[aá]rio|approv|aprova/i.test(JSON.stringify(node.value)))
  )
    return [];
  const criteria = listNodeItems(
    checkpoint.peekKey('question', 'message', 'gate', 'criteria', 'requires', 'description', 'name') ?? node,
  ).flatMap(({ value }) => toScalarText(value) ?? []);
  const message = `Checkpoint of ${step.id}${criteria.length > 0 ? `: ${criteria.join('; ')}` : ''}. Go on?`;
  return [context.createNode(node, { id: context.reserveId(`${step.id}-checkpoint`), type: 'approval', message })];
}
