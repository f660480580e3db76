import { REQUIRED_REVIEW_PROMPT } from '../agent/builtin-prompts';
import { BUILTIN_ROLES } from '../agent/roles';
import type { YamlPath } from '../base/yaml';
import {
  type AgentAction,
  type StageInput,
  type StageOutput,
  type Stage,
  type StageBase,
  createStageBase,
} from '../plan/plan';
import type { WorkflowContext } from './read-stages';
import type { StageFields } from './schema';
import type { ValueType } from '../plan/value';

/** In a card's workflow, this agent name resolves to the role that owns the card. */
export const OWNER_AGENT = 'owner';

/** Returns whether `agent` has a built-in persona in a card's workflow, and so needs no definition file. */
export const isCardRole = (agent: string): boolean => agent === OWNER_AGENT || Object.hasOwn(BUILTIN_ROLES, agent);

/** An item of the `consults` output of a `hand-in` stage: a review that the project's rules require from `agent`. */
export type RequiredReviewItem = Record<'agent' | 'about', string>;

/**
 * Builds a `card` stage. `hand-in` submits an agent's work for review, `consults` runs each required review, and
 * `verdict` applies the reviewer's decision. The inputs and outputs are fixed, so the workflow does not declare them.
 */
export function readCardStage(
  { workReader }: WorkflowContext,
  path: YamlPath,
  fields: StageFields,
  base: StageBase,
): Stage {
  const { range } = base;
  const createInput = (name: string, optional = false): StageInput => ({ name, range, optional });
  const createOutput = (name: string, type: ValueType = 'text'): StageOutput => ({ name, range, type });
  const step = fields.card ?? 'verdict';
  if (step !== 'consults') {
    const work = { ...workReader.readWork(path, fields, { kind: 'card', step }), retries: 0, idempotent: true };
    const outputs = [
      createOutput('handed_in', 'boolean'),
      createOutput('failures'),
      createOutput('changes'),
      createOutput('consults', 'json'),
    ];
    return step === 'verdict'
      ? {
          ...base,
          kind: 'work',
          work,
          inputs: [createInput('status'), createInput('verdict')],
          outputs: [createOutput('status')],
        }
      : {
          ...base,
          kind: 'work',
          work,
          inputs: [createInput('report', true)],
          outputs: [createOutput('status'), ...outputs],
        };
  }
  const action: AgentAction = {
    kind: 'agent',
    instructions: REQUIRED_REVIEW_PROMPT,
    access: 'read',
    origin: 'requiredReview',
  };
  const reviewStage: Stage = {
    ...createStageBase(range),
    id: base.id,
    inputs: [createInput('card'), createInput('changes')],
    outputs: [{ ...createOutput('opinion'), oneOf: ['agree', 'object'] }],
    kind: 'work',
    work: workReader.readWork(path, fields, action),
  };
  return {
    ...base,
    timeoutMs: undefined,
    kind: 'each',
    body: [reviewStage],
    list: { name: 'consults', range },
    item: 'consult',
    reviewAction: action,
  };
}
